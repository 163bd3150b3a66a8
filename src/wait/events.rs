//! The desktop's events as a typed stream.

use std::collections::VecDeque;
use std::pin::Pin;
use std::task::{Context, Poll};

use foldhash::HashMap;
use futures_util::stream::BoxStream;
use futures_util::{Stream, StreamExt};
use serde::Serialize;
use tokio::sync::mpsc;

use crate::app::PATIENCE_PER_APP;
use crate::call::Deadline;
use crate::runtime::AbortOnDrop;
use crate::{AppSelector, Call, Desktop, Result};

/// What happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum EventKind {
    /// An app started or exited.
    AppsChanged,
    /// A window opened, closed or changed.
    WindowsChanged,
    /// The keyboard focus moved.
    FocusChanged,
    /// Elements were added, removed or reordered.
    ChildrenChanged,
    /// An element's state changed.
    StateChanged,
    /// An element's name, text, value or selection changed.
    ContentChanged,
}

/// A sign that something changed. It says when to look again, not what will be found.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    pub kind: EventKind,
    /// The process that it happened in, if that is known.
    pub pid: Option<u32>,
}

/// A [`Stream`] of events for any executor, from [`Desktop::events`]. Equal events that have not
/// been read are merged, so a slow reader costs no memory and holds up no app.
///
/// ```no_run
/// # async fn run(desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
/// let mut events = desktop.events_of("mousepad").await?;
/// while let Some(event) = events.recv().await {
///     println!("{:?}", event.kind);
/// }
/// # Ok(()) }
/// ```
#[derive(Debug)]
pub struct Events {
    receiver: mpsc::Receiver<Event>,
    _pump: AbortOnDrop,
}

impl Events {
    /// The next event, or `None` once the desktop's accessibility service has ended.
    pub async fn recv(&mut self) -> Option<Event> {
        self.receiver.recv().await
    }

    /// Like [`recv`](Self::recv), without an executor.
    pub fn blocking_recv(&mut self) -> Option<Event> {
        pollster::block_on(self.recv())
    }
}

impl Stream for Events {
    type Item = Event;

    fn poll_next(mut self: Pin<&mut Self>, context: &mut Context<'_>) -> Poll<Option<Event>> {
        self.receiver.poll_recv(context)
    }
}

impl Desktop {
    /// The events of every app that this handle may reach, from the moment that the call returns.
    pub fn events(&self) -> Call<'static, Events> {
        Call::new(self, |desktop, deadline| desktop.subscribe(None, deadline))
    }

    /// The events of one running app.
    ///
    /// # Errors
    /// Those of [`app`](Self::app).
    pub fn events_of(&self, app: impl Into<AppSelector>) -> Call<'static, Events> {
        let selector = app.into();
        Call::new(self, |desktop, deadline| async move {
            let pid = desktop.one_app(&selector, deadline).await?.process.pid;
            desktop.subscribe(Some(pid), deadline).await
        })
    }

    async fn subscribe(self, pid: Option<u32>, deadline: Deadline) -> Result<Events> {
        let watch = self.platform().accessibility.watch(pid);
        let notices = deadline.ask("the accessibility service", watch).await?;
        let source = notices.map(|notice| notice.event).boxed();
        let mut gate = Gate { desktop: self, verdicts: HashMap::default() };
        gate.learn(deadline).await;
        let (sender, receiver) = mpsc::channel(1);
        let pump = tokio::spawn(pump(source, gate, sender));
        Ok(Events { receiver, _pump: AbortOnDrop(pump.abort_handle()) })
    }
}

/// Applies the allow-list to events.
struct Gate {
    desktop: Desktop,
    verdicts: HashMap<u32, bool>,
}

impl Gate {
    fn is_open(&self) -> bool {
        self.desktop.limits.allow_lists.is_empty()
    }

    async fn learn(&mut self, deadline: Deadline) {
        if !self.is_open() {
            let allowed = self.desktop.allowed_apps(deadline).await.unwrap_or_default();
            self.verdicts.extend(allowed.iter().map(|app| (app.process.pid, true)));
        }
    }

    async fn admits(&mut self, event: Event) -> bool {
        if self.is_open() {
            return true;
        }
        // An app that was refused while it started may have said its name since.
        if matches!(event.kind, EventKind::AppsChanged | EventKind::WindowsChanged) {
            self.verdicts.retain(|pid, allowed| *allowed || Some(*pid) != event.pid);
        }
        let Some(pid) = event.pid else { return false };
        if !self.verdicts.contains_key(&pid) {
            self.learn(Deadline::after(PATIENCE_PER_APP)).await;
        }
        *self.verdicts.entry(pid).or_default()
    }
}

async fn pump(mut source: BoxStream<'static, Event>, mut gate: Gate, sender: mpsc::Sender<Event>) {
    let mut unread = VecDeque::new();
    loop {
        tokio::select! {
            biased;
            Ok(slot) = sender.reserve(), if !unread.is_empty() => {
                if let Some(event) = unread.pop_front() {
                    slot.send(event);
                }
            }
            event = source.next() => {
                let Some(event) = event else { break };
                if !unread.contains(&event) && gate.admits(event).await {
                    unread.push_back(event);
                }
                // A source that is always ready must not keep the thread to itself.
                tokio::task::yield_now().await;
            }
        }
    }
    for event in unread {
        let _ = sender.send(event).await;
    }
}
