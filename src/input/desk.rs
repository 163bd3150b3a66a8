//! Borrowing the user's pointer and focus, and giving them back.

use std::time::Duration;

use tokio::sync::OwnedMutexGuard;

use crate::call::Deadline;
use crate::platform::{WindowControl, WindowHandle};
use crate::{
    Desktop, Error, ErrorCode, Point, Policy, Result, Surface, Window, WindowId, WindowKind,
};

/// How long a window system has to move the focus.
const FOCUS_TIME: Duration = Duration::from_secs(2);

/// Whether the input that was sent opens a menu, and how long that may take to show.
#[derive(Clone, Copy)]
pub(crate) enum Menu {
    Unlikely,
    Possible(Duration),
    Meant(Duration),
}

/// The turn at the real pointer and keyboard, and how the user left them.
pub(crate) struct Desk<'a> {
    desktop: &'a Desktop,
    window: &'a Window,
    pointer: Option<Point>,
    focus: Option<WindowHandle>,
    popups: Vec<WindowId>,
    deadline: Deadline,
    _turn: OwnedMutexGuard<()>,
}

impl<'a> Desk<'a> {
    /// Brings `window` to the front, unless a menu of its app is open, which that would close.
    pub(crate) async fn borrow(
        desktop: &'a Desktop,
        window: &'a Window,
        deadline: Deadline,
    ) -> Result<Self> {
        let _turn = desktop.take_input("this", deadline).await?;
        let pointer = desktop.platform().input.pointer().await?;
        let focus = desktop.platform().windows.active().await?;
        let popups = desktop.popups_of(window, deadline).await?.iter().map(|it| it.id).collect();
        let desk = Self { desktop, window, pointer, focus, popups, deadline, _turn };
        if desk.popups.is_empty() && window.is_ordinary() && !window.synthetic {
            desktop.bring_forward(window, deadline).await?;
        }
        Ok(desk)
    }

    /// Real keys go wherever the focus is, so this comes right before them.
    pub(crate) async fn require_keyboard(&self) -> Result<()> {
        let (desktop, window) = (self.desktop, self.window);
        if desktop.is_active(window).await || window.kind == WindowKind::Popup {
            return Ok(());
        }
        desktop.bring_forward(window, self.deadline).await?;
        if desktop.is_active(window).await {
            return Ok(());
        }
        desktop.require_window_system(window).await?;
        Err(Error::new(ErrorCode::ActionFailed, format!("{window} does not take the focus"))
            .with_suggestion("If the app shows a dialog, deal with that first."))
    }

    pub(crate) fn took_focus(&self) -> bool {
        self.focus.as_ref().is_some_and(|focus| !self.window.is(focus))
    }

    /// Puts the pointer and the focus back, unless a menu opens: moving either could close it.
    pub(crate) async fn give_back(self, menu: Menu) {
        if self.opens(menu).await {
            return;
        }
        self.give_pointer_back().await;
        if self.took_focus() {
            self.desktop.return_focus(self.focus.as_ref(), self.window.app.process.pid).await;
        }
    }

    /// Where menus may be in no list of windows, one that was meant counts as open, since Qt's are
    /// in no tree either. Any other is looked for in the app's trees.
    async fn opens(&self, menu: Menu) -> bool {
        let Self { desktop, window, deadline, .. } = *self;
        let may_be_hidden = desktop.platform().input.may_hide_menus(window);
        let glance = match menu {
            Menu::Meant(_) if may_be_hidden => return true,
            Menu::Meant(glance) | Menu::Possible(glance) => glance,
            Menu::Unlikely => Duration::ZERO,
        };
        let patience = deadline.within(glance);
        while let Ok(popups) = desktop.popups_of(window, deadline).await {
            if popups.iter().any(|popup| !self.popups.contains(&popup.id)) {
                return true;
            }
            if !patience.pause().await {
                break;
            }
        }
        if !may_be_hidden || glance.is_zero() || !self.took_focus() {
            return false;
        }
        let open = desktop.open_surfaces(&(&window.app).into(), deadline).await.unwrap_or_default();
        open.iter().any(|(it, _)| matches!(it.kind, Surface::Menu | Surface::Popover))
    }

    pub(crate) async fn give_pointer_back(&self) {
        let now = self.desktop.platform().input.pointer().await.ok().flatten();
        if let Some(pointer) = self.pointer.filter(|was| Some(*was) != now) {
            let _ = self.desktop.move_pointer(pointer).await;
        }
    }
}

