//! Top-level windows, by EWMH, and by the core protocol where there is no window manager.

use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use x11rb::protocol::Event as XEvent;
use x11rb::protocol::res::{ClientIdMask, ClientIdSpec, ConnectionExt as _};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ClientMessageEvent, ConfigureWindowAux, ConnectionExt as _, EventMask,
    InputFocus, MapState, StackMode, VISIBILITY_NOTIFY_EVENT, Visibility, VisibilityNotifyEvent,
    Window, WindowClass,
};
use x11rb::{CURRENT_TIME, NONE};

use super::link::{Link, Listener, XResult};
use crate::platform::linux::display::{Toplevel, closed};
use crate::platform::linux::selection::latin1;
use crate::platform::{WindowControl, WindowHandle};
use crate::tree::Key;
use crate::{Error, ErrorCode, Event, EventKind, Point, Rect, WindowKind};

/// Marks a request as the user's own, which a window manager does not second-guess.
const FROM_PAGER: u32 = 2;

pub(in crate::platform::linux) fn key_of(window: Window) -> Key {
    Key(format!("{window:#x}"))
}

pub(super) fn window_of(key: &Key) -> XResult<Window> {
    let id = key.0.strip_prefix("0x").and_then(|hex| Window::from_str_radix(hex, 16).ok());
    Ok(id.ok_or_else(|| Error::new(ErrorCode::WindowNotFound, "it is not an X11 window"))?)
}

pub(super) fn inset(area: Rect, [left, right, top, bottom]: [f64; 4]) -> Rect {
    Rect::new(area.x + left, area.y + top, area.width - left - right, area.height - top - bottom)
}

impl Link {
    /// The managed windows, bottom first. `None` if there is no window manager.
    fn managed(&self) -> XResult<Option<Vec<Window>>> {
        Ok(self.property(self.root, self.atoms._NET_CLIENT_LIST_STACKING)?.list())
    }

    /// The root's children that can be seen, and that do or do not bypass the window manager.
    fn showing(&self, bypassing: bool) -> XResult<Vec<Window>> {
        let children = self.conn.query_tree(self.root)?.reply()?.children;
        let asked = children.iter().map(|child| self.conn.get_window_attributes(*child));
        let asked = asked.collect::<Result<Vec<_>, _>>()?;
        let showing = children.into_iter().zip(asked).filter_map(|(child, attributes)| {
            let it = attributes.reply().ok()?;
            let is_seen = it.map_state == MapState::VIEWABLE && it.class != WindowClass::INPUT_ONLY;
            (is_seen && it.override_redirect == bypassing).then_some(child)
        });
        Ok(showing.collect())
    }

    /// The top-level window with the keyboard focus.
    pub(super) fn focused(&self) -> XResult<Option<Window>> {
        match self.property(self.root, self.atoms._NET_ACTIVE_WINDOW)?.number() {
            Some(active) => Ok((active != NONE).then_some(active)),
            None => self.focused_unmanaged(),
        }
    }

    fn focused_unmanaged(&self) -> XResult<Option<Window>> {
        let mut window = self.conn.get_input_focus()?.reply()?.focus;
        if window == u32::from(InputFocus::POINTER_ROOT) {
            window = self.conn.query_pointer(self.root)?.reply()?.child;
        }
        let managed = self.managed()?.unwrap_or_default();
        while let Ok(tree) = self.conn.query_tree(window)?.reply() {
            if tree.parent == self.root || managed.contains(&window) {
                return Ok(Some(window));
            }
            window = tree.parent;
        }
        Ok(None)
    }

    /// The window manager's frame around `window`. KWin's `_NET_FRAME_EXTENTS` are in other units.
    #[cfg(feature = "wayland")]
    pub(super) fn outermost(&self, mut window: Window) -> XResult<Window> {
        loop {
            match self.conn.query_tree(window)?.reply()?.parent {
                parent if parent == self.root || parent == NONE => return Ok(window),
                parent => window = parent,
            }
        }
    }

    /// Asks who owns `window`, and returns the way to collect the answer.
    fn ask_pid(&self, window: Window) -> XResult<impl FnOnce() -> Option<u32>> {
        let claimed = self.property(window, self.atoms._NET_WM_PID)?;
        let spec = ClientIdSpec { client: window, mask: ClientIdMask::LOCAL_CLIENT_PID };
        let seen = self.conn.res_query_client_ids(&[spec]).ok();
        Ok(move || {
            let claimed = claimed.number();
            let seen = seen.and_then(|seen| seen.reply().ok()?.ids.first()?.value.first().copied());
            // A sandboxed app claims its pid inside the sandbox. The server's word counts unless
            // it is the server that lives in another namespace.
            let is_here = |pid: &u32| std::fs::exists(format!("/proc/{pid}")).unwrap_or(false);
            seen.filter(|pid| Some(*pid) == claimed || is_here(pid)).or(claimed)
        })
    }

