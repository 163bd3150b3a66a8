//! Moving, clicking and dragging with the real pointer. All of it needs `Policy::Headed`.

use std::marker::PhantomData;
use std::time::Duration;

use tokio::sync::OwnedMutexGuard;

use super::hold::modifiers_of;
use super::{Aim, Desk, Hold, Menu, Place};
use crate::call::Deadline;
use crate::control::{DEFAULT_TIMEOUT, awaitable};
use crate::platform::{Held, InputEvent};
use crate::{
    Button, Call, Desktop, Done, Error, Mechanism, Modifiers, Outcome, Point, Policy, Ref, Result,
    Spot, Target,
};

const MAX_CLICKS: u32 = 100;
const MAX_WHEEL_CLICKS: u32 = 1_000;
const MAX_DRAG_TIME: Duration = Duration::from_secs(60);

fn sent(verified: bool) -> Outcome {
    Outcome::sent(Mechanism::PhysicalSynthetic, verified)
}

impl Desktop {
    /// Where the pointer is, if the desktop tells.
    pub fn pointer(&self) -> Call<'static, Option<Point>> {
        Call::new(self, |desktop, _| async move { desktop.platform().input.pointer().await })
    }

    /// Moves the pointer, and reads its position back. It needs [`Policy::Headed`].
    ///
    /// # Errors
    /// `INVALID_ARGS` for a point outside every display, or `POLICY_DENIED`.
    pub fn mouse_move(&self, to: Point) -> Call<'static, Outcome> {
        let job = move |desktop: Desktop, deadline| async move {
            let _turn = desktop.take_pointer("moving the pointer", to, deadline).await?;
            desktop.move_and_check(to).await
        };
        Call::new(self, job).mutating()
    }

    /// Clicks on whatever is at `point`. It needs [`Policy::Headed`].
    ///
    /// ```no_run
    /// # async fn run(desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
    /// use agent_desktop::{Modifiers, Point};
    ///
    /// desktop.mouse_click(Point::new(200, 120)).count(2).modifiers(Modifiers::CTRL).await?;
    /// # Ok(()) }
    /// ```
    pub fn mouse_click(&self, point: Point) -> MouseClick {
        MouseClick {
            desktop: self.clone(),
            point,
            button: Button::Left,
            count: 1,
            modifiers: Modifiers::empty(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    /// Turns the wheel at `point` by up to 1,000 clicks each way. Positive is right and up. It
    /// needs [`Policy::Headed`].
    pub fn mouse_wheel(
        &self,
        point: Point,
        dx: i32,
        dy: i32,
        modifiers: Modifiers,
    ) -> Call<'static, Outcome> {
        let job = move |desktop: Desktop, deadline| async move {
            let clicks = dx.unsigned_abs().max(dy.unsigned_abs());
            within("a turn of the wheel", clicks, MAX_WHEEL_CLICKS)?;
            let _turn = desktop.take_pointer("the wheel", point, deadline).await?;
            desktop.wheel_at(point, (dx, dy), modifiers).await.map(|()| sent(false))
        };
        Call::new(self, job).mutating()
    }

    /// Drags with the left button from one point or element to another. It needs
    /// [`Policy::Headed`], and gives the two points.
    ///
    /// # Errors
    /// `STALE_REF`, or `TIMEOUT` if an element stays out of view or covered. Nothing is pressed
    /// until both ends can be reached.
    pub fn drag<'s>(&self, from: impl Into<Spot<'s>>, to: impl Into<Spot<'s>>) -> Drag<'s> {
        Drag {
            desktop: self.clone(),
            ends: [from.into().0, to.into().0],
            duration: Duration::from_millis(300),
            drop_delay: Duration::from_millis(150),
            timeout: DEFAULT_TIMEOUT,
            borrow: PhantomData,
        }
    }

    async fn take_pointer(
        &self,
        what: &str,
        point: Point,
        deadline: Deadline,
    ) -> Result<OwnedMutexGuard<()>> {
        let turn = self.take_input(what, deadline).await?;
        self.check_point(what, point, deadline).await.map(|()| turn)
    }

    async fn check_point(&self, what: &str, point: Point, deadline: Deadline) -> Result<()> {
        // The OS would move the pointer to the nearest edge, and click there.
        self.display_at(point).await?;
        self.require_reachable(what, self.platform().windows.at(point), deadline).await
    }

    async fn move_and_check(&self, to: Point) -> Result<Outcome> {
        self.move_pointer(to).await?;
        let now = self.platform().input.pointer().await.ok().flatten();
        Ok(sent(now.is_some_and(|now| (now.x - to.x).abs() < 1.0 && (now.y - to.y).abs() < 1.0)))
    }

    async fn reach(&self, place: &Place, deadline: Deadline) -> Result<Point> {
        match place {
            Place::Area(area) => {
                self.check_point("the pointer", area.center(), deadline).await?;
                Ok(area.center())
            }
            Place::Element(target) => {
                let (window, anchor) = (target.window(), &target.record.anchor(target.index));
                self.require_allowed(&window.app, deadline).await?;
                Aim { desktop: self, window, anchor, deadline }.point().await
            }
        }
    }

    /// Runs `gesture` with the window of `place` in front, where it stays unless that fails.
    async fn at_place<T>(
        &self,
        what: &str,
        place: &Place,
        deadline: Deadline,
        gesture: impl Future<Output = Result<T>>,
    ) -> Result<T> {
        self.require(Policy::Headed, what)?;
        let Place::Element(target) = place else {
            let _turn = self.take_input(what, deadline).await?;
            return gesture.await;
        };
        // A stale ref, or one that is not allowed, must not even raise its window.
        self.sight(target, deadline).await?;
        let desk = Desk::borrow(self, target.window(), deadline).await?;
        let result = gesture.await;
        if result.is_err() {
            desk.give_back(Menu::Unlikely).await;
        }
        result
    }
}

fn within(what: &str, clicks: u32, limit: u32) -> Result<()> {
    match (1..=limit).contains(&clicks) {
        true => Ok(()),
        false => Err(Error::invalid(format!("{what} is 1 to {limit} clicks, not {clicks}"))),
    }
}

impl<'s> Ref<'s> {
    /// Brings its window to the front and rests the pointer on it, and gives that point. It needs
    /// [`Policy::Headed`].
    ///
    /// # Errors
    /// `STALE_REF`, or `TIMEOUT` if it stays out of view or covered.
    pub fn hover(&self) -> Call<'s, Done<Point>> {
        self.target().hover()
    }

    /// Drags it to another element or a point: see [`Desktop::drag`].
    pub fn drag_to(&self, to: impl Into<Spot<'s>>) -> Drag<'s> {
        self.target().drag_to(to)
    }
}

impl Target {
    /// As [`Ref::hover`].
    pub fn hover(&self) -> Call<'static, Done<Point>> {
        let place = Place::Element(self.clone());
        let job = |desktop: Desktop, deadline| async move {
            let hover = async {
                let point = desktop.reach(&place, deadline).await?;
                Ok(Done { target: point, outcome: desktop.move_and_check(point).await? })
            };
            desktop.at_place("hover", &place, deadline, hover).await
        };
        Call::new(&self.desktop, job).mutating()
    }

    /// As [`Ref::drag_to`].
    pub fn drag_to<'s>(&self, to: impl Into<Spot<'s>>) -> Drag<'s> {
        self.desktop.drag(self, to)
    }
}

