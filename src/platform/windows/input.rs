//! The keyboard and the pointer.

use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use async_trait::async_trait;

use super::api::{Hwnd, Message, RawInput, Win32};
use super::tree::Classic;
use super::{system, toplevel};
use crate::desktop::lock;
use crate::platform::{Held, Input, InputEvent};
use crate::{Button, Delivery, Error, ErrorCode, KeyCombo, KeyName, Point, Result, Window};

const MOVE_ON_ANY_MONITOR: u32 = 0x1 | 0x4000 | 0x8000;
const LEFT_DOWN: u32 = 0x2;
const RIGHT_DOWN: u32 = 0x8;
const MIDDLE_DOWN: u32 = 0x20;
const WHEEL: u32 = 0x800;
const SIDEWAYS_WHEEL: u32 = 0x1000;
const WHEEL_DELTA: i32 = 120;
/// How many characters go at once. Between two such runs a call can be cancelled.
const RUN: usize = 32;
/// How long the pointer has to arrive.
const ARRIVAL: Duration = Duration::from_millis(500);
/// For how long after a move a press is meant for that place. Later, a person may have moved it.
const AIM_HOLDS: Duration = Duration::from_secs(5);

pub(super) struct Devices {
    os: Arc<dyn Win32>,
    /// What releases each thing that is down. The layout may have changed since it went down.
    down: Mutex<Vec<(Held, Vec<RawInput>)>>,
    /// The last move, until a button or the wheel follows it.
    aim: Mutex<Option<(Point, Instant)>>,
}

/// The virtual key of a key that is the same in every layout, and whether it is an extended one.
fn named_key(key: KeyName) -> Option<(u16, bool)> {
    use KeyName::*;
    Some(match key {
        Backspace => (0x08, false),
        Tab | Char('\t') => (0x09, false),
        Return | Char('\n' | '\r') => (0x0d, false),
        Escape => (0x1b, false),
        PageUp => (0x21, true),
        PageDown => (0x22, true),
        End => (0x23, true),
        Home => (0x24, true),
        Left => (0x25, true),
        Up => (0x26, true),
        Right => (0x27, true),
        Down => (0x28, true),
        Insert => (0x2d, true),
        ForwardDelete => (0x2e, true),
        Meta => (0x5b, true),
        Menu => (0x5d, true),
        F(number) => (0x6f + u16::from(number), false),
        Shift => (0xa0, false),
        Ctrl => (0xa2, false),
        Alt => (0xa4, false),
        Char(_) => return None,
    })
}

fn key_down((code, extended): (u16, bool)) -> RawInput {
    RawInput::Key { code, extended, up: false }
}

fn unicode_down(c: char) -> Vec<RawInput> {
    c.encode_utf16(&mut [0; 2])
        .iter()
        .map(|unit| RawInput::Unicode { unit: *unit, up: false })
        .collect()
}

fn mouse(flags: u32, data: i32) -> RawInput {
    RawInput::Mouse { flags, x: 0, y: 0, data }
}

/// What undoes `downs`.
fn ups(downs: &[RawInput]) -> Vec<RawInput> {
    let up = |down: &RawInput| match *down {
        // Each button's flag for up follows its flag for down.
        RawInput::Mouse { flags, .. } => mouse(flags << 1, 0),
        RawInput::Key { code, extended, .. } => RawInput::Key { code, extended, up: true },
        RawInput::Unicode { unit, .. } => RawInput::Unicode { unit, up: true },
    };
    downs.iter().rev().map(up).collect()
}

impl Devices {
    pub(super) fn new(os: Arc<dyn Win32>) -> Self {
        Self { os, down: Mutex::default(), aim: Mutex::default() }
    }

    fn downs(&self, held: Held) -> Vec<RawInput> {
        match held {
            Held::Button(Button::Middle) => vec![mouse(MIDDLE_DOWN, 0)],
            // These flags name the physical buttons, which a left-handed user has swapped.
            Held::Button(button) => {
                let is_left = (button == Button::Left) != self.os.buttons_are_swapped();
                vec![mouse(if is_left { LEFT_DOWN } else { RIGHT_DOWN }, 0)]
            }
            Held::Key(key) => match (named_key(key), key) {
                (None, KeyName::Char(c)) => self.char_downs(c),
                (named, _) => Vec::from_iter(named.map(key_down)),
            },
        }
    }

