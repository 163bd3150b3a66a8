//! The pointer and the keyboard of a remote desktop session.

use std::ffi::CStr;
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::OnceCell;
use tokio::time::sleep;
use wayland_client::protocol::wl_keyboard::{self, WlKeyboard};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use xkeysym::Keysym;

use super::super::Compositor;
use super::super::link::{Link, lost};
use super::super::routes::{self, InputRoute, Named, WindowRoute};
use super::layout::{Layouts, Stroke};
use super::paste::Paster;
use super::session::Switch;
use super::{Keeper, Session};
use crate::call::Deadline;
use crate::desktop::lock;
use crate::platform::linux::keysyms::{symbol_of, symbols_of};
use crate::platform::linux::peer::undelivered;
use crate::platform::{Held, InputEvent};
use crate::{Delivery, Error, ErrorCode, KeyName, Permission, Point, Result};

/// How long the desktop has to carry out what it has accepted.
const PATIENCE: Duration = Duration::from_secs(2);
/// How long apps have to take up a keyboard or a pointer that the seat did not have.
const NEW_DEVICE_TIME: Duration = Duration::from_millis(300);
/// A compositor disconnects an app that falls too far behind, so only this many keys go at once.
const BURST: usize = 50;
const PACE: Duration = Duration::from_millis(5);
/// A move that stays within one pixel.
const LAST_STEP: f64 = 0.25;

fn unsent(cause: zbus::Error) -> Error {
    undelivered("the remote desktop", &cause)
}

/// A key or button that comes up when this is dropped. KWin would leave it down for good.
struct Pressed {
    session: Arc<Session>,
    switch: Switch,
    is_down: bool,
}

impl Pressed {
    async fn down(session: &Arc<Session>, switch: Switch) -> Result<Self> {
        let pressed = Self { session: session.clone(), switch, is_down: true };
        session.line.flip(switch, true).await.map_err(unsent).map(|()| pressed)
    }

    async fn up(mut self) -> Result<()> {
        let sent = self.session.line.flip(self.switch, false).await;
        self.is_down = false;
        sent.map_err(unsent)
    }
}

impl Drop for Pressed {
    fn drop(&mut self) {
        if !self.is_down {
            return;
        }
        let (line, switch, (sent, done)) =
            (self.session.line.clone(), self.switch, mpsc::channel());
        // The connection has a thread of its own, so this needs no runtime.
        let release = move || sent.send(pollster::block_on(line.flip(switch, false)));
        if std::thread::Builder::new().spawn(release).is_ok() {
            let _ = done.recv_timeout(PATIENCE);
        }
    }
}

async fn tap(session: &Arc<Session>, stroke: Stroke) -> Result<()> {
    Pressed::down(session, Switch::Key(stroke)).await?.up().await
}

pub(in super::super) struct RemoteInput {
    compositor: Arc<Compositor>,
    keeper: Arc<Keeper>,
    windows: OnceCell<Arc<dyn WindowRoute>>,
    pressed: Mutex<Vec<(Held, Pressed)>>,
    /// The last keymap, and what was made of it.
    layouts: Mutex<Option<(Vec<u8>, Arc<Layouts>)>>,
}

/// Text between line breaks and tabs goes whole by one way, since a paste may overtake keys.
enum Piece<'t> {
    Keys(Vec<Stroke>),
    Pasted(&'t str),
}

impl RemoteInput {
    pub(in super::super) fn new(compositor: &Arc<Compositor>, keeper: Arc<Keeper>) -> Self {
        Self {
            compositor: compositor.clone(),
            keeper,
            windows: OnceCell::new(),
            pressed: Mutex::default(),
            layouts: Mutex::default(),
        }
    }

    /// The seat, once it has `device`. Without hardware it gets one at the session's first event,
    /// which no app is ready for.
    async fn seat_with(
        &self,
        session: &Arc<Session>,
        device: Capability,
    ) -> Result<(Link, WlSeat)> {
        let link = self.compositor.connect().await?;
        let seat: WlSeat = link.bind(1)?;
        if !link.seat_has(&seat, device).await? {
            match device {
                Capability::Keyboard => tap(session, Stroke::Symbol(Keysym::Shift_L)).await?,
                _ => session.line.move_by(0.0, 0.0).await.map_err(unsent)?,
            }
            while !link.seat_has(&seat, device).await? {}
            sleep(NEW_DEVICE_TIME).await;
        }
        Ok((link, seat))
    }

