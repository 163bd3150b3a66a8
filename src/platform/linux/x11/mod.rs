//! X11: windows, input, pictures and the clipboard.

mod addressed;
mod clipboard;
mod input;
mod keymap;
mod link;
mod screen;
mod windows;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};

use self::link::{Link, Listener, XResult};
#[cfg(feature = "wayland")]
pub(super) use self::windows::key_of;
use self::windows::window_of;
use super::display::{AddressedKeys, DisplayServer, Routes, Toplevel};
use super::selection::Ownership;
use crate::desktop::lock;
use crate::platform::{Environment, WindowControl, WindowHandle};
use crate::tree::Key;
use crate::{
    Error, Event, KeyName, Permission, PermissionState, Point, Result, Route, ShellExtension,
};

/// The display that an [`Environment`] names.
pub(super) struct X11 {
    environment: Arc<Environment>,
    link: Mutex<Option<Arc<Link>>>,
    pressed: Mutex<HashMap<KeyName, input::Pressed>>,
    overlay: Mutex<Option<screen::Overlay>>,
    clipboard: Ownership,
}

impl X11 {
    pub(super) fn new(environment: Arc<Environment>) -> Self {
        Self {
            environment,
            link: Mutex::default(),
            pressed: Mutex::default(),
            overlay: Mutex::default(),
            clipboard: Ownership::default(),
        }
    }

    /// The shared connection, made on first use and again after it breaks.
    fn link(&self) -> XResult<Arc<Link>> {
        let mut link = lock(&self.link);
        match &*link {
            Some(open) if open.drain() => Ok(open.clone()),
            _ => Ok(link.insert(Arc::new(Link::open(&self.environment)?)).clone()),
        }
    }

    /// Where the app's part of `window` is, if the window manager's frame around it is at `frame`.
    /// That may be in other units than X11's.
    #[cfg(feature = "wayland")]
    pub(super) fn inside(&self, window: u32, frame: crate::Rect) -> Result<crate::Rect> {
        let link = self.link()?;
        let ((_, own), (_, outer)) =
            (link.extents(window)?, link.extents(link.outermost(window)?)?);
        let zoom = frame.width / outer.width;
        let (left, top) = (own.x - outer.x, own.y - outer.y);
        let (right, bottom) = (outer.width - own.width - left, outer.height - own.height - top);
        Ok(windows::inset(frame, [left, right, top, bottom].map(|side| side * zoom)))
    }

    /// The answer to `question`, or an empty one without a display: trees can still be read then.
    fn look<T: Default>(&self, question: impl FnOnce(&Link) -> XResult<T>) -> Result<T> {
        self.link().map_or_else(|_| Ok(T::default()), |link| Ok(question(&link)?))
    }
}

#[async_trait]
impl DisplayServer for X11 {
    async fn routes(&self) -> Routes {
        let route = match self.link() {
            Ok(_) => Route::Via("X11".to_owned()),
            Err(fault) => Route::Unavailable(Error::from(fault).message().to_owned()),
        };
        let [windows, input, capture, clipboard] = std::array::repeat(route);
        Routes { windows, input, capture, clipboard }
    }

    async fn permissions(&self, _request: bool) -> (Permission, Permission) {
        (PermissionState::NotRequired.into(), PermissionState::NotRequired.into())
    }

    async fn install_extension(&self) -> Result<ShellExtension> {
        Err(ShellExtension::unneeded())
    }

    async fn expect_app(&self) {}

    async fn toplevels(&self) -> Result<Vec<Toplevel>> {
        self.look(Link::toplevels)
    }

    async fn popups(&self) -> Result<Vec<Toplevel>> {
        self.look(Link::popups)
    }

    async fn active(&self) -> Result<Option<WindowHandle>> {
        self.look(|link| link.handle(link.focused()?))
    }

    async fn at(&self, point: Point) -> Result<Option<WindowHandle>> {
        self.look(|link| link.handle(link.window_at(point)?))
    }

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()> {
        Ok(self.link()?.control(window_of(window)?, change)?)
    }

    fn is_native(&self, _: &Key) -> bool {
        false
    }

    async fn reveal(&self, window: &Key) -> Result<bool> {
        Ok(self.link()?.reveal(window_of(window)?)?)
    }

    async fn address(&self, window: &Key) -> Result<Option<Box<dyn AddressedKeys>>> {
        let Ok(link) = self.link() else { return Ok(None) };
        let keys = addressed::Addressed::new(self.environment.clone(), link, window_of(window)?)?;
        Ok(Some(Box::new(keys)))
    }

    async fn watch(&self) -> Result<BoxStream<'static, Event>> {
        match Listener::open(&self.environment) {
            Ok(listener) => Ok(windows::watch(listener)?),
            Err(_) => Ok(stream::pending().boxed()),
        }
    }
}