impl Window {
    /// Whether this is the window that the window system calls `handle`.
    pub(crate) fn is(&self, handle: &WindowHandle) -> bool {
        match &self.handle {
            Some(key) => *key == handle.key,
            None => handle.pid == Some(self.app.process.pid),
        }
    }
}

impl Desktop {
    /// Checks that `what` may use the real pointer and keyboard, and waits for them.
    pub(super) async fn take_input(
        &self,
        what: &str,
        deadline: Deadline,
    ) -> Result<OwnedMutexGuard<()>> {
        self.require(Policy::Headed, what)?;
        deadline.bound(self.input_turn()).await.ok_or_else(|| {
            Error::new(ErrorCode::Timeout, "another call is using the pointer and the keyboard")
                .with_detail("kind", "deadline")
                .with_suggestion("Try again when it has ended.")
        })
    }

    /// Refuses `what` unless the window that it would reach is of an allowed app.
    pub(super) async fn require_reachable(
        &self,
        what: &str,
        window: impl Future<Output = Result<Option<WindowHandle>>>,
        deadline: Deadline,
    ) -> Result<()> {
        let Err(refusal) = self.require_all_apps(what) else { return Ok(()) };
        let pid = window.await?.and_then(|window| window.pid);
        let apps = self.platform().apps.list().await?;
        let app = apps.iter().find(|app| Some(app.process.pid) == pid).ok_or(refusal)?;
        self.require_allowed(app, deadline).await
    }

    pub(crate) async fn popups_of(
        &self,
        window: &Window,
        deadline: Deadline,
    ) -> Result<Vec<Window>> {
        if window.synthetic {
            return Ok(Vec::new());
        }
        let mut windows = self.windows_in(&window.app, deadline).await?;
        windows.retain(|window| window.kind == WindowKind::Popup);
        Ok(windows)
    }

    /// Whether keys go to `window`, or to a sheet or popover of its app that is no window itself.
    async fn is_active(&self, window: &Window) -> bool {
        let active = match self.platform().windows.active().await {
            Ok(Some(active)) => active,
            // Where the window system tells nothing, the app still knows.
            Ok(None) if window.handle.is_none() => {
                let now = self.windows_in(&window.app, Deadline::after(FOCUS_TIME)).await;
                return now.is_ok_and(|all| all.iter().any(|it| it.id == window.id && it.focused));
            }
            _ => return false,
        };
        window.is(&active) || self.is_part_of_app(&active, window).await
    }

    /// Whether `handle` is of `window`'s app, yet none of its listed windows. While another of those
    /// has the focus, it may be that one's sheet.
    pub(super) async fn is_part_of_app(&self, handle: &WindowHandle, window: &Window) -> bool {
        if handle.pid != Some(window.app.process.pid) {
            return false;
        }
        let listed = self.windows_in(&window.app, Deadline::after(FOCUS_TIME)).await;
        let may_own_it = |other: &Window| {
            let is_rival = other.is_ordinary() && window.is_ordinary() && !other.has_id(window.id);
            // A menu bar has no handle, and would pass for every window of its app.
            (other.kind != WindowKind::MenuBar && other.is(handle)) || (is_rival && other.focused)
        };
        listed.is_ok_and(|listed| !listed.iter().any(may_own_it))
    }

    /// Asks for `window` to be raised and focused, and gives that a moment.
    async fn bring_forward(&self, window: &Window, deadline: Deadline) -> Result<()> {
        let Some(key) = &window.handle else { return Ok(()) };
        self.platform().windows.control(key, WindowControl::Focus).await?;
        let patience = deadline.within(FOCUS_TIME);
        while !self.is_active(window).await && patience.pause().await {}
        Ok(())
    }

    /// Gives the focus back to `owner` if the process `taker` has it. If another has, the user
    /// has moved on. A window whose process is unknown is taken for that of `taker`.
    pub(crate) async fn return_focus(&self, owner: Option<&WindowHandle>, taker: u32) {
        let windows = &self.platform().windows;
        let Some(owner) = owner else { return };
        let is_taken = async || {
            let active = windows.active().await.ok().flatten();
            active
                .is_some_and(|active| active.pid.is_none_or(|pid| pid == taker) && active != *owner)
        };
        if is_taken().await && windows.control(&owner.key, WindowControl::Focus).await.is_ok() {
            let patience = Deadline::after(FOCUS_TIME / 4);
            while is_taken().await && patience.pause().await {}
        }
    }
}