    fn char_downs(&self, c: char) -> Vec<RawInput> {
        match u16::try_from(c).ok().and_then(|unit| self.os.key_for(unit)) {
            Some((code, state @ 0..8)) => {
                let modifiers = [(1, KeyName::Shift), (2, KeyName::Ctrl), (4, KeyName::Alt)];
                let needed = modifiers.into_iter().filter(|(bit, _)| state & bit != 0);
                let keys = needed.filter_map(|(_, key)| named_key(key));
                keys.chain([(code.into(), false)]).map(key_down).collect()
            }
            // A layout without Latin letters still has their keys, and shortcuts go by those.
            _ if c.is_ascii_alphanumeric() => {
                vec![key_down((c.to_ascii_uppercase() as u16, false))]
            }
            _ => unicode_down(c),
        }
    }

    /// Absolute positions run from 0 to 65535 across all monitors. This aims at a pixel's middle.
    fn move_to(&self, point: Point) -> Result<RawInput> {
        let monitors: Vec<_> = self.os.monitors().into_iter().map(|it| it.bounds).collect();
        if !monitors.iter().any(|monitor| monitor.contains(point)) {
            return Err(Error::invalid(format!("{},{} is on no display", point.x, point.y))
                .with_suggestion("Take a point inside a display (list-displays)."));
        }
        let along = |at: f64, spans: Vec<(f64, f64)>| {
            let start = spans.iter().map(|span| span.0).fold(f64::MAX, f64::min);
            let end = spans.iter().map(|span| span.0 + span.1).fold(f64::MIN, f64::max);
            ((at.floor() - start + 0.5) * 65536.0 / (end - start)) as i32
        };
        let x = along(point.x, monitors.iter().map(|it| (it.x, it.width)).collect());
        let y = along(point.y, monitors.iter().map(|it| (it.y, it.height)).collect());
        Ok(RawInput::Mouse { flags: MOVE_ON_ANY_MONITOR, x, y, data: 0 })
    }

    fn require_reach(&self, window: Option<Hwnd>) -> Result<()> {
        match window.and_then(|window| self.os.describe(window)) {
            Some(info) => {
                system::require_reach(&*self.os, info.pid, "the app that would get the input")
            }
            None => Ok(()),
        }
    }

    /// Windows reports a move as done even while an app confines the pointer to somewhere else.
    async fn require_pointer(&self) -> Result<()> {
        let aim = lock(&self.aim).take().filter(|(_, moved)| moved.elapsed() < AIM_HOLDS);
        while let Some(((to, moved), at)) = aim.zip(self.os.pointer().ok())
            && (at.x - to.x.floor()).abs().max((at.y - to.y.floor()).abs()) > 1.0
        {
            if moved.elapsed() >= ARRIVAL {
                let message = format!("the pointer is at {},{}, not {},{}", at.x, at.y, to.x, to.y);
                return Err(Error::new(ErrorCode::ActionFailed, message).with_suggestion(
                    "Leave the mouse alone, and leave any app that confines it.",
                ));
            }
            tokio::time::sleep(Duration::from_millis(2)).await;
        }
        self.require_reach(self.os.pointer().ok().and_then(|at| self.os.window_at(at)))
    }

    fn inject(&self, inputs: &[RawInput]) -> Result<()> {
        let blocked = |message: String| {
            Error::new(ErrorCode::PermDenied, message).with_suggestion(
                "Unlock the desktop, and answer any prompt of User Account Control.",
            )
        };
        match self.os.send_input(inputs) {
            Ok(taken) if taken >= inputs.len() => Ok(()),
            Ok(taken) => {
                let is_down = |it: &RawInput| matches!(it, RawInput::Key { up: false, .. });
                let pressed: Vec<_> = inputs[..taken].iter().copied().filter(is_down).collect();
                let _ = self.os.send_input(&ups(&pressed));
                Err(blocked("Windows took only a part of the input".into())
                    .with_delivery(Delivery::DeliveryUncertain))
            }
            Err(fault) => Err(blocked(format!("Windows blocked the input ({:#010x})", fault.0))),
        }
    }

    /// Presses `keys` together, and lets them go.
    pub(super) fn tap(&self, keys: &[KeyName]) -> Result<()> {
        self.require_reach(self.os.foreground())?;
        let downs: Vec<_> = keys.iter().flat_map(|key| self.downs(Held::Key(*key))).collect();
        self.inject(&[downs.clone(), ups(&downs)].concat())
    }