    /// The user may change them at any time, so they are asked for at each use.
    async fn layouts(&self, session: &Arc<Session>) -> Result<Arc<Layouts>> {
        let (link, seat) = self.seat_with(session, Capability::Keyboard).await?;
        let keyboard: WlKeyboard = link.make(&seat, wl_seat::Request::GetKeyboard {})?;
        let (file, size) = loop {
            if let wl_keyboard::Event::Keymap { fd, size, .. } = link.next(&keyboard).await? {
                break (File::from(fd), size as usize);
            }
        };
        let mut keymap = vec![0; size + 1];
        file.read_exact_at(&mut keymap[..size], 0).map_err(lost)?;
        let mut last = lock(&self.layouts);
        if let Some((_, layouts)) = last.as_ref().filter(|(known, _)| *known == keymap) {
            return Ok(layouts.clone());
        }
        let layouts = Layouts::parse(CStr::from_bytes_until_nul(&keymap).unwrap_or_default())?;
        Ok(last.insert((keymap, Arc::new(layouts))).1.clone())
    }

    async fn switch_of(&self, session: &Arc<Session>, held: Held) -> Result<Switch> {
        let key = match held {
            Held::Button(button) => return Ok(Switch::Button(button)),
            Held::Key(key) => key,
        };
        let (layouts, symbol) = (self.layouts(session).await?, symbol_of(key, false));
        let is_shortcut = [KeyName::Ctrl, KeyName::Alt, KeyName::Meta].map(Held::Key);
        let is_shortcut = lock(&self.pressed).iter().any(|(it, _)| is_shortcut.contains(it));
        let stroke = if is_shortcut { layouts.shortcut(symbol) } else { layouts.stroke(symbol) };
        stroke.map(Switch::Key).ok_or_else(|| not_on_layout(key))
    }

    fn take(&self, held: Held) -> Option<Pressed> {
        let mut pressed = lock(&self.pressed);
        let index = pressed.iter().position(|(it, _)| *it == held)?;
        Some(pressed.remove(index).1)
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        match self.windows.get_or_try_init(|| routes::windows(&self.compositor)).await {
            Ok(windows) => windows.pointer().await,
            Err(_) => Ok(None),
        }
    }

    /// Where the desktop tells the pointer's place, this returns only once it is at `to`.
    async fn move_to(&self, session: &Arc<Session>, to: Point) -> Result<()> {
        self.seat_with(session, Capability::Pointer).await?;
        let sent = match session.screens.iter().find(|screen| screen.bounds.contains(to)) {
            Some(screen) => session.line.move_on(screen, to).await,
            None => {
                let from = self.pointer().await?.filter(|_| session.screens.is_empty());
                let from = from.ok_or_else(|| unshared(to))?;
                // Xwayland adds the step by which the pointer enters a window to the place where it
                // has entered, and takes a click for one there. The next step sets it right.
                let near = session.line.move_by(to.x - from.x + LAST_STEP, to.y - from.y).await;
                near.map_err(unsent)?;
                session.line.move_by(-LAST_STEP, 0.0).await
            }
        };
        sent.map_err(unsent)?;
        let patience = Deadline::after(PATIENCE);
        let is_away = |at: &Point| (at.x - to.x).abs().max((at.y - to.y).abs()) > 1.5;
        while let Some(at) = self.pointer().await?.filter(is_away) {
            if !patience.pause().await {
                let message = format!("the pointer is at {},{}, not {},{}", at.x, at.y, to.x, to.y);
                return Err(Error::new(ErrorCode::ActionFailed, message).with_suggestion(
                    "The user may be moving it, or an app may have confined it.",
                ));
            }
        }
        Ok(())
    }

    async fn type_pieces(
        session: &Arc<Session>,
        pieces: Vec<Piece<'_>>,
        paster: Option<&(Paster, Stroke)>,
    ) -> Result<()> {
        let mut count = 0;
        for piece in pieces {
            match (piece, paster) {
                (Piece::Keys(strokes), _) => {
                    for stroke in strokes {
                        tap(session, stroke).await?;
                        count += 1;
                        if count > BURST {
                            sleep(PACE).await;
                        }
                    }
                }
                (Piece::Pasted(text), Some((paster, v))) => {
                    let control = Switch::Key(Stroke::Symbol(Keysym::Control_L));
                    let keys = async {
                        let control = Pressed::down(session, control).await?;
                        tap(session, *v).await?;
                        control.up().await
                    };
                    paster.paste(text, keys).await?;
                }
                (Piece::Pasted(_), None) => {}
            }
        }
        Ok(())
    }
}

