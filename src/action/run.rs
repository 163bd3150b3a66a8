//! The course of every action: recognise, check, send once, read back.

use std::ops::ControlFlow::{self, Break, Continue};
use std::time::Duration;

use super::checks::{self, Goal, Plan};
use super::{Action, Findable, Mechanism, Outcome, Rigour};
use crate::call::Deadline;
use crate::platform::{Operation, Performed, Subject};
use crate::tree::text;
use crate::{Delivery, Desktop, Element, Error, ErrorCode, Policy, Result, States, Target, Window};

/// The least time that an effect has to show. GTK4 presses a button a quarter of a second late.
pub(super) const READ_BACK: Duration = Duration::from_millis(1500);
/// The same for an action that succeeds whether or not its effect shows.
const GLANCE: Duration = Duration::from_millis(500);

/// A caller who allows more time is waiting for a slower app.
pub(super) fn patience_for_effect(deadline: Deadline) -> Deadline {
    deadline.within(READ_BACK.max(deadline.timeout() / 2))
}

/// Done, or else held up by an obstacle: nothing was sent, and waiting may help.
type Attempt = ControlFlow<Outcome, Error>;

impl Desktop {
    pub(crate) async fn act(
        &self,
        aim: &dyn Findable,
        action: &Action,
        deadline: Deadline,
    ) -> Result<Outcome> {
        self.require(Policy::Headless, action.name())?;
        checks::validate(action)?;
        let mut obstacle = None;
        loop {
            let attempt =
                async { self.try_action(&aim.find(deadline).await?, action, deadline).await };
            let error = match attempt.await {
                Ok(Break(outcome)) => return Ok(outcome),
                Ok(Continue(error)) => error,
                Err(error) if !error.delivery().is_retry_safe() => return Err(error),
                Err(error) if error.code() == ErrorCode::StaleRef && aim.is_lookup() => error,
                // A try that the deadline cut short says less than the one before it.
                Err(error) if error.code() == ErrorCode::AppUnresponsive => {
                    return Err(obstacle.unwrap_or(error));
                }
                Err(error) => return Err(error),
            };
            if !deadline.pause().await {
                return Err(error);
            }
            obstacle = Some(error);
        }
    }

    async fn try_action(
        &self,
        target: &Target,
        action: &Action,
        deadline: Deadline,
    ) -> Result<Attempt> {
        let window = target.window();
        self.require_allowed(&window.app, deadline).await?;
        let anchor = target.record.anchor(target.index);
        let turn = async { Ok(self.app_turn(window.app.process).await) };
        let _turn = deadline.ask(&window.app.name, turn).await?;

        let needs_bounds = *action == Action::ScrollTo;
        let (element, had_focus) = tokio::join!(
            self.recognise(window, &anchor, Rigour::ToAct, needs_bounds, deadline),
            self.has_focus(window)
        );
        let element = element?;
        if let Some(obstacle) = checks::obstacle(action, &element) {
            return Ok(Continue(obstacle));
        }
        let subject =
            Subject { window, path: &anchor.path, element: &element, witnesses: &anchor.witnesses };
        let mut outcome = match checks::plan(action, &element)? {
            Plan::Nothing => return Ok(Break(Outcome::unneeded(Some(element)))),
            Plan::Select(label) => self.select(subject, label, deadline).await?,
            Plan::Perform(operation, goal) => {
                let perform = async |element| {
                    let subject = Subject { element, ..subject };
                    let mechanism = self.send(subject, operation, action.name(), deadline).await?;
                    self.read_back(subject, action, &goal, mechanism, deadline).await
                };
                match perform(&element).await {
                    Err(error) if operation == Operation::Toggle => {
                        // A box with three states may be two presses from its goal.
                        let now = self.recognise(window, &anchor, Rigour::ToAct, false, deadline);
                        let is_between = |now: &Element| {
                            error.delivery() == Delivery::DeliveredUnverified
                                && checks::passed_mixed(&element, now)
                                && !goal.is_met(now)
                        };
                        let Some(now) = now.await.ok().filter(is_between) else {
                            return Err(error);
                        };
                        let second = perform(&now).await;
                        second
                            .map_err(|it| if it.delivery().is_retry_safe() { error } else { it })?
                    }
                    outcome => outcome?,
                }
            }
        };
        tracing::debug!(action = action.name(), role = element.role.as_str(), delivery = %outcome.delivery);
        outcome.app_took_focus = !had_focus && self.has_focus(window).await;
        Ok(Break(outcome))
    }

