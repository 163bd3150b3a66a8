//! Top-level windows, and finding the one that a call means.

use std::fmt;
use std::str::FromStr;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};

use crate::app::PATIENCE_PER_APP;
use crate::call::Deadline;
use crate::tree::{Key, text};
use crate::{App, AppSelector, Call, Desktop, Error, ErrorCode, Rect, Result};

/// The id of a window, `w-…`. It holds across processes for as long as the window lasts.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct WindowId {
    pid: u32,
    digest: u32,
}

impl WindowId {
    fn new(app: &App, key: &Key) -> Self {
        // FNV-1a, spelt out because the id must not change with a library's version.
        let step = |digest: u32, byte| (digest ^ u32::from(byte)).wrapping_mul(0x0100_0193);
        Self { pid: app.process.pid, digest: key.0.bytes().fold(0x811c_9dc5, step) }
    }
}

impl fmt::Display for WindowId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "w-{}-{:08x}", self.pid, self.digest)
    }
}

impl FromStr for WindowId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        let parts = id.trim().strip_prefix(['w', 'W']).and_then(|rest| {
            let (pid, digest) = rest.strip_prefix('-')?.split_once('-')?;
            Some(Self { pid: pid.parse().ok()?, digest: u32::from_str_radix(digest, 16).ok()? })
        });
        parts.ok_or_else(|| {
            Error::invalid(format!("{:?} is not a window id", text::shorten(id, 40)))
                .with_suggestion("Copy the id from the list of windows (list-windows).")
        })
    }
}

crate::tree::as_text!(WindowId);

/// What a top-level window is for.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub enum WindowKind {
    /// An ordinary window.
    #[default]
    Normal,
    /// A dialog.
    Dialog,
    /// An open menu, a splash screen or another popup.
    Popup,
    /// A menu bar that is outside the app's windows, as on macOS.
    MenuBar,
}

/// A top-level window at one moment.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Window {
    /// Its id.
    pub id: WindowId,
    /// Its title.
    pub title: String,
    /// The app that it belongs to.
    pub app: App,
    /// What it is for.
    pub kind: WindowKind,
    /// Where it is on the screen, if that is known.
    pub bounds: Option<Rect>,
    /// Whether it has the keyboard focus.
    pub focused: bool,
    /// Whether it is minimized.
    pub minimized: bool,
    /// Whether it is maximized.
    pub maximized: bool,
    /// Whether it blocks the app's other windows.
    pub modal: bool,
    /// The root of its accessibility tree.
    pub(crate) root: Option<Key>,
    /// Its name in the window system.
    pub(crate) handle: Option<Key>,
    /// Whether its tree is made up by the backend.
    pub(crate) synthetic: bool,
}

impl Window {
    /// A window with at least one of a tree and a name in the window system.
    pub(crate) fn new(app: &App, root: Option<Key>, handle: Option<Key>) -> Self {
        let id = root.as_ref().or(handle.as_ref()).map(|key| WindowId::new(app, key));
        Self { id: id.unwrap_or_default(), app: app.clone(), root, handle, ..Self::default() }
    }

    /// Whether it has an accessibility tree to take a snapshot of.
    pub fn is_accessible(&self) -> bool {
        self.root.is_some()
    }

    /// Whether `part` is in its title, whatever the case and spacing, or `...` for `…`.
    pub fn title_contains(&self, part: &str) -> bool {
        text::fold(&self.title).contains(&text::fold(part))
    }

    /// An id given out before the window had a tree stays good.
    pub(crate) fn has_id(&self, id: WindowId) -> bool {
        self.id == id || self.handle.as_ref().is_some_and(|key| WindowId::new(&self.app, key) == id)
    }

    /// Whether people would call it a window, which a menu is not.
    pub(crate) fn is_ordinary(&self) -> bool {
        matches!(self.kind, WindowKind::Normal | WindowKind::Dialog)
    }
}

impl fmt::Display for Window {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {:?} of {}", self.id, text::shorten(&self.title, 80), self.app)
    }
}

/// Which window is meant: an app's only one, or one by id. Whatever converts into an
/// [`AppSelector`] converts into this, as do [`WindowId`] and [`Window`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct WindowSelector {
    pub(crate) app: AppSelector,
    pub(crate) id: Option<WindowId>,
}

impl WindowSelector {
    /// The window that has the keyboard focus.
    pub const FOCUSED: Self = Self { app: AppSelector::Focused, id: None };

    /// Narrows it to the window `id`, which must belong to the app.
    #[must_use]
    pub fn window(self, id: WindowId) -> Self {
        let app = if self.app == AppSelector::Focused { id.pid.into() } else { self.app };
        Self { app, id: Some(id) }
    }
}

impl<A: Into<AppSelector>> From<A> for WindowSelector {
    fn from(app: A) -> Self {
        Self { app: app.into(), id: None }
    }
}