    /// Asks all about `window` without waiting. The answer is `None` if it has gone, or is a
    /// popup that nobody operates.
    fn ask_about(&self, window: Window, popup: bool) -> XResult<impl FnOnce() -> Option<Toplevel>> {
        let atoms = &self.atoms;
        let pid = self.ask_pid(window)?;
        let title = self.property(window, atoms._NET_WM_NAME)?;
        let old_title = self.property(window, AtomEnum::WM_NAME)?;
        let types = self.property(window, atoms._NET_WM_WINDOW_TYPE)?;
        let states = self.property(window, atoms._NET_WM_STATE)?;
        let owner = self.property(window, AtomEnum::WM_TRANSIENT_FOR)?;
        let shadow = self.property(window, atoms._GTK_FRAME_EXTENTS)?;
        let size = self.conn.get_geometry(window)?;
        let origin = self.conn.translate_coordinates(window, self.root, 0, 0)?;
        Ok(move || {
            let (size, origin) = (size.reply().ok()?, origin.reply().ok()?);
            let (types, states) = (types.numbers(), states.numbers());
            let passing = [atoms._NET_WM_WINDOW_TYPE_TOOLTIP, atoms._NET_WM_WINDOW_TYPE_DND];
            if popup && types.iter().any(|kind| passing.contains(kind)) {
                return None;
            }
            let is_dialog =
                types.contains(&atoms._NET_WM_WINDOW_TYPE_DIALOG) || owner.number().is_some();
            let title = title.reply().or_else(|| old_title.reply());
            let title = title.map(|title| match title.type_ == atoms.UTF8_STRING {
                true => String::from_utf8_lossy(&title.value).into_owned(),
                false => latin1(&title.value),
            });
            let surface = Rect::new(origin.dst_x, origin.dst_y, size.width, size.height);
            let shadow = <[u32; 4]>::try_from(shadow.numbers()).unwrap_or_default();
            Some(Toplevel {
                key: key_of(window),
                pid: pid(),
                title: title.unwrap_or_default(),
                kind: match (popup, is_dialog) {
                    (true, _) => WindowKind::Popup,
                    (false, true) => WindowKind::Dialog,
                    (false, false) => WindowKind::Normal,
                },
                bounds: Some(inset(surface, shadow.map(f64::from))),
                surface: Some(surface),
                minimized: states.contains(&atoms._NET_WM_STATE_HIDDEN),
                maximized: states.contains(&atoms._NET_WM_STATE_MAXIMIZED_HORZ)
                    && states.contains(&atoms._NET_WM_STATE_MAXIMIZED_VERT),
                modal: states.contains(&atoms._NET_WM_STATE_MODAL),
                splash: types.contains(&atoms._NET_WM_WINDOW_TYPE_SPLASH),
                ..Toplevel::default()
            })
        })
    }

    fn describe(&self, windows: &[Window], popups: bool) -> XResult<Vec<Toplevel>> {
        let asked = windows.iter().map(|window| self.ask_about(*window, popups));
        Ok(asked.collect::<XResult<Vec<_>>>()?.into_iter().filter_map(|it| it()).collect())
    }

    /// Where `window` is without its shadow, and with it.
    pub(super) fn extents(&self, window: Window) -> XResult<(Rect, Rect)> {
        let found = self.ask_about(window, false)?().and_then(|it| it.bounds.zip(it.surface));
        Ok(found.ok_or_else(closed)?)
    }

    /// Two round trips, however many there are.
    pub(super) fn toplevels(&self) -> XResult<Vec<Toplevel>> {
        let active = self.property(self.root, self.atoms._NET_ACTIVE_WINDOW)?;
        let windows = self.managed()?.map_or_else(|| self.showing(false), Ok)?;
        let active = active.number().map_or_else(|| self.focused_unmanaged(), |it| Ok(Some(it)))?;
        let active = active.map(key_of);
        let mut toplevels = self.describe(&windows, false)?;
        for toplevel in &mut toplevels {
            toplevel.focused = active.as_ref() == Some(&toplevel.key);
        }
        Ok(toplevels)
    }

    pub(super) fn popups(&self) -> XResult<Vec<Toplevel>> {
        let mut popups = self.describe(&self.showing(true)?, true)?;
        // Toolkits and window managers keep tiny windows off screen, to hold grabs and the focus.
        let is_real = |it: Rect| {
            it.width > 1.0 && it.height > 1.0 && it.x + it.width > 0.0 && it.y + it.height > 0.0
        };
        popups.retain(|popup| popup.surface.is_some_and(is_real));
        Ok(popups)
    }

