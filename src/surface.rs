//! Menus, dialogs and the other things that a snapshot can be of.

use std::str::FromStr;

use futures_util::future::join_all;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::call::Deadline;
use crate::platform::ReadRequest;
use crate::snapshot::{Anchor, Origin};
use crate::tree::text;
use crate::window::choose;
use crate::{
    AppSelector, Call, Desktop, Error, ErrorCode, Node, Result, Role, States, Window, WindowId,
    WindowKind, WindowSelector,
};

/// What a snapshot is of. The first seven belong to an app, the rest to the desktop's shell.
#[derive(
    Clone,
    Copy,
    Debug,
    Default,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::EnumIter,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Surface {
    /// A window.
    #[default]
    Window,
    /// The app's focused window, or its open menu or modal dialog if it has one.
    Focused,
    /// The open menu.
    Menu,
    /// The menu bar.
    Menubar,
    /// The open dialog or sheet.
    Sheet,
    /// The open popover.
    Popover,
    /// The open alert.
    Alert,
    /// The desktop's icons.
    Desktop,
    /// The taskbar or panel.
    Taskbar,
    /// The tray of status icons.
    SystemTray,
    /// The tray's hidden icons, on Windows.
    SystemTrayOverflow,
    /// The quick settings or control centre.
    QuickSettings,
    /// The list of notifications.
    NotificationCenter,
    /// A toolbar of the shell.
    Toolbar,
    /// The dock.
    Dock,
    /// Spotlight, on macOS.
    Spotlight,
    /// The status items of the macOS menu bar.
    MenuBarExtras,
    /// The Start menu, on Windows.
    StartMenu,
    /// The Action Center, on Windows.
    ActionCenter,
}

impl Surface {
    /// The surfaces that belong to an app.
    pub const OF_APPS: &[Self] = &[
        Self::Window,
        Self::Focused,
        Self::Menu,
        Self::Menubar,
        Self::Sheet,
        Self::Popover,
        Self::Alert,
    ];

    /// Whether it belongs to the shell, so that no app is named for it.
    pub fn is_shell(self) -> bool {
        !Self::OF_APPS.contains(&self)
    }

    /// The surface that starts at `node` of `window`, if one does.
    fn starting_at(window: &Window, node: Node<'_>) -> Option<Self> {
        let is_root = node.parent().is_none();
        let has_items =
            || node.descendants().any(|item| item.role == Role::MenuItem && item.is_visible());
        let in_menu =
            || node.ancestors().any(|above| matches!(above.role, Role::Menu | Role::Popover));
        Some(match node.role {
            _ if node.states.contains(States::HIDDEN) => return None,
            Role::MenuBar => Self::Menubar,
            Role::Menu if has_items() && !in_menu() => Self::Menu,
            // ATK hangs the items of an open menu straight under its title in the menu bar.
            Role::MenuItem
                if node.parent().is_some_and(|bar| bar.role == Role::MenuBar)
                    && node.children().any(|it| it.role == Role::MenuItem && it.is_visible()) =>
            {
                Self::Menu
            }
            Role::Popover if has_items() => Self::Menu,
            Role::Popover => Self::Popover,
            Role::Alert | Role::AlertDialog => Self::Alert,
            Role::Dialog | Role::Sheet => Self::Sheet,
            _ if !is_root => return None,
            _ if window.kind == WindowKind::Dialog => Self::Sheet,
            _ if window.kind == WindowKind::Normal => Self::Window,
            // A popup that holds a menu is listed as that menu.
            _ if node.descendants().any(|inner| inner.role == Role::Menu) => return None,
            _ if has_items() => Self::Menu,
            _ => Self::Popover,
        })
    }
}

/// Ignores case, spaces, `-` and `_`.
impl FromStr for Surface {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let word = text::keyword(name);
        Self::iter().find(|surface| text::keyword(&surface.to_string()) == word).ok_or_else(|| {
            let known: Vec<_> = Self::iter().map(|surface| surface.to_string()).collect();
            Error::invalid(format!("{name:?} is not a surface"))
                .with_suggestion(format!("Use one of: {}.", known.join(", ")))
        })
    }
}

/// A window, menu, dialog or popover that an app has open.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct OpenSurface {
    /// What it is.
    pub kind: Surface,
    /// The window that it is, or is in.
    pub window: WindowId,
    /// Its title, if it has one.
    pub title: String,
    /// How many items it shows, if it is a menu or menu bar.
    pub item_count: Option<usize>,
}

