//! A virtual pointer and a virtual keyboard. Each is plugged in on first use, and stays for as
//! long as the desktop's handle does.

use std::os::fd::AsFd;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use async_trait::async_trait;
use rustix::time::{ClockId, clock_gettime};
use tokio::time::sleep;
use wayland_client::protocol::wl_keyboard::{self, KeymapFormat, WlKeyboard};
use wayland_client::protocol::wl_pointer::{Axis, ButtonState};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_manager_v1::{
    self as keyboards, ZwpVirtualKeyboardManagerV1,
};
use wayland_protocols_misc::zwp_virtual_keyboard_v1::client::zwp_virtual_keyboard_v1::ZwpVirtualKeyboardV1;
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_manager_v1::{
    self as pointers, ZwlrVirtualPointerManagerV1,
};
use wayland_protocols_wlr::virtual_pointer::v1::client::zwlr_virtual_pointer_v1::ZwlrVirtualPointerV1;
use xkeysym::Keysym;

use super::keymap::{Code, Keymap, SHIFT, mask_of};
use super::shared_memory;
use crate::desktop::lock;
use crate::platform::linux::display::span;
use crate::platform::linux::keysyms::{symbol_of, symbols_of};
use crate::platform::linux::wayland::Compositor;
use crate::platform::linux::wayland::link::Link;
use crate::platform::linux::wayland::routes::{InputRoute, Named, button_code, lacking};
use crate::platform::{Held, InputEvent};
use crate::{Button, Delivery, Error, KeyName, Permission, PermissionState, Point, Rect, Result};

/// How long apps get to notice a seat's first pointer or keyboard, or Xwayland's to read the keys
/// of a layout that is about to be replaced. Nothing tells when they have.
const NOTICE: Duration = Duration::from_millis(300);
/// A compositor disconnects an app that falls far behind with its events, so long text goes in
/// bursts that leave it time. The first few fit in its socket.
const BURST: usize = 64;
const FREE_BURSTS: usize = 8;
const BETWEEN_BURSTS: Duration = Duration::from_millis(128);

struct VirtualInput {
    compositor: Arc<Compositor>,
    pointer: Mutex<Option<Arc<Pointer>>>,
    keyboard: Mutex<Option<Arc<Keyboard>>>,
    /// A link has one reader at a time.
    turn: tokio::sync::Mutex<()>,
}

pub(in super::super) async fn probe(compositor: &Arc<Compositor>) -> Result<Arc<dyn InputRoute>> {
    let link = compositor.connect().await?;
    link.bind::<ZwlrVirtualPointerManagerV1>(1)?;
    link.bind::<ZwpVirtualKeyboardManagerV1>(1)?;
    Ok(Arc::new(VirtualInput {
        compositor: compositor.clone(),
        pointer: Mutex::default(),
        keyboard: Mutex::default(),
        turn: Default::default(),
    }))
}

/// Milliseconds on the clock of real devices.
fn now() -> u32 {
    let time = clock_gettime(ClockId::Monotonic);
    (time.tv_sec * 1000 + time.tv_nsec as i64 / 1_000_000) as u32
}

/// After a virtual keyboard has gone, sway gives new apps no keymap until the next key, and
/// Chromium crashes without one. Then this plugs in a keyboard, for as long as the link is kept.
pub(in super::super) async fn stand_in(compositor: &Compositor) -> Result<Option<Link>> {
    let link = compositor.connect().await?;
    link.bind::<ZwpVirtualKeyboardManagerV1>(1)?;
    let seat: WlSeat = link.bind(1)?;
    if !link.seat_has(&seat, Capability::Keyboard).await? {
        return Ok(None);
    }
    let keyboard: WlKeyboard = link.make(&seat, wl_seat::Request::GetKeyboard {})?;
    link.sync().await?;
    if link.events(&keyboard).iter().any(|it| matches!(it, wl_keyboard::Event::Keymap { .. })) {
        return Ok(None);
    }
    Ok(Some(Keyboard::plug_in(compositor.connect().await?).await?.link))
}

/// Returns once apps listen to the device that was just made on `seat`, which was just bound.
async fn plugged_in(link: &Link, seat: &WlSeat, kind: Capability) -> Result<()> {
    link.sync().await?;
    if !link.seat_has(seat, kind).await? {
        sleep(NOTICE).await;
    }
    Ok(())
}

struct Pointer {
    link: Link,
    device: ZwlrVirtualPointerV1,
    /// Read for each move, but only once for all those of a drag.
    layout: Mutex<Option<Rect>>,
    is_dragging: AtomicBool,
}

impl Pointer {
    async fn plug_in(link: Link) -> Result<Self> {
        let seat: WlSeat = link.bind(1)?;
        let request = pointers::Request::CreateVirtualPointer { seat: Some(seat.clone()) };
        let device = link.make(&link.bind::<ZwlrVirtualPointerManagerV1>(1)?, request)?;
        plugged_in(&link, &seat, Capability::Pointer).await?;
        Ok(Self { link, device, layout: Mutex::default(), is_dragging: AtomicBool::default() })
    }