    pub(super) fn handle(&self, window: Option<Window>) -> XResult<Option<WindowHandle>> {
        let Some(window) = window else { return Ok(None) };
        Ok(Some(WindowHandle { key: key_of(window), pid: self.ask_pid(window)?() }))
    }

    pub(super) fn window_at(&self, point: Point) -> XResult<Option<Window>> {
        /// How deep a window manager nests a window in its frame.
        const FRAME_DEPTH: usize = 4;
        // The server heeds input shapes here, so shadows and the overlay do not count.
        let (x, y) = (point.x as i16, point.y as i16);
        let hit = self.conn.translate_coordinates(self.root, self.root, x, y)?;
        let managed = self.managed()?.unwrap_or_default();
        let outermost = hit.reply()?.child;
        if outermost == NONE {
            return Ok(None);
        }
        let mut level = vec![outermost];
        for _ in 0..FRAME_DEPTH {
            if let Some(client) = level.iter().find(|window| managed.contains(window)) {
                return Ok(Some(*client));
            }
            let asked = level.iter().map(|window| self.conn.query_tree(*window));
            let trees = asked.collect::<Result<Vec<_>, _>>()?.into_iter();
            level = trees.filter_map(|tree| tree.reply().ok()).flat_map(|it| it.children).collect();
        }
        Ok(Some(outermost))
    }

    /// X11 has no question for whether a window is covered, so five of its points are tried.
    pub(super) fn reveal(&self, window: Window) -> XResult<bool> {
        let (_, area) = self.extents(window)?;
        for (across, down) in [(0.5, 0.5), (0., 0.), (1., 0.), (0., 1.), (1., 1.)] {
            let (x, y) = (area.x + across * (area.width - 1.), area.y + down * (area.height - 1.));
            if self.window_at(Point::new(x, y))? == Some(window) {
                return Ok(false);
            }
        }
        let event = VisibilityNotifyEvent {
            response_type: VISIBILITY_NOTIFY_EVENT,
            sequence: 0,
            window,
            state: Visibility::UNOBSCURED,
        };
        self.conn.send_event(false, window, EventMask::NO_EVENT, event)?.check()?;
        Ok(true)
    }

    fn tell_manager(&self, window: Window, what: Atom, data: [u32; 5]) -> XResult<()> {
        let mask = EventMask::SUBSTRUCTURE_REDIRECT | EventMask::SUBSTRUCTURE_NOTIFY;
        self.conn.send_event(
            false,
            self.root,
            mask,
            ClientMessageEvent::new(32, window, what, data),
        )?;
        Ok(())
    }

    /// Sends the app one of the messages in its `WM_PROTOCOLS`.
    pub(super) fn tell_app(&self, window: Window, protocol: Atom, serial: u32) -> XResult<()> {
        let data = [protocol, serial, window, 0, 0];
        let message = ClientMessageEvent::new(32, window, self.atoms.WM_PROTOCOLS, data);
        Ok(self.conn.send_event(false, window, EventMask::NO_EVENT, message)?.check()?)
    }

    pub(super) fn control(&self, window: Window, change: WindowControl) -> XResult<()> {
        let (bounds, surface) = self.extents(window)?;
        // The caller means what is drawn, and the window system means that with its shadow.
        let change = match change {
            WindowControl::Move(to) => WindowControl::Move(Point::new(
                to.x + surface.x - bounds.x,
                to.y + surface.y - bounds.y,
            )),
            WindowControl::Resize { width, height } => WindowControl::Resize {
                width: width + (surface.width - bounds.width) as u32,
                height: height + (surface.height - bounds.height) as u32,
            },
            other => other,
        };
        match self.managed()? {
            Some(_) => self.control_managed(window, change)?,
            None => self.control_directly(window, change)?,
        }
        self.sync()
    }

