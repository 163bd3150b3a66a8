//! The real pointer and keyboard, by XTEST.

use std::sync::Arc;

use async_trait::async_trait;
use x11rb::protocol::xkb::{ConnectionExt as _, Group};
use x11rb::protocol::xproto::{
    BUTTON_PRESS_EVENT, BUTTON_RELEASE_EVENT, ConnectionExt as _, KEY_PRESS_EVENT,
    KEY_RELEASE_EVENT, Keycode, MOTION_NOTIFY_EVENT, ModMask,
};
use x11rb::protocol::xtest::ConnectionExt as _;
use x11rb::{CURRENT_TIME, NONE};

use super::X11;
use super::addressed::takes_sent_keys;
use super::keymap::{Keymap, Loan, Stroke, caught_up, keyboard, strike};
use super::link::{Link, XResult};
use crate::desktop::lock;
use crate::platform::linux::display::DisplayServer;
use crate::platform::linux::keysyms::{symbol_of, symbols_of};
use crate::platform::{Held, Input, InputEvent};
use crate::{Button, Delivery, Direction, Error, KeyCombo, KeyName, Point, Result, Window};

/// A key that is down. The layout may change before it comes up.
pub(super) struct Pressed {
    keycode: Keycode,
    loan: Option<Loan>,
}

/// Each way that the wheel turns is a button.
pub(super) fn wheel_button(direction: Direction) -> u8 {
    match direction {
        Direction::Up => 4,
        Direction::Down => 5,
        Direction::Left => 6,
        Direction::Right => 7,
    }
}

pub(super) fn number_of(button: Button) -> u8 {
    match button {
        Button::Left => 1,
        Button::Middle => 2,
        Button::Right => 3,
    }
}

impl Link {
    fn fake(&self, event: u8, detail: u8) -> XResult<()> {
        self.conn.xtest_fake_input(event, detail, CURRENT_TIME, NONE, 0, 0, 0)?;
        Ok(())
    }

    /// The server swaps the buttons of a left-handed user, and the wheel's for natural scrolling.
    fn physical_button(&self, logical: u8) -> XResult<u8> {
        let map = self.conn.get_pointer_mapping()?.reply()?.map;
        Ok((1..).zip(map).find(|(_, it)| *it == logical).map_or(logical, |(physical, _)| physical))
    }

    fn fake_button(&self, event: u8, logical: u8) -> XResult<()> {
        self.fake(event, self.physical_button(logical)?)
    }

    /// Sends `events` for each stroke with the keyboard locked to its level and layout group,
    /// which also sets Caps Lock aside, and then puts the user's locks back.
    fn fake_strokes(&self, strokes: &[Stroke], events: &[u8]) -> XResult<()> {
        let state = self.conn.xkb_get_state(keyboard())?.reply()?;
        let levels = ModMask::SHIFT | ModMask::LOCK | ModMask::M3 | ModMask::M5;
        let users = (u16::from(state.locked_mods) & u16::from(levels), state.locked_group);
        let mut current = users;
        let mut lock_to = |wanted: (u16, Group)| -> XResult<()> {
            if std::mem::replace(&mut current, wanted) != wanted {
                let (locks, none) = (wanted.0.into(), ModMask::default());
                self.conn.xkb_latch_lock_state(
                    keyboard(),
                    levels,
                    locks,
                    true,
                    wanted.1,
                    none,
                    false,
                    0,
                )?;
            }
            Ok(())
        };
        for stroke in strokes {
            lock_to((stroke.modifiers, stroke.group.into()))?;
            events.iter().try_for_each(|event| self.fake(*event, stroke.keycode))?;
        }
        lock_to(users)?;
        self.sync()
    }
}

impl X11 {
    async fn key_down(&self, link: &Arc<Link>, key: KeyName) -> XResult<()> {
        let symbol = symbol_of(key, lock(&self.pressed).contains_key(&KeyName::Shift));
        let (loan, strokes) = match Keymap::read(link)?.stroke(symbol) {
            Some(stroke) => (None, vec![stroke]),
            None => {
                let (loan, strokes) = Loan::take(link, &[symbol])?;
                caught_up(&self.environment, link.focused()?).await?;
                (Some(loan), strokes)
            }
        };
        lock(&self.pressed).insert(key, Pressed { keycode: strokes[0].keycode, loan });
        link.fake_strokes(&strokes, &[KEY_PRESS_EVENT])
    }