/// A pending [`Desktop::mouse_click`].
#[derive(Debug)]
#[must_use = "nothing is clicked until this is awaited"]
pub struct MouseClick {
    desktop: Desktop,
    point: Point,
    button: Button,
    count: u32,
    modifiers: Modifiers,
    timeout: Duration,
}

impl MouseClick {
    /// The button, by default the left one.
    pub fn button(mut self, button: Button) -> Self {
        self.button = button;
        self
    }

    /// How many clicks in quick succession, from 1 to 100.
    pub fn count(mut self, count: u32) -> Self {
        self.count = count;
        self
    }

    /// The keys to hold meanwhile.
    pub fn modifiers(mut self, modifiers: Modifiers) -> Self {
        self.modifiers = modifiers;
        self
    }

    /// Presses the modifiers and the button, and keeps them down.
    pub fn hold(self) -> Call<'static, Hold> {
        self.job(|click, desktop, deadline| async move {
            let _turn = desktop.take_pointer("holding a button", click.point, deadline).await?;
            desktop.move_pointer(click.point).await?;
            Hold::down(&desktop, click.held()).await
        })
    }

    /// Moves to the point and lets the button and the modifiers up, whoever pressed them.
    pub fn release(self) -> Call<'static, Outcome> {
        self.job(|click, desktop, deadline| async move {
            let _turn = desktop.take_pointer("releasing a button", click.point, deadline).await?;
            desktop.move_pointer(click.point).await?;
            Hold::adopt(&desktop, click.held()).up().await.map(|()| sent(false))
        })
    }

    fn held(&self) -> Vec<Held> {
        [modifiers_of(self.modifiers), vec![Held::Button(self.button)]].concat()
    }

    fn call(self) -> Call<'static, Outcome> {
        self.job(|Self { point, button, count, modifiers, .. }, desktop, deadline| async move {
            within("a click", count, MAX_CLICKS)?;
            let _turn = desktop.take_pointer("a click at a point", point, deadline).await?;
            desktop.click_at(point, button, count, modifiers).await.map(|()| sent(false))
        })
    }
}

