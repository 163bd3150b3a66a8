//! Wayland: windows, input, pictures and the clipboard, each by a route that the compositor offers.

mod compositor;
mod gnome;
mod kwin;
mod lent;
mod link;
mod outputs;
mod pipes;
mod portal;
mod routes;
mod screen;
mod typing;
mod windows;
mod wlr;

use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tokio::sync::OnceCell;

use self::compositor::Compositor;
#[cfg(feature = "testing")]
pub(crate) use self::gnome::{EXTENSION_UUID, write_extension};
use self::routes::{CaptureRoute, ClipboardRoute, InputRoute, Named, WindowRoute};
use super::bus::SessionBus;
use super::display::{DisplayServer, Routes};
use super::selection::{self, Ownership};
use super::x11::X11;
use crate::desktop::lock;
use crate::platform::{Clipboard, Environment, Held, Input, InputEvent};
use crate::tree::Key;
use crate::{ClipboardContent, ClipboardFormat, Error, KeyCombo, Point, Result, Route, Window};

/// The compositor that an [`Environment`] names. A route is looked for when it is first needed,
/// and again each time until there is one.
pub(super) struct Wayland {
    compositor: Arc<Compositor>,
    xwayland: X11,
    windows: OnceCell<Arc<dyn WindowRoute>>,
    input: OnceCell<Arc<dyn InputRoute>>,
    capture: OnceCell<Arc<dyn CaptureRoute>>,
    clipboard: OnceCell<Arc<dyn ClipboardRoute>>,
    lent: Arc<Mutex<Option<Key>>>,
    overlay: Mutex<Option<wlr::overlay::Overlay>>,
    /// The connection of a keyboard that gives new apps a keymap.
    stand_in: Mutex<Option<link::Link>>,
}

impl Wayland {
    /// `None` unless this is a Wayland session.
    pub(super) fn find(environment: &Arc<Environment>, session: &Arc<SessionBus>) -> Option<Self> {
        link::socket_of(environment).filter(|socket| socket.exists())?;
        Some(Self {
            compositor: Arc::new(Compositor::new(environment.clone(), session.clone())),
            xwayland: X11::new(environment.clone()),
            windows: OnceCell::new(),
            input: OnceCell::new(),
            capture: OnceCell::new(),
            clipboard: OnceCell::new(),
            lent: Arc::default(),
            overlay: Mutex::default(),
            stand_in: Mutex::default(),
        })
    }

    async fn window_route(&self) -> Result<&Arc<dyn WindowRoute>> {
        self.windows.get_or_try_init(|| routes::windows(&self.compositor)).await
    }

    async fn input_route(&self) -> Result<&Arc<dyn InputRoute>> {
        self.input.get_or_try_init(|| routes::input(&self.compositor)).await
    }

    async fn capture_route(&self) -> Result<&Arc<dyn CaptureRoute>> {
        self.capture.get_or_try_init(|| routes::capture(&self.compositor)).await
    }

    async fn clipboard_route(&self) -> Result<&Arc<dyn ClipboardRoute>> {
        self.clipboard.get_or_try_init(|| routes::clipboard(&self.compositor)).await
    }

    async fn probe_all(&self) -> Routes {
        fn report<R: Named + ?Sized>(found: Result<&Arc<R>>) -> Route {
            match found {
                Ok(route) => Route::Via(route.name()),
                Err(error) => Route::Unavailable(explain(&error)),
            }
        }
        let (windows, input, capture, clipboard) = tokio::join!(
            self.window_route(),
            self.input_route(),
            self.capture_route(),
            self.clipboard_route()
        );
        Routes {
            windows: report(windows),
            input: report(input),
            capture: report(capture),
            clipboard: report(clipboard),
        }
    }
}

fn explain(error: &Error) -> String {
    match error.suggestion() {
        Some(suggestion) => format!("{}. {suggestion}", error.message()),
        None => error.message().to_owned(),
    }
}

#[async_trait]
impl Input for Wayland {
    async fn send(&self, event: InputEvent) -> Result<()> {
        self.input_route().await?.send(event).await
    }

    fn release(&self, held: Held) {
        if let Some(route) = self.input.get() {
            route.release(held);
        }
    }

    async fn type_text(&self, text: &str) -> Result<()> {
        let windows = self.window_route().await.ok().map(|route| &**route);
        typing::type_text(&**self.input_route().await?, windows, text).await
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        match self.window_route().await {
            Ok(route) => route.pointer().await,
            Err(_) => Ok(None),
        }
    }

    async fn press_in(&self, window: &Window, combo: &KeyCombo) -> Result<bool> {
        let mut window = window.clone();
        window.handle = window.handle.as_ref().and_then(windows::x11_key);
        self.xwayland.press_in(&window, combo).await
    }

    fn lend(&self, window: &Window) -> Option<Box<dyn Send + Sync>> {
        let native = window.handle.clone().filter(|key| self.is_native(key))?;
        *lock(&self.lent) = Some(native);
        Some(Box::new(lent::Loan(self.lent.clone())))
    }

    fn may_hide_menus(&self, window: &Window) -> bool {
        window.handle.as_ref().is_some_and(|key| self.is_native(key))
    }
}

#[async_trait]
impl Clipboard for Wayland {
    async fn get(&self, format: ClipboardFormat) -> Result<Option<ClipboardContent>> {
        let route = self.clipboard_route().await?;
        let offered = route.types().await?;
        let kind = selection::types_of(format).iter().find(|it| offered.iter().any(|on| on == *it));
        let Some(kind) = kind else { return Ok(None) };
        Ok(route.read(kind).await?.and_then(|bytes| selection::decode(kind, bytes)))
    }

    async fn set(&self, content: Option<ClipboardContent>) -> Result<()> {
        let route = self.clipboard_route().await?;
        let Some(content) = content else { return route.clear().await };
        let serving = route.offer(selection::offers(content), Default::default()).await?;
        self.compositor.shared(Ownership::default).keep(serving);
        Ok(())
    }

    async fn released(&self) {
        self.compositor.shared(Ownership::default).released().await;
    }
}