impl Desktop {
    /// What `app` has open. This reads the visible part of each of its windows.
    ///
    /// # Errors
    /// `APP_NOT_FOUND`, `APP_UNRESPONSIVE` or `POLICY_DENIED`.
    pub fn surfaces(&self, app: impl Into<AppSelector>) -> Call<'static, Vec<OpenSurface>> {
        let selector = app.into();
        Call::new(self, |desktop, deadline| async move {
            let found = desktop.open_surfaces(&selector, deadline).await?;
            Ok(found.into_iter().map(|(surface, _)| surface).collect())
        })
    }

    pub(crate) async fn open_surfaces(
        &self,
        app: &AppSelector,
        deadline: Deadline,
    ) -> Result<Vec<(OpenSurface, Origin)>> {
        let windows = self.windows_and_popups(app, deadline).await?;
        let found = join_all(windows.iter().map(|window| self.surfaces_in(window, deadline))).await;
        Ok(found.into_iter().collect::<Result<Vec<_>>>()?.concat())
    }

    async fn surfaces_in(
        &self,
        window: &Window,
        deadline: Deadline,
    ) -> Result<Vec<(OpenSurface, Origin)>> {
        let Some(root) = &window.root else { return Ok(Vec::new()) };
        let request = ReadRequest { visible: true, ..ReadRequest::subtree(window, root, deadline) };
        let Some(tree) = self.read_whole(request).await? else { return Ok(Vec::new()) };
        let describe = |node: Node<'_>| {
            let kind = Surface::starting_at(window, node)?;
            let items =
                node.descendants().filter(|item| item.role == Role::MenuItem && item.is_visible());
            let item_count =
                matches!(kind, Surface::Menu | Surface::Menubar).then(|| items.count());
            let surface =
                OpenSurface { kind, window: window.id, title: node.name.clone(), item_count };
            let anchor = node.parent().map(|_| Anchor::of(node, None).into());
            Some((surface, Origin { window: window.clone(), anchor }))
        };
        Ok(tree.nodes().filter_map(describe).collect())
    }

    /// Where a snapshot of `surface` starts.
    pub(crate) async fn origin_of(
        &self,
        selector: &WindowSelector,
        surface: Surface,
        deadline: Deadline,
    ) -> Result<Origin> {
        let whole = |window| Origin { window, anchor: None };
        if surface.is_shell() {
            let window = self.platform().shell.surface(surface).await?;
            self.require_allowed(&window.app, deadline).await?;
            return Ok(whole(window));
        }
        if surface == Surface::Window {
            return self.one_window(selector, deadline).await.map(whole);
        }
        let mut open = self.open_surfaces(&selector.app, deadline).await?;
        let kinds: &[_] = match surface {
            Surface::Focused => &[Surface::Menu, Surface::Popover],
            // Toolkits disagree on whether a message box is an alert or a dialog.
            Surface::Sheet => &[Surface::Sheet, Surface::Alert],
            Surface::Alert => &[Surface::Alert, Surface::Sheet],
            Surface::Popover => &[Surface::Popover, Surface::Menu],
            _ => &[surface],
        };
        let kind = kinds.iter().find(|kind| open.iter().any(|(found, _)| found.kind == **kind));
        open.retain(|(found, origin)| {
            let elsewhere = selector.id.is_some_and(|id| !origin.window.has_id(id));
            Some(&found.kind) == kind && !(elsewhere && origin.window.kind == WindowKind::Normal)
        });
        let mut origins: Vec<_> = open.into_iter().map(|(_, origin)| origin).collect();
        if surface == Surface::Menubar && origins.len() > 1 {
            let windows = origins.iter().map(|origin| origin.window.clone()).collect();
            let chosen = choose(selector, windows)?;
            origins.retain(|origin| origin.window.id == chosen.id);
            origins.truncate(1);
        }
        // Of several, the last was opened last and is on top.
        match origins.pop() {
            Some(origin) => Ok(origin),
            None if surface == Surface::Focused => {
                self.one_window(selector, deadline).await.map(whole)
            }
            None => Err(Error::new(
                ErrorCode::ElementNotFound,
                format!("{} has no open {surface}", selector.app),
            )
            .with_suggestion("Open it first, or see what is open (list-surfaces).")),
        }
    }
}
