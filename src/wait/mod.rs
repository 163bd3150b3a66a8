//! Waiting for the desktop to change, and the events that say when to look.

mod census;
mod element;
mod events;
mod glance;
mod search;
mod settle;
mod transition;
mod watcher;

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde::Serialize;

pub use element::Condition;
pub use events::{Event, EventKind, Events};
pub(crate) use search::{Match, Scene};
pub(crate) use settle::Settling;
pub use transition::{Baseline, Occurrence, Transition};
pub(crate) use watcher::{Look, Source};

use self::census::{Census, Listing};
use crate::app::UNANSWERED;
use crate::call::Deadline;
use crate::desktop::lock;
use crate::snapshot::{Options, Record};
use crate::tree::Key;
use crate::tree::text::fold;
use crate::{
    Call, Desktop, Error, ErrorCode, Notification, NotificationFilter, OpenSurface, Query, Result,
    States, Surface, Target, Window, WindowSelector,
};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// Where to wait, from [`Desktop::wait`]. One of its `for_` methods says for what.
///
/// Events wake a wait and a poll backs them up. The deadline is 30 seconds unless
/// [`Call::timeout`] sets another; past it the error is `TIMEOUT`, and its details say what was
/// last seen. An app that has not started yet is waited for.
///
/// ```no_run
/// # async fn run(desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
/// use agent_desktop::Role;
///
/// let dialog = desktop.wait().within("mousepad").for_window("Save As").await?;
/// desktop.wait().within(&dialog).for_element(Role::Button.named("Save")).await?.click().await?;
/// desktop.wait().within("mousepad").for_gone(Role::Button.named("Save")).await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is awaited until a `for_` method is"]
pub struct Wait {
    desktop: Desktop,
    scope: Option<WindowSelector>,
    title: Option<String>,
    whole_window: bool,
}

/// The end of a wait for something to go.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Gone {
    /// Whether it was absent from the start, as it also is when a name is misspelt.
    pub never_seen: bool,
}

impl Desktop {
    /// Starts to describe a wait.
    pub fn wait(&self) -> Wait {
        Wait { desktop: self.clone(), scope: None, title: None, whole_window: false }
    }
}

impl Wait {
    /// Looks only in this app's windows, or in this one window. Without it, elements and menus are
    /// looked for in the focused app, and windows and apps on the whole desktop.
    pub fn within(mut self, app: impl Into<WindowSelector>) -> Self {
        self.scope = Some(app.into());
        self
    }

    /// Looks only at windows whose title contains `part`, in any case.
    pub fn titled(mut self, part: impl AsRef<str>) -> Self {
        self.title = Some(fold(part.as_ref()));
        self
    }

    /// Makes the snapshot of an element that is found hold its whole window, for its ancestors and
    /// neighbours. Each look then reads all of it.
    pub fn whole_window(mut self) -> Self {
        self.whole_window = true;
        self
    }

    fn admits(&self, window: &Window) -> bool {
        self.scope.as_ref().and_then(|scope| scope.id).is_none_or(|id| window.has_id(id))
            && self.title.as_ref().is_none_or(|part| fold(&window.title).contains(part))
    }

    fn app_or_focused(&self) -> WindowSelector {
        self.scope.clone().unwrap_or(WindowSelector::FOCUSED)
    }

    fn source(&self) -> Source {
        self.scope.as_ref().map_or(Source::Desktop, |scope| Source::App(scope.app.clone()))
    }