    async fn has_focus(&self, window: &Window) -> bool {
        let active = self.platform().windows.active().await.ok().flatten();
        active.is_some_and(|active| active.pid == Some(window.app.process.pid))
    }

    /// Sends `operation` once, by the calmest route that there is and that the policy allows.
    pub(super) async fn send(
        &self,
        subject: Subject<'_>,
        operation: Operation<'_>,
        verb: &str,
        deadline: Deadline,
    ) -> Result<Mechanism> {
        let window = subject.window;
        match deadline.bound(self.platform().tree_of(window).perform(subject, operation)).await {
            Some(Ok(Performed::Sent(mechanism))) => Ok(mechanism),
            Some(Ok(Performed::NeedsPhysical)) => {
                self.require(
                    Policy::Headed,
                    &format!("in this app, {verb} on {}", subject.element),
                )?;
                self.perform_physically(subject, operation, deadline).await?;
                Ok(Mechanism::PhysicalSynthetic)
            }
            Some(Err(error)) => Err(error),
            // An app that wakes up still runs what it was sent.
            None => {
                Err(Error::unresponsive(&window.app.name)
                    .with_delivery(Delivery::DeliveryUncertain))
            }
        }
    }

    async fn read_back(
        &self,
        subject: Subject<'_>,
        action: &Action,
        goal: &Goal<'_>,
        mechanism: Mechanism,
        deadline: Deadline,
    ) -> Result<Outcome> {
        if *goal == Goal::Unreadable {
            return Ok(Outcome::sent(mechanism, false));
        }
        // A click may rightly open a question instead, and a window in the background may not
        // show its focus.
        let is_promised = !matches!(action, Action::Click | Action::Focus);
        let mut patience =
            if is_promised { patience_for_effect(deadline) } else { deadline.within(GLANCE) };
        let mut last: Option<Element> = None;
        while let Ok(Some(now)) =
            self.inspect(subject.window, subject.element, *goal == Goal::Visible, deadline).await
        {
            if goal.is_beyond_reading(&now) {
                return Ok(Outcome::sent(mechanism, false));
            }
            let met = goal.is_met(&now);
            // Keys take effect one by one, so the wait goes on while the text is changing.
            if last.as_ref().is_some_and(|last| last.value != now.value) {
                patience = patience_for_effect(deadline);
            }
            let has_stepped = |it: &Element| checks::passed_mixed(subject.element, it);
            if has_stepped(&now) && !last.as_ref().is_some_and(has_stepped) {
                patience = deadline.within(GLANCE);
            }
            if met || !patience.pause().await {
                if !met && is_promised {
                    return Err(disagreement(action.name(), now));
                }
                return Ok(Outcome { element: Some(now), ..Outcome::sent(mechanism, met) });
            }
            last = Some(now);
        }
        // It went away, or its app stopped answering, before it showed the effect.
        match last {
            Some(last) if is_promised && deadline.elapsed() >= deadline.timeout() => {
                Err(disagreement(action.name(), last))
            }
            _ => Ok(Outcome::sent(mechanism, false)),
        }
    }
}

/// The error for an action that was sent, and whose effect did not show.
pub(super) fn disagreement(verb: &str, now: Element) -> Error {
    let shows = match &now.value {
        Some(value) => format!("holds {:?}", text::shorten(value, 80)),
        None if now.states == States::empty() => "is unchanged".to_owned(),
        None => format!("is {}", now.states.names().collect::<Vec<_>>().join(", ")),
    };
    Error::new(ErrorCode::ActionFailed, format!("{verb} was sent, but {now} {shows}"))
        .with_delivery(Delivery::DeliveredUnverified)
        .with_detail("kind", "post_action_verification")
        .with_suggestion("The app refused or altered it. Take a new snapshot before trying again.")
}