    fn let_go(&self, held: Held) -> Result<()> {
        let mut down = lock(&self.down);
        let inputs = match down.iter().position(|(what, _)| *what == held) {
            Some(place) => down.remove(place).1,
            // Another process pressed it.
            None => ups(&self.downs(held)),
        };
        self.inject(&inputs)
    }
}

#[async_trait]
impl Input for Devices {
    async fn send(&self, event: InputEvent) -> Result<()> {
        match event {
            InputEvent::Move(point) => {
                self.inject(&[self.move_to(point)?])?;
                *lock(&self.aim) = Some((point, Instant::now()));
                Ok(())
            }
            InputEvent::Down(held) => {
                match held {
                    Held::Key(_) => self.require_reach(self.os.foreground())?,
                    Held::Button(_) => self.require_pointer().await?,
                }
                let downs = self.downs(held);
                self.inject(&downs)?;
                let mut down = lock(&self.down);
                down.retain(|(what, _)| *what != held);
                down.push((held, ups(&downs)));
                Ok(())
            }
            InputEvent::Up(held) => self.let_go(held),
            InputEvent::Wheel { dx, dy } => {
                self.require_pointer().await?;
                // One event a click, since many apps scroll once whatever the amount.
                let clicks =
                    [(WHEEL, dy), (SIDEWAYS_WHEEL, dx)].into_iter().flat_map(|(axis, count)| {
                        let click = mouse(axis, count.signum() * WHEEL_DELTA);
                        std::iter::repeat_n(click, count.unsigned_abs() as usize)
                    });
                self.inject(&clicks.collect::<Vec<_>>())
            }
        }
    }

    fn release(&self, held: Held) {
        let _ = self.let_go(held);
    }

    async fn type_text(&self, text: &str) -> Result<()> {
        let characters: Vec<_> = text.replace("\r\n", "\n").chars().collect();
        for (index, run) in characters.chunks(RUN).enumerate() {
            let strokes = run.iter().flat_map(|c| {
                let named = named_key(KeyName::Char(*c));
                let downs = named.map_or_else(|| unicode_down(*c), |key| vec![key_down(key)]);
                downs.into_iter().flat_map(|down| [down, ups(&[down])[0]])
            });
            let strokes: Vec<_> = strokes.collect();
            let sent =
                self.require_reach(self.os.foreground()).and_then(|()| self.inject(&strokes));
            sent.map_err(|error| match index {
                0 => error,
                _ => error.with_delivery(Delivery::DeliveredUnverified),
            })?;
            tokio::task::yield_now().await;
        }
        Ok(())
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        Ok(self.os.pointer().ok())
    }

    /// A posted key carries no modifiers, and only the standard controls are sure to heed one.
    async fn press_in(&self, window: &Window, combo: &KeyCombo) -> Result<bool> {
        let os = &*self.os;
        let top = toplevel::still_open(os, window).ok_or_else(toplevel::closed)?;
        system::require_reach(os, top.pid, &window.app.name)?;
        toplevel::require_awake(&top)?;
        let control = os.focused_control(top.hwnd).and_then(|control| os.describe(control));
        let control = control.filter(|it| it.root == top.hwnd && Classic::of(&it.class).is_some());
        let Some(control) = control.filter(|_| combo.modifiers.is_empty() && top.is_enabled())
        else {
            return Ok(false);
        };
        let message = match (combo.key, named_key(combo.key)) {
            // Windows itself acts on these.
            (KeyName::Shift | KeyName::Ctrl | KeyName::Alt | KeyName::Meta | KeyName::F(10), _) => {
                None
            }
            (_, Some((code, extended))) => Some(Message::Key { code, extended }),
            // A button is pressed by the key, not by its character.
            (KeyName::Char(' '), _) => Some(Message::Key { code: 0x20, extended: false }),
            (KeyName::Char(c), _) => u16::try_from(c).ok().map(Message::Char),
            _ => None,
        };
        let Some(message) = message else { return Ok(false) };
        os.deliver(control.hwnd, &message).map_err(|fault| fault.sending(&window.app.name))?;
        Ok(true)
    }

    fn lend(&self, _: &Window) -> Option<Box<dyn Send + Sync>> {
        None
    }

    fn may_hide_menus(&self, _: &Window) -> bool {
        false
    }
}
