//! The compositor's windows, joined with what only Xwayland knows.

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream, StreamExt};

use super::Wayland;
use super::lent::LentDevices;
use super::routes::Stacked;
use crate::desktop::lock;
use crate::platform::linux::display::{AddressedKeys, DisplayServer, Routes, Toplevel};
use crate::platform::linux::x11;
use crate::platform::{WindowControl, WindowHandle};
use crate::tree::Key;
use crate::{Event, Permission, PermissionState, Point, Rect, Result, WindowKind};

/// A window's key is its X11 key if it has one, then this and the route's key if it has one.
const ROUTED: char = '@';

pub(super) fn x11_key(window: &Key) -> Option<Key> {
    window.0.split(ROUTED).next().filter(|it| !it.is_empty()).map(|it| Key(it.to_owned()))
}

fn route_key(window: &Key) -> Option<Key> {
    window.0.split_once(ROUTED).map(|(_, key)| Key(key.to_owned()))
}

impl Stacked {
    pub(super) fn key(&self) -> Key {
        let x11 = self.x11.map(x11::key_of).unwrap_or_default();
        Key(format!("{}{ROUTED}{}", x11.0, self.toplevel.key.0))
    }

    /// Where it hides what lies below.
    pub(super) fn cover(&self) -> Option<Rect> {
        self.frame.or(self.toplevel.bounds).filter(|_| self.showing)
    }

    pub(super) fn is_popup(&self) -> bool {
        self.toplevel.kind == WindowKind::Popup
    }

    pub(super) fn is_menu_of(&self, window: &Self) -> bool {
        self.is_popup() && self.toplevel.pid == window.toplevel.pid
    }

    fn handle(&self) -> WindowHandle {
        WindowHandle { key: self.key(), pid: self.toplevel.pid }
    }

    fn listed(self) -> Toplevel {
        Toplevel { key: self.key(), native: self.x11.is_none(), ..self.toplevel }
    }
}

/// The window that takes a click at `point`.
pub(super) fn top_at(stack: &[Stacked], point: Point) -> Option<&Stacked> {
    /// How far around a window the part of its shadow reaches by which it is resized.
    const GRIP: f64 = 12.0;
    stack.iter().rfind(|it| {
        let Toplevel { surface, maximized, .. } = it.toplevel;
        let has_grip = surface.is_some() && !maximized && !it.is_popup() && !it.of_shell;
        let grip = if has_grip { GRIP } else { 0.0 };
        it.cover().is_some_and(|Rect { x, y, width, height }| {
            Rect::new(x - grip, y - grip, width + 2.0 * grip, height + 2.0 * grip).contains(point)
        })
    })
}

impl Wayland {
    /// `None` if there is no route to windows.
    pub(super) async fn stack(&self) -> Result<Option<Vec<Stacked>>> {
        match self.window_route().await {
            Ok(route) => route.stack().await.map(Some),
            Err(_) => Ok(None),
        }
    }

    /// Adds what only X11 tells of Xwayland's windows. Some compositors show those at another scale.
    async fn complete(&self, mut listed: Vec<Toplevel>, popups: bool) -> Result<Vec<Toplevel>> {
        if listed.iter().all(|it| it.native) {
            return Ok(listed);
        }
        let known = if popups { self.xwayland.popups() } else { self.xwayland.toplevels() };
        for known in known.await? {
            let is_it = |it: &&mut Toplevel| x11_key(&it.key).as_ref() == Some(&known.key);
            let Some(window) = listed.iter_mut().find(is_it) else { continue };
            (window.kind, window.modal, window.splash) = (known.kind, known.modal, known.splash);
            let Some(shown) = window.bounds else { continue };
            let zoom = |own: &Rect| shown.width / own.width;
            let fits = |own: &&Rect| (own.height * zoom(own) - shown.height).abs() <= 2.0;
            let own = known.bounds.iter().chain(&known.surface).find(fits);
            window.zoom = own.map(zoom).filter(|zoom| (zoom - 1.0).abs() > 0.05);
        }
        Ok(listed)
    }

    /// Xwayland's menus, where the route leaves them out. Connecting may start Xwayland, so it is
    /// asked only if it has a window.
    async fn unlisted_popups(&self, stack: &[Stacked]) -> Result<Vec<Toplevel>> {
        let of_x11 = || stack.iter().filter(|it| it.x11.is_some());
        if of_x11().next().is_none() || of_x11().any(Stacked::is_popup) {
            return Ok(Vec::new());
        }
        let mut popups = self.xwayland.popups().await?;
        if popups.is_empty() {
            return Ok(popups);
        }
        // They are in X11's units, which are the same for all its windows.
        let managed =
            self.complete(of_x11().cloned().map(Stacked::listed).collect(), false).await?;
        let Some(zoom) = managed.iter().find_map(|it| it.zoom) else { return Ok(popups) };
        let zoomed =
            |it: Rect| Rect::new(it.x * zoom, it.y * zoom, it.width * zoom, it.height * zoom);
        for popup in &mut popups {
            (popup.bounds, popup.surface) = (popup.bounds.map(zoomed), popup.surface.map(zoomed));
            popup.zoom = Some(zoom);
        }
        Ok(popups)
    }
}