    fn call<T: Send + 'static, F>(
        self,
        job: impl FnOnce(Self, Deadline) -> F + Send + 'static,
    ) -> Call<'static, T>
    where
        F: Future<Output = Result<T>> + Send + 'static,
    {
        let desktop = self.desktop.clone();
        Call::new(&desktop, |_, deadline| job(self, deadline)).timeout(DEFAULT_TIMEOUT)
    }

    /// Waits for a window whose title contains `title`. One that is open already counts.
    pub fn for_window(self, title: impl AsRef<str>) -> Call<'static, Window> {
        let what = format!("a window titled {:?}", title.as_ref());
        self.titled(title).call(|wait, deadline| async move {
            let census = Census::new(&wait, Listing::Windows);
            let look = || async {
                let open = census.take(deadline).await?.items;
                let titles: Vec<_> = open.iter().map(|item| item.window.title.clone()).collect();
                let found = open.into_iter().find(|item| wait.admits(&item.window));
                Ok(Look::of(found.map(|item| item.window), titles))
            };
            wait.desktop.wait_for("window", &what, wait.source(), deadline, look).await
        })
    }

    /// Waits for an element whose name, value or description contains `text`.
    pub fn for_text(self, text: impl Into<String>) -> Call<'static, Target> {
        self.for_element(Query::any().text_contains(text))
    }

    /// Waits for an element that matches and is not hidden. Of several, it prefers one that is on
    /// screen; a [`Locator`](crate::Locator) refuses several instead. The target's snapshot starts
    /// at that element, unless the [whole window](Self::whole_window) is asked for.
    pub fn for_element(self, query: impl Into<Query>) -> Call<'static, Target> {
        let query = query.into();
        self.call(|wait, deadline| async move { wait.element(&query, deadline).await })
    }

    async fn element(&self, query: &Query, deadline: Deadline) -> Result<Target> {
        let (desktop, shown) = (&self.desktop, &query.clone().not_state(States::HIDDEN));
        let last = &Mutex::new(Arc::new(Scene::default()));
        let look = || async {
            let read = self.scene(shown, deadline).await;
            *lock(last) = Arc::default();
            let mut scene = read?;
            let best = scene.matches(shown).into_iter().min_by_key(|(_, node)| !node.is_visible());
            Ok(match best.map(|(at, node)| (at, node.index)) {
                Some((at, index)) if self.whole_window => {
                    Look::Met((scene.records.swap_remove(at), index))
                }
                Some((at, index)) => Look::Met((scene.records[at].part(index)?, 0)),
                None => {
                    *lock(last) = scene.into();
                    Look::not_yet(serde_json::json!({ "count": 0 }))
                }
            })
        };
        let glance = |changed: Vec<Key>| async move {
            let last = Some(lock(last).clone()).filter(|_| !self.whole_window)?;
            Some((desktop.glance(&last, &changed, shown, deadline).await?, 0))
        };
        let (what, source) = (query.to_string(), self.source());
        let found = desktop.wait_glancing("text", &what, source, deadline, look, glance);
        let (record, index): (Record, _) = found.await?;
        Ok(Target { desktop: desktop.clone(), record: desktop.store().keep(record), index })
    }

    /// Waits until exactly `count` elements match and are not hidden. A control and its label
    /// count once.
    pub fn for_count(self, query: impl Into<Query>, count: usize) -> Call<'static, Vec<Target>> {
        let query = query.into();
        self.call(move |wait, deadline| async move {
            let shown = query.clone().not_state(States::HIDDEN);
            let look = || async {
                let scene = wait.scene(&shown, deadline).await?;
                Ok(match scene.count(&shown)? {
                    found if found != count => Look::not_yet(serde_json::json!({ "count": found })),
                    _ => Look::Met(scene.keep(&wait.desktop, |scene| scene.matches(&shown))),
                })
            };
            let what = format!("{count} of {query}");
            wait.desktop.wait_for("text", &what, wait.source(), deadline, look).await
        })
    }

    async fn scene(&self, query: &Query, deadline: Deadline) -> Result<Scene> {
        let scope = self.app_or_focused();
        self.desktop
            .scene(
                &scope.app,
                |window| self.admits(window),
                Options::default().for_query(query),
                deadline,
            )
            .await
    }

    /// Waits until nothing that is shown matches. The end of the window or the app counts.
    pub fn for_gone(self, query: impl Into<Query>) -> Call<'static, Gone> {
        let query = query.into();
        self.call(|wait, deadline| async move {
            let shown = query.clone().not_state(States::HIDDEN);
            let count = || async { wait.scene(&shown, deadline).await?.count(&shown) };
            wait.until_none("gone", &format!("{query} to go"), deadline, count).await
        })
    }

    async fn until_none<F: Future<Output = Result<usize>>>(
        &self,
        predicate: &str,
        what: &str,
        deadline: Deadline,
        count: impl Fn() -> F,
    ) -> Result<Gone> {
        let was_seen = AtomicBool::new(false);
        let look = || async {
            match or_absent(count().await)? {
                0 => Ok(Look::Met(Gone { never_seen: !was_seen.load(Relaxed) })),
                count => {
                    was_seen.store(true, Relaxed);
                    Ok(Look::not_yet(serde_json::json!({ "count": count })))
                }
            }
        };
        self.desktop.wait_for(predicate, what, self.source(), deadline, look).await
    }

    async fn menus(&self, deadline: Deadline) -> Result<Vec<OpenSurface>> {
        let open = self.desktop.open_surfaces(&self.app_or_focused().app, deadline).await?;
        Ok(open.into_iter().map(|(it, _)| it).filter(|it| it.kind == Surface::Menu).collect())
    }

    /// Waits until the app has a menu open.
    pub fn for_menu(self) -> Call<'static, OpenSurface> {
        self.call(|wait, deadline| async move {
            let look = || async { Ok(Look::of(wait.menus(deadline).await?.pop(), ())) };
            wait.desktop.wait_for("menu", "a menu to open", wait.source(), deadline, look).await
        })
    }

    /// Waits until the app has no menu open.
    pub fn for_menu_closed(self) -> Call<'static, Gone> {
        self.call(|wait, deadline| async move {
            let count = || async { Ok(wait.menus(deadline).await?.len()) };
            wait.until_none("menu_closed", "the menu to close", deadline, count).await
        })
    }

    /// Waits for a notification that `filter` selects and that is not showing yet. To wait for one
    /// that an action causes, take a [`notification_baseline`](Self::notification_baseline) first.
    pub fn for_notification(self, filter: NotificationFilter) -> Call<'static, Notification> {
        self.call(|wait, deadline| async move {
            NotificationBaseline::take(wait.desktop, filter, deadline).await?.next(deadline).await
        })
    }

    /// Notes which notifications are showing, so that a later wait misses none.
    pub fn notification_baseline(
        self,
        filter: NotificationFilter,
    ) -> Call<'static, NotificationBaseline> {
        self.call(|wait, deadline| NotificationBaseline::take(wait.desktop, filter, deadline))
    }
}