    /// The place is given as a share of the whole layout.
    fn move_to(&self, to: Point, layout: Rect) {
        const STEPS: f64 = 1024.0;
        // One step more keeps rounding from putting it in the pixel before.
        let [x, y] = [to.x - layout.x, to.y - layout.y].map(|it| (it * STEPS + 1.0) as u32);
        let [width, height] = [layout.width, layout.height].map(|it| (it * STEPS) as u32);
        self.device.motion_absolute(now(), x, y, width, height);
        self.device.frame();
    }

    fn button(&self, button: Button, state: ButtonState) {
        self.is_dragging.store(state == ButtonState::Pressed, Ordering::Relaxed);
        self.device.button(now(), button_code(button), state);
        self.device.frame();
    }

    async fn wheel(&self, axis: Axis, clicks: i32) -> Result<()> {
        const DEGREES: f64 = 15.0;
        let step = clicks.signum();
        for _ in 0..clicks.unsigned_abs() {
            self.device.axis_discrete(now(), axis, f64::from(step) * DEGREES, step);
            self.device.frame();
            self.link.sync().await?;
            sleep(BETWEEN_BURSTS / BURST as u32).await;
        }
        Ok(())
    }
}

struct Keyboard {
    link: Link,
    device: ZwpVirtualKeyboardV1,
    state: Mutex<Keys>,
}

#[derive(Default)]
struct Keys {
    map: Keymap,
    down: Vec<Code>,
    /// The keys that went down for each that a caller holds.
    held: Vec<(KeyName, Vec<Code>)>,
}

impl Keyboard {
    async fn plug_in(link: Link) -> Result<Self> {
        let seat: WlSeat = link.bind(1)?;
        let request = keyboards::Request::CreateVirtualKeyboard { seat: seat.clone() };
        let device = link.make(&link.bind::<ZwpVirtualKeyboardManagerV1>(1)?, request)?;
        let keyboard = Self { link, device, state: Mutex::default() };
        keyboard.publish(&Keymap::default())?;
        plugged_in(&keyboard.link, &seat, Capability::Keyboard).await?;
        Ok(keyboard)
    }

    fn publish(&self, map: &Keymap) -> Result<()> {
        let text = map.text();
        let file = shared_memory(text.as_bytes(), text.len())?;
        self.device.keymap(KeymapFormat::XkbV1.into(), file.as_fd(), text.len() as u32);
        Ok(())
    }

    /// Puts `symbols` on the layout. Returns how many of them, from the first, there was room for.
    async fn learn(&self, symbols: &[Keysym]) -> Result<usize> {
        loop {
            {
                let mut keys = lock(&self.state);
                if symbols.iter().all(|it| keys.map.keys(*it).is_some()) {
                    return Ok(symbols.len());
                }
                let count = keys.map.add(symbols);
                if count > 0 {
                    self.publish(&keys.map)?;
                    self.device.modifiers(mask_of(&keys.down), 0, 0, 0);
                    return Ok(count);
                }
            }
            sleep(NOTICE).await;
            let mut keys = lock(&self.state);
            keys.map = Keymap::default();
            self.publish(&keys.map)?;
        }
    }

    /// Wayland apps go by the modifiers that they are told, and Xwayland by the keys.
    fn change(&self, keys: &mut Keys, code: Code, is_down: bool) {
        keys.down.retain(|it| *it != code);
        keys.down.extend(is_down.then_some(code));
        self.device.key(now(), code, is_down.into());
        if mask_of(&[code]) != 0 {
            self.device.modifiers(mask_of(&keys.down), 0, 0, 0);
        }
    }

    /// Returns the keys that it pressed.
    fn press(&self, keys: &mut Keys, symbol: Keysym) -> Vec<Code> {
        let mut codes = keys.map.keys(symbol).unwrap_or_default();
        codes.retain(|code| mask_of(&[*code]) == 0 || !keys.down.contains(code));
        codes.iter().for_each(|code| self.change(keys, *code, true));
        codes
    }

    fn lift(&self, keys: &mut Keys, codes: &[Code]) {
        codes.iter().rev().for_each(|code| self.change(keys, *code, false));
    }

    async fn hold(&self, key: KeyName) -> Result<()> {
        let symbol = symbol_of(key, lock(&self.state).down.contains(&SHIFT));
        self.learn(&[symbol]).await?;
        let mut keys = lock(&self.state);
        let codes = self.press(&mut keys, symbol);
        keys.held.push((key, codes));
        Ok(())
    }