#[async_trait]
impl DisplayServer for Wayland {
    async fn routes(&self) -> Routes {
        self.probe_all().await
    }

    async fn permissions(&self, request: bool) -> (Permission, Permission) {
        let missing = |error| Permission {
            state: PermissionState::Denied,
            suggestion: Some(super::explain(&error)),
        };
        let capture = async { Ok(self.capture_route().await?.permission(request).await) };
        let input = async { Ok(self.input_route().await?.permission(request).await) };
        let (capture, input) = tokio::join!(capture, input);
        (capture.unwrap_or_else(missing), input.unwrap_or_else(missing))
    }

    async fn install_extension(&self) -> Result<crate::ShellExtension> {
        super::gnome::install(&self.compositor).await
    }

    async fn expect_app(&self) {
        if let Ok(Some(keyboard)) = super::wlr::input::stand_in(&self.compositor).await {
            *lock(&self.stand_in) = Some(keyboard);
        }
    }

    async fn toplevels(&self) -> Result<Vec<Toplevel>> {
        let Some(stack) = self.stack().await? else { return self.xwayland.toplevels().await };
        let managed = stack.into_iter().filter(|it| !it.of_shell && !it.is_popup());
        let mut toplevels: Vec<_> = managed.map(Stacked::listed).collect();
        if toplevels.iter().all(|it| it.pid.is_none()) && !toplevels.is_empty() {
            // Xwayland knows more of its own windows than such a route does.
            toplevels.extend(self.xwayland.toplevels().await?);
        }
        self.complete(toplevels, false).await
    }

    async fn popups(&self) -> Result<Vec<Toplevel>> {
        let Some(stack) = self.stack().await? else { return self.xwayland.popups().await };
        let unlisted = self.unlisted_popups(&stack).await?;
        let popups = stack.into_iter().filter(|it| it.is_popup() && it.showing);
        let listed = self.complete(popups.map(Stacked::listed).collect(), true).await?;
        Ok([listed, unlisted].concat())
    }

    async fn active(&self) -> Result<Option<WindowHandle>> {
        let Some(stack) = self.stack().await? else { return self.xwayland.active().await };
        match stack.iter().find(|it| it.toplevel.focused).map(Stacked::handle) {
            Some(active) if active.pid.is_none() => {
                Ok(self.xwayland.active().await?.or(Some(active)))
            }
            active => Ok(active),
        }
    }

    /// Xwayland cannot stand in here: it does not know what covers its windows.
    async fn at(&self, point: Point) -> Result<Option<WindowHandle>> {
        let stack = self.window_route().await?.stack().await?;
        let holds = |area: Option<Rect>| area.is_some_and(|area| area.contains(point));
        let popup = self.unlisted_popups(&stack).await?.into_iter().rfind(|it| holds(it.bounds));
        let popup = popup.map(|it| WindowHandle { key: it.key, pid: it.pid });
        Ok(popup.or_else(|| top_at(&stack, point).map(Stacked::handle)))
    }

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()> {
        match route_key(window) {
            Some(key) => self.window_route().await?.control(&key, change).await,
            None => self.xwayland.control(window, change).await,
        }
    }

    fn is_native(&self, window: &Key) -> bool {
        x11_key(window).is_none()
    }

    /// A compositor tells no window that it is covered.
    async fn reveal(&self, _: &Key) -> Result<bool> {
        Ok(false)
    }

    async fn address(&self, window: &Key) -> Result<Option<Box<dyn AddressedKeys>>> {
        match x11_key(window) {
            Some(key) => self.xwayland.address(&key).await,
            None if lock(&self.lent).as_ref() == Some(window) => {
                let (input, windows) = (self.input_route().await?, self.window_route().await?);
                if input.has_every_key() {
                    // This plugs the keyboard in. On a seat with none, no element has the focus.
                    input.type_text("").await?;
                }
                Ok(Some(Box::new(LentDevices::new(input.clone(), windows.clone(), window.clone()))))
            }
            None => Ok(None),
        }
    }

    async fn watch(&self) -> Result<BoxStream<'static, Event>> {
        match self.window_route().await {
            Ok(route) => route.watch().await,
            Err(_) => Ok(stream::pending().boxed()),
        }
    }
}
