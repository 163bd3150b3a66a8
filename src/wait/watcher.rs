//! The one loop of every wait: look, rest until an event or the next poll, look again.

use std::pin::Pin;
use std::time::Duration;

use futures_util::stream::{self, BoxStream, Peekable};
use futures_util::{FutureExt, StreamExt};
use serde::Serialize;
use serde_json::Value;
use tokio::time::{Instant, sleep_until, timeout, timeout_at};

use crate::call::Deadline;
use crate::platform::Notice;
use crate::tree::Key;
use crate::{AppSelector, Desktop, Error, ErrorCode, Result};

/// The poll where there are no events, and at the start of a wait.
const QUICK_POLL: Duration = Duration::from_millis(25);
const SLOW_POLL: Duration = Duration::from_millis(250);
/// The longest rest between two quick looks while events keep coming.
const STORM_REST: Duration = Duration::from_millis(12);
/// A frozen app may hold up a subscription, and the poll can do without one.
const SUBSCRIBING: Duration = Duration::from_millis(500);
const MAX_DRAINED: usize = 4096;

/// Whose events wake a wait.
#[derive(Clone, Debug)]
pub(crate) enum Source {
    Desktop,
    App(AppSelector),
    /// What is awaited causes no events.
    Poll,
}

/// What one look found.
pub(crate) enum Look<T> {
    Met(T),
    /// What there is instead, for the error.
    NotYet(Value),
}

impl<T> Look<T> {
    pub(crate) fn not_yet(observed: impl Serialize) -> Self {
        Self::NotYet(serde_json::to_value(observed).unwrap_or_default())
    }

    pub(crate) fn of(found: Option<T>, instead: impl Serialize) -> Self {
        found.map_or_else(|| Self::not_yet(instead), Self::Met)
    }
}

/// Says when to look again.
pub(super) struct Watcher<'d> {
    desktop: &'d Desktop,
    deadline: Deadline,
    /// Until it has been subscribed to.
    source: Option<Source>,
    events: Option<Peekable<BoxStream<'static, Notice>>>,
    look_began: Instant,
    /// When the next look may begin.
    rested: Instant,
    /// How many looks in a row events have caused.
    streak: u32,
}

impl<'d> Watcher<'d> {
    /// To be made just before the first look.
    pub(super) fn new(desktop: &'d Desktop, source: Source, deadline: Deadline) -> Self {
        let (source, now) = (Some(source), Instant::now());
        Self { desktop, deadline, source, events: None, look_began: now, rested: now, streak: 0 }
    }

    /// Returns when another look is due, and at `latest` if not before.
    pub(super) async fn rest(&mut self, latest: Instant) {
        self.wake(latest).await;
        self.ease().await;
    }

    /// Waits for an event or the next poll. Gives the elements that have changed, if each event
    /// has named one.
    async fn wake(&mut self, latest: Instant) -> Option<Vec<Key>> {
        // Most waits end at their first look, so only those that do not pay for subscribing. The
        // look that follows at once covers what happened meanwhile.
        if let Some(source) = self.source.take() {
            let (deadline, subscribed) =
                (self.deadline, timeout(SUBSCRIBING, self.subscribe(source)));
            let events = deadline.bound(subscribed).await.and_then(Result::ok).flatten();
            self.events = events.map(StreamExt::peekable);
            return None;
        }
        let (now, cost) = (Instant::now(), self.look_began.elapsed());
        let Some(events) = &mut self.events else {
            sleep_until(latest.min(now + QUICK_POLL.max(cost))).await;
            return None;
        };
        let poll = (self.deadline.elapsed() / 4).clamp(QUICK_POLL, SLOW_POLL).max(cost * 4);
        if timeout_at(latest.min(now + poll), Pin::new(events).peek()).await.is_err() {
            self.streak = 0;
            return None;
        }
        // The first event is answered at once. In a storm the app is left at least half of the
        // time to itself.
        if self.streak > 0 {
            let rest =
                (Duration::from_millis(2) * self.streak).min(STORM_REST).max(cost.min(SLOW_POLL));
            self.rested = latest.min(now + rest);
        }
        self.streak = self.streak.saturating_add(1);
        self.drain().into_iter().map(|notice| notice.element).collect()
    }

    /// Ends the rest that a storm calls for. The coming look covers all that has happened so far.
    async fn ease(&mut self) {
        // Even a time that has passed would cost a tick of the timer.
        if self.rested > Instant::now() {
            sleep_until(self.rested).await;
        }
        self.drain();
        self.look_began = Instant::now();
    }

    fn drain(&mut self) -> Vec<Notice> {
        let next = || self.events.as_mut()?.next().now_or_never()?;
        std::iter::from_fn(next).take(MAX_DRAINED).collect()
    }

    /// Gives up `look` if an event outdates it. One that an event caused is seen through, so that a
    /// storm starves none.
    async fn attend<T>(&mut self, look: impl Future<Output = T>) -> Option<T> {
        let Some(events) = self.events.as_mut().filter(|_| self.streak == 0) else {
            return Some(look.await);
        };
        tokio::select! {
            biased;
            seen = look => Some(seen),
            _ = Pin::new(events).peek() => None,
        }
    }