impl From<WindowId> for WindowSelector {
    fn from(id: WindowId) -> Self {
        Self::FOCUSED.window(id)
    }
}

impl From<&Window> for WindowSelector {
    fn from(window: &Window) -> Self {
        window.id.into()
    }
}

impl Desktop {
    /// The windows and dialogs of every allowed app. An app that does not answer within a second
    /// is left out.
    pub fn windows(&self) -> Call<'static, Vec<Window>> {
        Call::new(self, |desktop, deadline| async move { desktop.all_windows(deadline).await })
    }

    /// The windows and dialogs of every running app that `app` means.
    ///
    /// # Errors
    /// `APP_NOT_FOUND`, `APP_UNRESPONSIVE` or `POLICY_DENIED`.
    pub fn windows_of(&self, app: impl Into<AppSelector>) -> Call<'static, Vec<Window>> {
        let selector = app.into();
        Call::new(self, |desktop, deadline| async move {
            let mut windows = desktop.windows_and_popups(&selector, deadline).await?;
            windows.retain(Window::is_ordinary);
            Ok(windows)
        })
    }

    /// The one window that `window` means, as it is now. Of an app's several, that is the only
    /// one that is not minimized, or is modal, or has the focus, or has a tree.
    ///
    /// # Errors
    /// `APP_NOT_FOUND`, `WINDOW_NOT_FOUND`, or `AMBIGUOUS_TARGET` with the ids.
    pub fn window(&self, window: impl Into<WindowSelector>) -> Call<'static, Window> {
        let selector = window.into();
        Call::new(
            self,
            |desktop, deadline| async move { desktop.one_window(&selector, deadline).await },
        )
    }

    pub(crate) async fn all_windows(&self, deadline: Deadline) -> Result<Vec<Window>> {
        let apps = self.allowed_apps(deadline).await?;
        let windows_of =
            |app| tokio::time::timeout(PATIENCE_PER_APP, self.windows_in(app, deadline));
        let answers = join_all(apps.iter().map(windows_of)).await;
        Ok(answers.into_iter().flatten().flatten().flatten().filter(Window::is_ordinary).collect())
    }

    /// The app's windows of every kind.
    pub(crate) async fn windows_in(&self, app: &App, deadline: Deadline) -> Result<Vec<Window>> {
        deadline.ask(&app.name, self.platform().windows.list(app)).await
    }

    pub(crate) async fn windows_and_popups(
        &self,
        selector: &AppSelector,
        deadline: Deadline,
    ) -> Result<Vec<Window>> {
        let apps = self.find_apps(selector, deadline).await?;
        let answers = join_all(apps.iter().map(|app| self.windows_in(app, deadline))).await;
        Ok(answers.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    pub(crate) async fn one_window(
        &self,
        selector: &WindowSelector,
        deadline: Deadline,
    ) -> Result<Window> {
        let windows = self.windows_and_popups(&selector.app, deadline).await;
        match (windows, selector.id) {
            (Err(error), Some(id))
                if error.code() == ErrorCode::AppNotFound && selector.app == id.pid.into() =>
            {
                choose(selector, Vec::new())
            }
            (windows, _) => choose(selector, windows?),
        }
    }
}

/// Picks the one of an app's `windows` that `selector` means.
pub(crate) fn choose(selector: &WindowSelector, mut windows: Vec<Window>) -> Result<Window> {
    if let Some(id) = selector.id {
        return windows.iter().find(|window| window.has_id(id)).cloned().ok_or_else(|| {
            Error::new(
                ErrorCode::WindowNotFound,
                format!("there is no window {id} in {}", selector.app),
            )
            .with_candidates(windows.iter().map(Window::to_string))
            .with_suggestion("It may have closed. List the windows again (list-windows).")
        });
    }
    windows.retain(Window::is_ordinary);
    // Two runs of one program are two apps, and one's dialog says nothing about the other.
    let one_app = windows.windows(2).all(|pair| pair[0].app.process == pair[1].app.process);
    let preferences: [&dyn Fn(&Window) -> bool; 4] = [
        &|window| !window.minimized,
        &|window| window.modal && one_app,
        &|window| window.focused,
        &Window::is_accessible,
    ];
    for preferred in preferences {
        if windows.iter().any(preferred) {
            windows.retain(preferred);
        }
    }
    if windows.len() > 1 {
        let message = format!("{} has {} windows", selector.app, windows.len());
        return Err(Error::new(ErrorCode::AmbiguousTarget, message)
            .with_candidates(windows.iter().map(Window::to_string))
            .with_detail("window_ids", windows.iter().map(|window| window.id).collect::<Vec<_>>())
            .with_suggestion("Name one by its id (--window-id)."));
    }
    windows.pop().ok_or_else(|| {
        Error::new(ErrorCode::WindowNotFound, format!("{} has no open window", selector.app))
            .with_suggestion("Wait for it to open one, or launch it again.")
    })
}
