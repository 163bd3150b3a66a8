//! The keyboard and the pointer. macOS keeps no state for posted events, so each one says which
//! modifiers are held, whether it drags, and which click of a series it is.

use std::time::{Duration, Instant};

use async_trait::async_trait;

use super::keyboard::{self, Stroke};
use super::os::{Attr, MouseAction, Os, Posted};
use super::{Mac, off_thread, system};
use crate::desktop::lock;
use crate::platform::{Held, Input, InputEvent};
use crate::{Button, KeyCombo, KeyName, Modifiers, Point, Result, Window};

/// The system's default for a double click.
const SERIES_TIME: Duration = Duration::from_millis(500);
const SERIES_DISTANCE: f64 = 4.0;
/// The window server moves the pointer a moment after it is told to.
const POINTER_LAG: Duration = Duration::from_millis(250);
/// The window server drops keys that come faster than it hands them on.
const KEY_GAP: Duration = Duration::from_millis(2);
/// Apple warns of unexpected results from a wheel event of more lines.
const MAX_LINES: i32 = 10;

#[derive(Default)]
pub(super) struct Devices {
    keys: Vec<(KeyName, Stroke)>,
    buttons: Vec<Button>,
    moved: Option<(Point, Instant)>,
    series: Option<Series>,
}

#[derive(Clone, Copy)]
struct Series {
    button: Button,
    at: Point,
    last: Instant,
    clicks: u8,
}

impl Devices {
    fn modifiers(&self) -> Modifiers {
        let is_down = |key| self.keys.iter().any(|(held, _)| *held == key);
        Modifiers::all().iter().filter(|modifier| modifier.keys().all(is_down)).collect()
    }

    fn position(&self, os: &impl Os) -> Option<Point> {
        let just_moved = self.moved.filter(|(_, when)| when.elapsed() < POINTER_LAG);
        just_moved.map(|(to, _)| to).or_else(|| os.pointer())
    }

    pub(super) fn send(&mut self, os: &impl Os, event: InputEvent) -> Result<()> {
        let mut needed = Modifiers::empty();
        let posted = match event {
            InputEvent::Move(at) => {
                self.moved = Some((at, Instant::now()));
                let held = self.buttons.first().copied();
                let action = held.map_or(MouseAction::Move, MouseAction::Drag);
                Posted::Mouse { action, at, clicks: held.is_some().into() }
            }
            InputEvent::Down(Held::Button(button)) => {
                let at = self.position(os).unwrap_or_default();
                let goes_on = |series: &Series| {
                    series.button == button
                        && series.last.elapsed() < SERIES_TIME
                        && (series.at.x - at.x).hypot(series.at.y - at.y) <= SERIES_DISTANCE
                };
                let clicks =
                    self.series.filter(goes_on).map_or(0, |it| it.clicks).saturating_add(1);
                self.series = Some(Series { button, at, last: Instant::now(), clicks });
                self.buttons.retain(|held| *held != button);
                self.buttons.push(button);
                Posted::Mouse { action: MouseAction::Down(button), at, clicks }
            }
            InputEvent::Up(Held::Button(button)) => {
                self.buttons.retain(|held| *held != button);
                let clicks = self.series.filter(|it| it.button == button).map_or(1, |it| it.clicks);
                let at = self.position(os).unwrap_or_default();
                Posted::Mouse { action: MouseAction::Up(button), at, clicks }
            }
            InputEvent::Down(Held::Key(key)) | InputEvent::Up(Held::Key(key)) => {
                // A key goes up with the code that it went down with, whatever the layout is now.
                let stroke = match self.keys.iter().position(|(held, _)| *held == key) {
                    Some(index) => self.keys.remove(index).1,
                    None => {
                        let held = self.modifiers();
                        let mut stroke = keyboard::stroke(os, KeyCombo { modifiers: held, key })?;
                        stroke.modifiers -= held;
                        stroke
                    }
                };
                let down = matches!(event, InputEvent::Down(_));
                let posted = stroke.event(down);
                needed = stroke.modifiers;
                self.keys.extend(down.then_some((key, stroke)));
                posted
            }
            InputEvent::Wheel { dx, dy } => return self.turn_wheel(os, dy, dx.saturating_neg()),
        };
        Ok(os.post(&posted, self.modifiers() | needed, None)?)
    }

    /// Each event says where it is. Otherwise it goes to where the pointer was a moment ago.
    fn turn_wheel(&self, os: &impl Os, mut up: i32, mut left: i32) -> Result<()> {
        let at = self.position(os).unwrap_or_default();
        let take = |rest: &mut i32| {
            let lines = (*rest).clamp(-MAX_LINES, MAX_LINES);
            *rest -= lines;
            lines
        };
        while (up, left) != (0, 0) {
            let event = Posted::Wheel { at, up: take(&mut up), left: take(&mut left) };
            os.post(&event, self.modifiers(), None)?;
        }
        Ok(())
    }
}

#[async_trait]
impl<O: Os> Input for Mac<O> {
    async fn send(&self, event: InputEvent) -> Result<()> {
        system::require_trust(&*self.os)?;
        lock(&self.devices).send(&*self.os, event)?;
        tokio::time::sleep(KEY_GAP).await;
        Ok(())
    }

    fn release(&self, held: Held) {
        let _ = lock(&self.devices).send(&*self.os, InputEvent::Up(held));
    }

    async fn type_text(&self, text: &str) -> Result<()> {
        system::require_trust(&*self.os)?;
        for stroke in keyboard::typing(text) {
            stroke.tap(&*self.os, None)?;
            tokio::time::sleep(KEY_GAP).await;
        }
        Ok(())
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        Ok(lock(&self.devices).position(&*self.os))
    }

    async fn press_in(&self, window: &Window, combo: &KeyCombo) -> Result<bool> {
        let (Some(root), combo) = (window.root.clone(), *combo) else { return Ok(false) };
        let is_ordinary = window.is_ordinary();
        let stroke = off_thread(&self.os, move |os| keyboard::stroke(os, combo)).await?;
        self.ask(&window.app, move |session| {
            // Keys are addressed to a process, which gives them to its own focused window. That
            // may be a sheet on the one that is meant.
            let root = session.element(&root)?;
            let reaches = match session.related(&session.app, Attr::FocusedWindow)? {
                _ if !is_ordinary => true,
                Some(focused) if focused == root => true,
                Some(focused) => session.related(&focused, Attr::Parent)? == Some(root),
                None => false,
            };
            if reaches {
                session.post(&[stroke])?;
            }
            Ok(reaches)
        })
        .await
    }

    fn lend(&self, _: &Window) -> Option<Box<dyn Send + Sync>> {
        None
    }

    fn may_hide_menus(&self, _: &Window) -> bool {
        false
    }
}