    async fn subscribe(&mut self, source: Source) -> Option<BoxStream<'static, Notice>> {
        let pid = match source {
            Source::Poll => return None,
            Source::Desktop | Source::App(AppSelector::Focused) => None,
            Source::App(AppSelector::Pid(pid)) => Some(pid),
            Source::App(name) => {
                self.desktop.one_app(&name, self.deadline).await.ok().map(|app| app.process.pid)
            }
        };
        let events = self.desktop.platform().accessibility.watch(pid).await.ok()?;
        Some(events.chain(stream::pending()).boxed())
    }
}

/// Whether an app gives this error while it starts, is busy, or replaces a window.
fn may_pass(error: &Error) -> bool {
    use ErrorCode::*;
    matches!(
        error.code(),
        AppNotFound | WindowNotFound | ElementNotFound | AppUnresponsive | ActionNotSupported
    )
}

impl Desktop {
    /// Looks until the look is met. `predicate` names the wait for programs, and `what` for people.
    pub(crate) async fn wait_for<T, F: Future<Output = Result<Look<T>>>>(
        &self,
        predicate: &str,
        what: &str,
        source: Source,
        deadline: Deadline,
        look: impl Fn() -> F,
    ) -> Result<T> {
        self.wait_glancing(predicate, what, source, deadline, look, |_| async { None }).await
    }

    /// The same, with a `glance` at the elements that events have named before each further look.
    pub(super) async fn wait_glancing<T, F, G>(
        &self,
        predicate: &str,
        what: &str,
        source: Source,
        deadline: Deadline,
        look: impl Fn() -> F,
        glance: impl Fn(Vec<Key>) -> G,
    ) -> Result<T>
    where
        F: Future<Output = Result<Look<T>>>,
        G: Future<Output = Option<T>>,
    {
        let mut watcher = Watcher::new(self, source, deadline);
        let mut last: Option<Result<Value>> = None;
        let has_time = || deadline.elapsed() < deadline.timeout();
        while let Some(seen) = deadline.bound(watcher.attend(look())).await {
            match seen {
                None => {}
                Some(Ok(Look::Met(found))) => return Ok(found),
                Some(Ok(Look::NotYet(observed))) => last = Some(Ok(observed)),
                Some(Err(error)) if !may_pass(&error) => return Err(error),
                // A look that the deadline cut short says less than the one before it.
                Some(Err(_)) if last.is_some() && !has_time() => {}
                Some(Err(error)) => last = Some(Err(error)),
            }
            if has_time() {
                if let Some(changed) = watcher.wake(deadline.end()).await
                    && let Some(Some(found)) = deadline.bound(glance(changed)).await
                {
                    return Ok(found);
                }
                watcher.ease().await;
            }
            if !has_time() {
                break;
            }
        }
        Err(expired(
            predicate,
            what,
            deadline,
            last.unwrap_or_else(|| Err(Error::unresponsive("the app"))),
        ))
    }
}

fn expired(predicate: &str, what: &str, deadline: Deadline, last: Result<Value>) -> Error {
    let waited = deadline.timeout().as_millis() as u64;
    let cause = last.as_ref().err().map(|error| format!(": {}", error.message()));
    let message = format!("waited {waited} ms for {what}{}", cause.unwrap_or_default());
    let error = Error::new(ErrorCode::Timeout, message)
        .with_detail("kind", "wait_timeout")
        .with_detail("predicate", predicate)
        .with_detail("timeout_ms", waited)
        .with_suggestion("Take a snapshot to see what is there, or allow more time.");
    match last {
        Ok(Value::Null) => error,
        Ok(observed) => error.with_detail("last_observed", observed),
        Err(cause) => {
            let last_error =
                serde_json::json!({ "code": cause.code(), "message": cause.message() });
            error.with_candidates(cause.candidates().to_vec()).with_detail("last_error", last_error)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Event, EventKind};

    const CHANGE: Event = Event { kind: EventKind::ContentChanged, pid: None };

    async fn watching<'d>(desktop: &'d Desktop, events: BoxStream<'static, Notice>) -> Watcher<'d> {
        let mut watcher = Watcher::new(desktop, Source::Poll, Deadline::after(Duration::MAX));
        watcher.rest(Instant::now()).await;
        watcher.events = Some(events.peekable());
        watcher
    }

    #[tokio::test]
    async fn an_endless_storm_neither_spins_nor_starves_a_wait() {
        let desktop = Desktop::connect().environment([("", ""); 0]).await.unwrap();
        let storm = stream::repeat(CHANGE.into());
        let mut watcher = watching(&desktop, storm.boxed()).await;
        watcher.streak = 100;
        let started = Instant::now();
        for _ in 0..5 {
            watcher.rest(started + Duration::from_secs(3600)).await;
        }
        // Load can only lengthen this.
        assert!(started.elapsed() >= STORM_REST * 5);
    }

    #[tokio::test]
    async fn an_event_outdates_one_look_and_names_its_element() {
        let desktop = Desktop::connect().environment([("", ""); 0]).await.unwrap();
        let (key, later) = (Key("field".into()), Instant::now() + Duration::from_secs(3600));
        let storm = stream::repeat(Notice { event: CHANGE, element: Some(key.clone()) });
        let mut watcher = watching(&desktop, storm.boxed()).await;
        assert_eq!(watcher.attend(tokio::task::yield_now()).await, None);
        assert_eq!(watcher.wake(later).await.unwrap()[0], key);
        assert_eq!(watcher.attend(tokio::task::yield_now()).await, Some(()));
    }
}