awaitable!(MouseClick, Outcome);

/// A pending [`Desktop::drag`]. Its timeout does not count the time that the drag itself takes.
#[derive(Debug)]
#[must_use = "nothing is dragged until this is awaited"]
pub struct Drag<'s> {
    desktop: Desktop,
    ends: [Place; 2],
    duration: Duration,
    drop_delay: Duration,
    timeout: Duration,
    borrow: PhantomData<&'s ()>,
}

impl<'s> Drag<'s> {
    /// How long the pointer travels: by default 300 ms, and at most a minute.
    pub fn duration(mut self, duration: Duration) -> Self {
        self.duration = duration;
        self
    }

    /// How long it rests before letting go, so that the app there can accept the drop: by default
    /// 150 ms, and at most a minute.
    pub fn drop_delay(mut self, delay: Duration) -> Self {
        self.drop_delay = delay;
        self
    }

    fn call(self) -> Call<'s, Done<(Point, Point)>> {
        let (timeout, ends, duration, delay) =
            (self.timeout, self.ends, self.duration, self.drop_delay);
        let job = move |desktop: Desktop, _| async move {
            if duration.max(delay) > MAX_DRAG_TIME {
                return Err(Error::invalid(
                    "a drag's duration and delay are at most a minute each",
                ));
            }
            let deadline = Deadline::after(timeout);
            let drag = async {
                let from = desktop.reach(&ends[0], deadline).await?;
                let to = desktop.reach(&ends[1], deadline).await?;
                // Scrolling to the second may have moved the first.
                let (from, to) = match desktop.reach(&ends[0], deadline).await? {
                    again if again == from => (from, to),
                    again if desktop.reach(&ends[1], deadline).await? == to => (again, to),
                    _ => {
                        return Err(Error::invalid("the two ends are not on screen together")
                            .with_suggestion("Enlarge the window, or drag in shorter steps."));
                    }
                };
                travel(&desktop, from, to, duration, delay).await?;
                Ok(Done { target: (from, to), outcome: sent(false) })
            };
            desktop.at_place("drag", &ends[0], deadline, drag).await
        };
        let whole = timeout.max(DEFAULT_TIMEOUT).saturating_add(duration).saturating_add(delay);
        Call::new(&self.desktop, job).mutating().timeout(whole)
    }
}

awaitable!(Drag<'s>, 's, Done<(Point, Point)>);

/// Toolkits start a drag only after some motion, and find its target from more.
async fn travel(
    desktop: &Desktop,
    from: Point,
    to: Point,
    duration: Duration,
    drop_delay: Duration,
) -> Result<()> {
    let steps = (duration.as_millis() as u32 / 15).max(8);
    desktop.move_pointer(from).await?;
    let button = Hold::down(desktop, [Held::Button(Button::Left)]).await?;
    for step in 1..=steps {
        tokio::time::sleep(duration / steps).await;
        let between = |a: f64, b: f64| a + (b - a) * f64::from(step) / f64::from(steps);
        let point = Point::new(between(from.x, to.x), between(from.y, to.y));
        button.send(InputEvent::Move(point), true).await?;
    }
    tokio::time::sleep(drop_delay).await;
    button.up().await
}