fn pieces_of<'t>(text: &'t str, layouts: &Layouts, is_caps_locked: bool) -> Result<Vec<Piece<'t>>> {
    const BREAKS: [char; 3] = ['\n', '\r', '\t'];
    let lines =
        text.split_inclusive(BREAKS).map(|it| it.split_at(it.trim_end_matches(BREAKS).len()));
    let piece = |text: &'t str| {
        let strokes: Option<_> =
            symbols_of(text)?.into_iter().map(|it| layouts.stroke(it)).collect();
        let is_turned =
            is_caps_locked && text.chars().any(|it| it.is_lowercase() || it.is_uppercase());
        Ok(strokes.filter(|_| !is_turned).map_or(Piece::Pasted(text), Piece::Keys))
    };
    lines.flat_map(<[_; 2]>::from).map(piece).collect()
}

fn not_on_layout(key: KeyName) -> Error {
    let message = format!("not every keyboard layout of the user has the key {key}");
    Error::new(ErrorCode::ActionNotSupported, message)
        .with_suggestion("This desktop presses no other keys. To enter a character, type it.")
}

fn unshared(point: Point) -> Error {
    let message = format!("{},{} is on no display that the user has shared", point.x, point.y);
    Error::new(ErrorCode::PermDenied, message)
        .with_suggestion("End the remote control, and have the user share that display next time.")
}

impl Named for RemoteInput {
    fn name(&self) -> String {
        self.keeper.name.into()
    }
}

#[async_trait]
impl InputRoute for RemoteInput {
    async fn send(&self, event: InputEvent) -> Result<()> {
        if let InputEvent::Up(held) = event
            && let Some(pressed) = self.take(held)
        {
            return pressed.up().await;
        }
        let session = &self.keeper.session().await?;
        match event {
            InputEvent::Move(to) => self.move_to(session, to).await?,
            InputEvent::Down(held) if lock(&self.pressed).iter().any(|(it, _)| *it == held) => {}
            InputEvent::Down(held) => {
                let pressed = Pressed::down(session, self.switch_of(session, held).await?).await?;
                lock(&self.pressed).push((held, pressed));
            }
            // Another process may have left it down. Mutter has let it up by now, and objects.
            InputEvent::Up(held) => {
                drop(session.line.flip(self.switch_of(session, held).await?, false).await)
            }
            InputEvent::Wheel { dx, dy } => {
                for (is_sideways, clicks) in [(false, -dy), (true, dx)] {
                    for _ in 0..clicks.abs() {
                        let steps = clicks.signum() * session.wheel_steps;
                        session.line.turn_wheel(is_sideways, steps).await.map_err(unsent)?;
                    }
                }
            }
        }
        Ok(())
    }

    fn release(&self, held: Held) {
        drop(self.take(held));
    }

    async fn type_text(&self, text: &str) -> Result<()> {
        let (session, text) = (&self.keeper.session().await?, text.replace("\r\n", "\n"));
        let layouts = self.layouts(session).await?;
        let pieces = pieces_of(&text, &layouts, session.line.is_caps_locked().await)?;
        let mut paster = None;
        if pieces.iter().any(|piece| matches!(piece, Piece::Pasted(_))) {
            let v = layouts.shortcut(Keysym::v).ok_or_else(|| not_on_layout(KeyName::Char('v')))?;
            paster = Some((Paster::borrow(&self.compositor).await?, v));
        }
        let typed = Self::type_pieces(session, pieces, paster.as_ref()).await;
        let returned = match paster {
            Some((paster, _)) => paster.give_back().await,
            None => Ok(()),
        };
        typed.and(returned).map_err(|error| error.with_delivery(Delivery::DeliveryUncertain))
    }

    fn has_every_key(&self) -> bool {
        false
    }

    async fn permission(&self, request: bool) -> Permission {
        self.keeper.permission(request).await
    }
}
