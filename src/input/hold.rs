//! Keys and buttons that are down. Every press goes through here, so that none can stay down.

use std::fmt;
use std::sync::Arc;

use crate::platform::{Held, Input, InputEvent};
use crate::{Button, Delivery, Desktop, KeyCombo, Modifiers, Point, Result};

/// GTK and Chromium take two clicks with one timestamp for the same click.
const BETWEEN_CLICKS: std::time::Duration = std::time::Duration::from_millis(20);

/// Keys or a button that stay down until this is dropped, also by a panic or a cancelled task.
///
/// ```no_run
/// # async fn run(desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
/// use agent_desktop::Point;
///
/// let shift = desktop.press("shift").hold().await?;
/// desktop.mouse_click(Point::new(200, 120)).await?;
/// drop(shift);
/// # Ok(()) }
/// ```
#[must_use = "what it holds is released when it is dropped"]
pub struct Hold {
    input: Arc<dyn Input>,
    down: Vec<Held>,
}

impl Hold {
    pub(super) async fn down(
        desktop: &Desktop,
        all: impl IntoIterator<Item = Held>,
    ) -> Result<Self> {
        let mut hold = Self { input: desktop.platform().input.clone(), down: Vec::new() };
        for held in all {
            hold.press(held, !hold.down.is_empty()).await?;
        }
        Ok(hold)
    }

    /// A guard for what something else has pressed.
    pub(super) fn adopt(desktop: &Desktop, down: Vec<Held>) -> Self {
        Self { input: desktop.platform().input.clone(), down }
    }

    pub(super) async fn up(mut self) -> Result<()> {
        while !self.down.is_empty() {
            self.lift().await?;
        }
        Ok(())
    }

    async fn press(&mut self, held: Held, follows_another: bool) -> Result<()> {
        // Noted first, since a call that is cancelled may already have pressed it.
        self.down.push(held);
        self.send(InputEvent::Down(held), follows_another).await
    }

    /// Lets up what went down last.
    async fn lift(&mut self) -> Result<()> {
        if let Some(&held) = self.down.last() {
            self.send(InputEvent::Up(held), true).await?;
            self.down.pop();
        }
        Ok(())
    }

    pub(super) async fn send(&self, event: InputEvent, follows_another: bool) -> Result<()> {
        self.input.send(event).await.map_err(|error| match follows_another {
            true => error.with_delivery(Delivery::DeliveryUncertain),
            false => error,
        })
    }
}

impl Drop for Hold {
    fn drop(&mut self) {
        while let Some(held) = self.down.pop() {
            self.input.release(held);
        }
    }
}

impl fmt::Debug for Hold {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Hold").field(&self.down).finish()
    }
}

pub(super) fn keys_of(combo: KeyCombo) -> Vec<Held> {
    combo.keys().map(Held::Key).collect()
}

pub(super) fn modifiers_of(modifiers: Modifiers) -> Vec<Held> {
    modifiers.keys().map(Held::Key).collect()
}

/// The plain gestures. Their callers have checked the policy and hold the input turn.
impl Desktop {
    pub(crate) async fn tap(&self, combo: impl Into<KeyCombo>) -> Result<()> {
        Hold::down(self, keys_of(combo.into())).await?.up().await
    }

    pub(super) async fn move_pointer(&self, to: Point) -> Result<()> {
        self.platform().input.send(InputEvent::Move(to)).await
    }

    pub(crate) async fn click_at(
        &self,
        point: Point,
        button: Button,
        count: u32,
        modifiers: Modifiers,
    ) -> Result<()> {
        self.move_pointer(point).await?;
        let mut hold = Hold::down(self, modifiers_of(modifiers)).await?;
        for click in 0..count {
            if click > 0 {
                tokio::time::sleep(BETWEEN_CLICKS).await;
            }
            hold.press(Held::Button(button), click > 0).await?;
            hold.lift().await?;
        }
        hold.up().await
    }

    pub(crate) async fn wheel_at(
        &self,
        point: Point,
        (dx, dy): (i32, i32),
        modifiers: Modifiers,
    ) -> Result<()> {
        self.move_pointer(point).await?;
        let modifiers = Hold::down(self, modifiers_of(modifiers)).await?;
        modifiers.send(InputEvent::Wheel { dx, dy }, true).await?;
        modifiers.up().await
    }
}
