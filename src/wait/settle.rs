//! Waiting for an app to finish answering an action.

use std::time::Duration;

use tokio::time::{Instant, sleep_until};

use super::watcher::{Source, Watcher};
use crate::call::Deadline;
use crate::{Desktop, Diff, Element, ErrorCode, Result, Role, States, Update};

/// When an app counts as having settled.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Settling {
    /// How long two looks that agree must be apart.
    pub(crate) quiet: Duration,
    /// How long to wait for an effect to start. GTK4 presses a button 250 ms late.
    pub(crate) patience: Duration,
}

impl Default for Settling {
    fn default() -> Self {
        Self { quiet: Duration::from_millis(30), patience: Duration::from_millis(450) }
    }
}

impl Settling {
    /// How long past its patience and quiet an app that never rests is watched.
    const RESTLESS: Duration = Duration::from_secs(1);

    /// The time that settling can take, looks apart.
    pub(crate) fn longest(self) -> Duration {
        self.patience.saturating_add(self.quiet).saturating_add(Self::RESTLESS)
    }
}

fn moves_by_itself(element: &Element) -> bool {
    matches!(element.role, Role::ProgressBar | Role::Timer | Role::Marquee)
}

impl Diff {
    /// Whether anything changed that does not change by itself.
    pub(crate) fn shows_activity(&self) -> bool {
        self.has_new_shape() || self.changed().iter().any(|it| !moves_by_itself(&it.after))
    }

    /// Whether this looks like what an action was for. A button that goes down or takes the focus,
    /// and a menu that closes, come before that.
    pub(crate) fn shows_effect(&self) -> bool {
        let is_effect = |Update { before, after, .. }: &Update| {
            let mut prelude = States::FOCUSED | States::PRESSED;
            if matches!(after.role, Role::Menu | Role::MenuItem | Role::MenuButton) {
                prelude |= States::SELECTED | States::EXPANDED | States::CHECKED;
            }
            let is_hidden = after.states.contains(States::HIDDEN);
            let states = before.states.symmetric_difference(after.states).difference(prelude);
            let texts = (&before.name, &before.value) != (&after.name, &after.value);
            !moves_by_itself(after) && !is_hidden && (texts || !states.is_empty())
        };
        self.has_new_shape() || self.changed().iter().any(is_effect)
    }

    fn has_new_shape(&self) -> bool {
        !(self.added().is_empty() && self.removed().is_empty() && self.moved().is_empty())
    }
}

impl Desktop {
    /// Looks until there has been an effect, or time for one, and then no activity for a while.
    /// Gives the last look, and whether the app came to rest.
    pub(crate) async fn settle<T, F: Future<Output = Result<T>>>(
        &self,
        pid: u32,
        settling: Settling,
        deadline: Deadline,
        look: impl Fn() -> F,
        shows_effect: impl Fn(&T) -> bool,
        shows_activity: impl Fn(&T, &T) -> bool,
    ) -> Result<(T, bool)> {
        let mut watcher = Watcher::new(self, Source::App(pid.into()), deadline);
        let started = Instant::now();
        let by = |wait: Duration| started + wait.min(deadline.timeout());
        let (patience, limit) = (by(settling.patience), by(settling.longest()));
        // The latest look, and when it will have held for long enough.
        let mut latest: Option<(T, Instant)> = None;
        loop {
            let began = Instant::now();
            let now = match look().await {
                Ok(now) => now,
                Err(error) if error.code() == ErrorCode::AppUnresponsive => {
                    return latest.map(|(last, _)| (last, false)).ok_or(error);
                }
                Err(error) => return Err(error),
            };
            let quiet_at = match &latest {
                Some((last, quiet_at)) if !shows_activity(last, &now) => *quiet_at,
                _ => Instant::now() + settling.quiet.min(deadline.timeout()),
            };
            let due = if shows_effect(&now) { quiet_at } else { quiet_at.max(patience) };
            if began >= due || began >= limit {
                return Ok((now, began >= quiet_at));
            }
            latest = Some((now, quiet_at));
            // So near the end, an event could only add a look.
            match due.min(limit) {
                due if due <= Instant::now() + Settling::default().quiet => sleep_until(due).await,
                due => watcher.rest(due).await,
            }
        }
    }
}