    /// Returns the spare key that it used, if any.
    fn lift(&self, link: &Link, held: Held) -> XResult<Option<Loan>> {
        let mut loan = None;
        match held {
            Held::Button(button) => link.fake_button(BUTTON_RELEASE_EVENT, number_of(button))?,
            Held::Key(key) => {
                let pressed = lock(&self.pressed).remove(&key);
                // Another process may have left it down.
                let keycode = match &pressed {
                    Some(pressed) => Some(pressed.keycode),
                    None => Keymap::read(link)?.stroke(symbol_of(key, false)).map(|it| it.keycode),
                };
                loan = pressed.and_then(|pressed| pressed.loan);
                keycode.map_or(Ok(()), |keycode| link.fake(KEY_RELEASE_EVENT, keycode))?;
            }
        }
        link.sync()?;
        Ok(loan)
    }

    async fn fake(&self, event: InputEvent) -> XResult<()> {
        let link = self.link()?;
        match event {
            InputEvent::Move(to) => {
                let (x, y, root) = (to.x as i16, to.y as i16, link.root);
                link.conn.xtest_fake_input(MOTION_NOTIFY_EVENT, 0, CURRENT_TIME, root, x, y, 0)?;
            }
            InputEvent::Down(Held::Key(key)) => return self.key_down(&link, key).await,
            InputEvent::Down(Held::Button(button)) => {
                link.fake_button(BUTTON_PRESS_EVENT, number_of(button))?;
            }
            InputEvent::Up(held) => {
                if let Some(_loan) = self.lift(&link, held)? {
                    caught_up(&self.environment, link.focused()?).await?;
                }
                return Ok(());
            }
            InputEvent::Wheel { dx, dy } => {
                use Direction::*;
                for (direction, clicks) in [(Up, dy), (Down, -dy), (Left, -dx), (Right, dx)] {
                    for _ in 0..clicks {
                        link.fake_button(BUTTON_PRESS_EVENT, wheel_button(direction))?;
                        link.fake_button(BUTTON_RELEASE_EVENT, wheel_button(direction))?;
                    }
                }
            }
        }
        link.sync()
    }

    fn pointer_position(&self) -> XResult<Point> {
        let link = self.link()?;
        let pointer = link.conn.query_pointer(link.root)?.reply()?;
        Ok(Point::new(pointer.root_x, pointer.root_y))
    }
}

#[async_trait]
impl Input for X11 {
    async fn send(&self, event: InputEvent) -> Result<()> {
        Ok(self.fake(event).await?)
    }

    fn release(&self, held: Held) {
        let _ = self.link().and_then(|link| self.lift(&link, held));
    }

    async fn type_text(&self, text: &str) -> Result<()> {
        let (link, symbols) = (self.link()?, symbols_of(text)?);
        let tap = |it: &[Stroke]| link.fake_strokes(it, &[KEY_PRESS_EVENT, KEY_RELEASE_EVENT]);
        let typed = strike(&self.environment, &link, link.focused()?, &symbols, tap).await;
        typed.map_err(|fault| Error::from(fault).with_delivery(Delivery::DeliveryUncertain))
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        Ok(Some(self.pointer_position()?))
    }

    async fn press_in(&self, window: &Window, combo: &KeyCombo) -> Result<bool> {
        let handle = window.handle.as_ref().filter(|_| takes_sent_keys(window.app.process.pid));
        let Some(handle) = handle else { return Ok(false) };
        let Some(mut keys) = self.address(handle).await? else { return Ok(false) };
        keys.press(*combo).await.map(|()| true)
    }

    fn lend(&self, _: &Window) -> Option<Box<dyn Send + Sync>> {
        None
    }

    fn may_hide_menus(&self, _: &Window) -> bool {
        false
    }
}