/// The notifications that were showing at one moment, from [`Wait::notification_baseline`].
#[derive(Debug)]
pub struct NotificationBaseline {
    desktop: Desktop,
    filter: NotificationFilter,
    known: Vec<Notification>,
}

impl NotificationBaseline {
    async fn take(desktop: Desktop, filter: NotificationFilter, by: Deadline) -> Result<Self> {
        let known = desktop.readable_notifications(&filter, by).await?;
        Ok(Self { desktop, filter, known })
    }

    /// Waits for a notification that has come since.
    pub fn wait(self) -> Call<'static, Notification> {
        let desktop = self.desktop.clone();
        Call::new(&desktop, |_, deadline| self.next(deadline)).timeout(DEFAULT_TIMEOUT)
    }

    async fn next(self, deadline: Deadline) -> Result<Notification> {
        let look = || async {
            let showing = self.desktop.readable_notifications(&self.filter, deadline).await?;
            let is_new = |it: &Notification| !self.known.iter().any(|known| known.is_same(it));
            let count = serde_json::json!({ "count": showing.len() });
            Ok(Look::of(showing.into_iter().find(is_new), count))
        };
        self.desktop.wait_for("notification", "a notification", Source::Poll, deadline, look).await
    }
}

/// Nothing, in place of the error for an app or window that is not there. An app that may be the
/// one that is frozen does not pass for that.
pub(crate) fn or_absent<T: Default>(found: Result<T>) -> Result<T> {
    let is_absence = |error: &Error| {
        matches!(error.code(), ErrorCode::AppNotFound | ErrorCode::WindowNotFound)
            && !error.details().contains_key(UNANSWERED)
    };
    found.or_else(|error| if is_absence(&error) { Ok(T::default()) } else { Err(error) })
}
