//! What the Linux backend needs from a display server.

use async_trait::async_trait;
use futures_util::stream::BoxStream;

use crate::platform::{WindowControl, WindowHandle};
use crate::tree::Key;
use crate::{
    Direction, Error, ErrorCode, Event, KeyCombo, Permission, Point, Rect, Result, Route,
    ShellExtension, WindowKind,
};

/// A top-level window as the display server knows it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Toplevel {
    pub(super) key: Key,
    pub(super) pid: Option<u32>,
    pub(super) title: String,
    pub(super) kind: WindowKind,
    /// What the app draws, without the window manager's frame or the app's own shadow.
    pub(super) bounds: Option<Rect>,
    /// The same with the app's shadow.
    pub(super) surface: Option<Rect>,
    /// Units of the screen for one of the app's, where the compositor tells.
    pub(super) zoom: Option<f64>,
    /// A Wayland window, whose app does not know where it is.
    pub(super) native: bool,
    pub(super) focused: bool,
    pub(super) minimized: bool,
    pub(super) maximized: bool,
    pub(super) modal: bool,
    /// It shows only while its app starts.
    pub(super) splash: bool,
}

/// How each of its capabilities is reached, or why it is not.
pub(super) struct Routes {
    pub(super) windows: Route,
    pub(super) input: Route,
    pub(super) capture: Route,
    pub(super) clipboard: Route,
}

/// The window system.
#[async_trait]
pub(super) trait DisplayServer: Send + Sync {
    async fn routes(&self) -> Routes;

    /// Leave to take pictures, and to send input. With `request`, the user may be asked.
    async fn permissions(&self, request: bool) -> (Permission, Permission);

    async fn install_extension(&self) -> Result<ShellExtension>;

    /// Readies the desktop for an app that is about to start.
    async fn expect_app(&self);

    /// Managed windows, bottom first, in a few round trips. Empty if there is no display.
    async fn toplevels(&self) -> Result<Vec<Toplevel>>;

    /// Menus and other popups that are showing, which the window manager does not manage.
    async fn popups(&self) -> Result<Vec<Toplevel>>;

    async fn active(&self) -> Result<Option<WindowHandle>>;

    /// The topmost window, managed or not, that takes clicks at `point`.
    async fn at(&self, point: Point) -> Result<Option<WindowHandle>>;

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()>;

    /// As [`Toplevel::native`].
    fn is_native(&self, window: &Key) -> bool;

    /// Tells a window that others may cover entirely that it is in view. Gives whether it did.
    async fn reveal(&self, window: &Key) -> Result<bool>;

    /// Tells a window that it has the focus, without giving it, so that it takes keys addressed to
    /// it. `None` if this server has no way to address a window.
    async fn address(&self, window: &Key) -> Result<Option<Box<dyn AddressedKeys>>>;

    /// Windows opening, closing, changing and taking the focus.
    async fn watch(&self) -> Result<BoxStream<'static, Event>>;
}

/// A keyboard for one window. Dropping it tells the window that its focus has gone, unless it
/// really has the focus.
#[async_trait]
pub(super) trait AddressedKeys: Send + Sync {
    async fn press(&mut self, combo: KeyCombo) -> Result<()>;

    /// Any Unicode text, whatever the layout. A line break is Return, and a tab is Tab.
    async fn type_text(&mut self, text: &str) -> Result<()>;

    /// Clicks the left button `count` times at a point of the screen, without moving the pointer.
    /// Qt and Chromium take this, and GTK does not.
    async fn click(&mut self, at: Point, count: u32) -> Result<()>;

    /// The same for clicks of the wheel.
    async fn wheel(&mut self, at: Point, direction: Direction, count: u32) -> Result<()>;
}

pub(super) fn closed() -> Error {
    Error::new(ErrorCode::WindowNotFound, "the window has closed")
}

/// The smallest rectangle that holds all of `parts`.
pub(super) fn span(parts: impl IntoIterator<Item = Rect>) -> Option<Rect> {
    parts.into_iter().reduce(|a, b| {
        let (x, y) = (a.x.min(b.x), a.y.min(b.y));
        let (right, bottom) =
            ((a.x + a.width).max(b.x + b.width), (a.y + a.height).max(b.y + b.height));
        Rect::new(x, y, right - x, bottom - y)
    })
}