    /// What another process held went up with its keyboard.
    fn let_go(&self, key: KeyName) {
        let mut keys = lock(&self.state);
        let held: Vec<_> = keys.held.extract_if(.., |(it, _)| *it == key).collect();
        held.iter().for_each(|(_, codes)| self.lift(&mut keys, codes));
    }

    async fn type_symbols(&self, mut symbols: &[Keysym]) -> Result<()> {
        let mut bursts = 0;
        while !symbols.is_empty() {
            let (known, rest) = symbols.split_at(self.learn(symbols).await?);
            for burst in known.chunks(BURST) {
                bursts += 1;
                if bursts > FREE_BURSTS {
                    sleep(BETWEEN_BURSTS).await;
                }
                for symbol in burst {
                    let mut keys = lock(&self.state);
                    let codes = self.press(&mut keys, *symbol);
                    self.lift(&mut keys, &codes);
                }
                self.link.sync().await?;
            }
            symbols = rest;
        }
        Ok(())
    }
}

impl VirtualInput {
    /// The device in `slot`, plugged in first if there is none or its compositor has gone.
    async fn device<D, F: Future<Output = Result<D>>>(
        &self,
        slot: &Mutex<Option<Arc<D>>>,
        link_of: fn(&D) -> &Link,
        plug_in: fn(Link) -> F,
    ) -> Result<Arc<D>> {
        if let Some(device) = lock(slot).clone().filter(|it| link_of(it).drain()) {
            return Ok(device);
        }
        let device = Arc::new(plug_in(self.compositor.connect().await?).await?);
        Ok(lock(slot).insert(device).clone())
    }

    async fn pointer(&self) -> Result<Arc<Pointer>> {
        self.device(&self.pointer, |it| &it.link, Pointer::plug_in).await
    }

    async fn keyboard(&self) -> Result<Arc<Keyboard>> {
        self.device(&self.keyboard, |it| &it.link, Keyboard::plug_in).await
    }
}

fn after_sending(error: Error) -> Error {
    error.with_delivery(Delivery::DeliveryUncertain)
}

impl Named for VirtualInput {
    fn name(&self) -> String {
        "wlr-virtual-pointer and virtual-keyboard".to_owned()
    }
}

#[async_trait]
impl InputRoute for VirtualInput {
    async fn send(&self, event: InputEvent) -> Result<()> {
        let _turn = self.turn.lock().await;
        if let InputEvent::Down(Held::Key(key)) | InputEvent::Up(Held::Key(key)) = event {
            let keyboard = self.keyboard().await?;
            match event {
                InputEvent::Down(_) => keyboard.hold(key).await?,
                _ => keyboard.let_go(key),
            }
            return keyboard.link.sync().await.map_err(after_sending);
        }
        let pointer = self.pointer().await?;
        match event {
            InputEvent::Move(to) => {
                let mut layout = *lock(&pointer.layout);
                if layout.is_none() || !pointer.is_dragging.load(Ordering::Relaxed) {
                    layout = span(self.compositor.outputs().await?.iter().map(|it| it.bounds));
                    *lock(&pointer.layout) = layout;
                }
                pointer.move_to(to, layout.ok_or_else(|| lacking("there is no display"))?);
            }
            InputEvent::Down(Held::Button(it)) => pointer.button(it, ButtonState::Pressed),
            InputEvent::Up(Held::Button(it)) => pointer.button(it, ButtonState::Released),
            InputEvent::Wheel { dx, dy } => {
                pointer.wheel(Axis::VerticalScroll, -dy).await.map_err(after_sending)?;
                pointer.wheel(Axis::HorizontalScroll, dx).await.map_err(after_sending)?;
            }
            InputEvent::Down(Held::Key(_)) | InputEvent::Up(Held::Key(_)) => {}
        }
        pointer.link.sync().await.map_err(after_sending)
    }

    fn release(&self, held: Held) {
        let (pointer, keyboard) = (lock(&self.pointer).clone(), lock(&self.keyboard).clone());
        let link = match (held, &pointer, &keyboard) {
            (Held::Button(button), Some(pointer), _) => {
                pointer.button(button, ButtonState::Released);
                &pointer.link
            }
            (Held::Key(key), _, Some(keyboard)) => {
                keyboard.let_go(key);
                &keyboard.link
            }
            _ => return,
        };
        // A call that is under way reads the link, and keeps it open until this has arrived.
        let _ = match self.turn.try_lock() {
            Ok(_turn) => link.sync_blocking(),
            Err(_) => link.flush(),
        };
    }

    fn has_every_key(&self) -> bool {
        true
    }

    async fn type_text(&self, text: &str) -> Result<()> {
        let (symbols, _turn) = (symbols_of(text)?, self.turn.lock().await);
        self.keyboard().await?.type_symbols(&symbols).await.map_err(after_sending)
    }

    async fn permission(&self, _request: bool) -> Permission {
        PermissionState::NotRequired.into()
    }
}