    fn control_managed(&self, window: Window, change: WindowControl) -> XResult<()> {
        const STATIC_GRAVITY: u32 = 10;
        const POSITION: u32 = 0b11 << 8 | FROM_PAGER << 12;
        const SIZE: u32 = 0b11 << 10 | FROM_PAGER << 12;
        const ICONIC: u32 = 3;
        let atoms = &self.atoms;
        let maximize = |on: bool| {
            let (wide, tall) =
                (atoms._NET_WM_STATE_MAXIMIZED_HORZ, atoms._NET_WM_STATE_MAXIMIZED_VERT);
            (atoms._NET_WM_STATE, [on.into(), wide, tall, FROM_PAGER, 0])
        };
        let (what, data) = match change {
            WindowControl::Focus => {
                let workspace = self.property(window, atoms._NET_WM_DESKTOP)?.number();
                if let Some(workspace) = workspace.filter(|it| *it != u32::MAX) {
                    let data = [workspace, CURRENT_TIME, 0, 0, 0];
                    self.tell_manager(self.root, atoms._NET_CURRENT_DESKTOP, data)?;
                }
                (atoms._NET_ACTIVE_WINDOW, [FROM_PAGER, CURRENT_TIME, 0, 0, 0])
            }
            WindowControl::Move(to) => {
                let (x, y) = (to.x.round() as i32 as u32, to.y.round() as i32 as u32);
                (atoms._NET_MOVERESIZE_WINDOW, [POSITION | STATIC_GRAVITY, x, y, 0, 0])
            }
            WindowControl::Resize { width, height } => {
                // Without a position, the window's own gravity decides which corner stays.
                let (_, now) = self.extents(window)?;
                let (x, y) = (now.x as i32 as u32, now.y as i32 as u32);
                (
                    atoms._NET_MOVERESIZE_WINDOW,
                    [POSITION | SIZE | STATIC_GRAVITY, x, y, width, height],
                )
            }
            WindowControl::Minimize => (atoms.WM_CHANGE_STATE, [ICONIC, 0, 0, 0, 0]),
            WindowControl::Maximize => maximize(true),
            WindowControl::Restore => {
                // Openbox heeds the first, and leaves the focus alone. The second is the standard.
                let shown = [0, atoms._NET_WM_STATE_HIDDEN, 0, FROM_PAGER, 0];
                self.tell_manager(window, atoms._NET_WM_STATE, shown)?;
                self.conn.map_window(window)?;
                maximize(false)
            }
            WindowControl::Close => (atoms._NET_CLOSE_WINDOW, [CURRENT_TIME, FROM_PAGER, 0, 0, 0]),
        };
        self.tell_manager(window, what, data)
    }

    fn control_directly(&self, window: Window, change: WindowControl) -> XResult<()> {
        let unchanged = ConfigureWindowAux::new();
        let wanted = match change {
            WindowControl::Focus => {
                self.conn.set_input_focus(InputFocus::POINTER_ROOT, window, CURRENT_TIME)?;
                unchanged.stack_mode(StackMode::ABOVE)
            }
            WindowControl::Move(to) => unchanged.x(to.x.round() as i32).y(to.y.round() as i32),
            WindowControl::Resize { width, height } => unchanged.width(width).height(height),
            WindowControl::Close => {
                return self.tell_app(window, self.atoms.WM_DELETE_WINDOW, CURRENT_TIME);
            }
            WindowControl::Minimize | WindowControl::Maximize | WindowControl::Restore => {
                let message = "this display has no window manager to minimize or maximize windows";
                return Err(Error::new(ErrorCode::PlatformNotSupported, message).into());
            }
        };
        self.conn.configure_window(window, &wanted)?;
        Ok(())
    }

    fn follow_managed(&self) -> XResult<()> {
        let events = EventMask::PROPERTY_CHANGE | EventMask::STRUCTURE_NOTIFY;
        self.managed()?.into_iter().flatten().try_for_each(|window| self.select(window, events))
    }
}

pub(super) fn watch(listener: Listener) -> XResult<BoxStream<'static, Event>> {
    listener.select(listener.root, EventMask::PROPERTY_CHANGE | EventMask::SUBSTRUCTURE_NOTIFY)?;
    listener.follow_managed()?;
    listener.sync()?;
    let events = stream::unfold(listener, |listener| async move {
        let kind = listener.until(|event| meaning(&listener, event)).await.ok()?;
        Some((Event { kind, pid: None }, listener))
    });
    Ok(events.boxed())
}

fn meaning(link: &Link, event: XEvent) -> Option<EventKind> {
    let atoms = &link.atoms;
    match event {
        XEvent::PropertyNotify(changed) => match changed.atom {
            it if it == atoms._NET_ACTIVE_WINDOW => return Some(EventKind::FocusChanged),
            it if it == atoms._NET_CLIENT_LIST_STACKING => link.follow_managed().ok()?,
            it if it == atoms._NET_WM_NAME || it == atoms._NET_WM_STATE => {}
            it if it == Atom::from(AtomEnum::WM_NAME) => {}
            _ => return None,
        },
        XEvent::MapNotify(_) | XEvent::UnmapNotify(_) | XEvent::ConfigureNotify(_) => {}
        _ => return None,
    }
    Some(EventKind::WindowsChanged)
}
