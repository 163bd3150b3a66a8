//! `wait`, and the `--wait-for` that follows another command.

use std::thread::sleep;
use std::time::{Duration, Instant};

use agent_desktop::{
    Action, Condition, Error, ErrorCode, NotificationBaseline, Occurrence, Query, RefId, Result,
    Snapshot, Target, Transition, WindowSelector,
};

use super::{Run, reading, shapes, shell};
use crate::Command;
use crate::command::{Predicate, Scope, Verb, Wait};
use crate::envelope::{Data, Json, invalid};
use crate::globals::Selector;

const USUAL_PATIENCE: u64 = 30_000;

/// The one thing that a `wait` is for.
pub(super) enum Mode<'a> {
    Sleep(u64),
    Element(RefId, Condition),
    Window(&'a str),
    Text(&'a str),
    Menu,
    MenuClosed,
    Notification,
    Event(Transition),
}

/// What there was before a change that is waited for.
pub(super) enum Baseline {
    Event(Box<agent_desktop::Baseline>),
    Notification(Box<NotificationBaseline>),
}

impl Wait {
    pub(super) fn mode(&self) -> Result<Mode<'_>> {
        let element =
            self.element.as_deref().map(|id| self.condition().map(|it| Mode::Element(*id, it)));
        let modes = [
            self.ms.map(Mode::Sleep),
            element.transpose()?,
            self.window.as_deref().filter(|_| self.event.is_none()).map(Mode::Window),
            self.text.as_deref().filter(|_| !self.notification).map(Mode::Text),
            self.menu.then_some(Mode::Menu),
            self.menu_closed.then_some(Mode::MenuClosed),
            self.notification.then_some(Mode::Notification),
            self.event.as_deref().copied().map(Mode::Event),
        ];
        let mut modes = modes.into_iter().flatten();
        let (Some(mode), None) = (modes.next(), modes.next()) else {
            return Err(invalid(
                "wait takes exactly one thing to wait for",
                "Give one of MS, --element, --window, --text, --menu, --menu-closed, \
                 --notification and --event.",
            ));
        };
        let predicate_is = |predicate| self.predicate == Some(predicate);
        let companions = [
            (self.predicate.is_some(), self.element.is_some(), "--predicate goes with --element"),
            (
                self.value.is_some(),
                predicate_is(Predicate::Value),
                "--value goes with --predicate value",
            ),
            (
                self.action.is_some(),
                predicate_is(Predicate::Actionable),
                "--action goes with --predicate actionable",
            ),
            (self.count.is_some(), matches!(mode, Mode::Text(_)), "--count goes with --text"),
        ];
        match companions.into_iter().find(|(is_given, fits, _)| *is_given && !fits) {
            Some((.., message)) => Err(invalid(message, "See agent-desktop wait --help.")),
            None => Ok(mode),
        }
    }

    fn condition(&self) -> Result<Condition> {
        Ok(match self.predicate.unwrap_or(Predicate::Exists) {
            Predicate::Exists => Condition::Exists,
            Predicate::Enabled => Condition::Enabled,
            Predicate::Visible => Condition::Visible,
            Predicate::Value => Condition::Value(
                self.value
                    .clone()
                    .ok_or_else(|| invalid("--predicate value names no value", "Add --value."))?,
            ),
            // Any text would do. A digit suits a field of numbers too.
            Predicate::Actionable => {
                Condition::Actionable(match self.action.unwrap_or(Verb::Click) {
                    Verb::Click => Action::Click,
                    Verb::Type => Action::Type("0".into()),
                    Verb::SetValue => Action::SetValue("0".into()),
                    Verb::Clear => Action::Clear,
                })
            }
        })
    }
}

impl Run<'_> {
    fn watch(&self, scope: Option<WindowSelector>) -> Result<agent_desktop::Wait> {
        Ok(scope.into_iter().fold(self.desktop()?.wait(), agent_desktop::Wait::within))
    }

    fn watch_for(&self, args: &Wait) -> Result<agent_desktop::Wait> {
        self.watch(Scope { app: args.app.clone(), window_id: args.window_id.clone() }.named())
    }

    fn watch_events(&self, args: &Wait) -> Result<agent_desktop::Wait> {
        Ok(args.window.iter().fold(self.watch_for(args)?, agent_desktop::Wait::titled))
    }

    /// Notes what there is now, if `args` waits for a change.
    pub(super) fn baseline(&self, args: &Wait) -> Result<Option<Baseline>> {
        let timeout = self.timeout(None);
        Ok(match args.mode()? {
            Mode::Event(kind) => {
                let watch = self.watch_events(args)?;
                Some(Baseline::Event(watch.baseline(kind).timeout(timeout).blocking()?.into()))
            }
            Mode::Notification => {
                let filter = shell::filter(args.app.as_ref(), args.text.as_ref());
                let baseline = self.watch(None)?.notification_baseline(filter).timeout(timeout);
                Some(Baseline::Notification(baseline.blocking()?.into()))
            }
            _ => None,
        })
    }

    pub(super) fn wait(&self, args: &Wait) -> Result<Data> {
        let (started, timeout) =
            (Instant::now(), self.within(args.timeout.unwrap_or(USUAL_PATIENCE)));
        let found = Data::object().with("found", true);
        let data = match (args.mode()?, self.terms.baseline.take()) {
            (_, Some(Baseline::Event(before))) => {
                occurrence(found, before.wait().timeout(timeout).blocking()?)
            }
            (_, Some(Baseline::Notification(before))) => {
                notified(before.wait().timeout(timeout).blocking()?)
            }
            (Mode::Event(kind), None) => {
                let watch = self.watch_events(args)?;
                occurrence(found, watch.for_transition(kind).timeout(timeout).blocking()?)
            }
            (Mode::Notification, None) => {
                let filter = shell::filter(args.app.as_ref(), args.text.as_ref());
                notified(self.watch(None)?.for_notification(filter).timeout(timeout).blocking()?)
            }
            (Mode::Sleep(ms), None) => return self.sleep(ms),
            (Mode::Element(id, condition), None) => {
                let data = found.with("ref", id).with("predicate", condition.name());
                let now = self.resolve(id)?.wait_until(condition).timeout(timeout).blocking()?;
                data.with("observed", shapes::post_state(&now))
            }
            (Mode::Window(title), None) => {
                let window = self.watch_for(args)?.for_window(title).timeout(timeout).blocking()?;
                found.with("window", shapes::window(&window))
            }
            (Mode::Text(text), None) => self.wait_for_text(found, args, text, timeout)?,
            (Mode::Menu, None) => {
                let menu = self.watch_for(args)?.for_menu().timeout(timeout).blocking()?;
                found.with("surface", shapes::surface(&menu))
            }
            (Mode::MenuClosed, None) => {
                let gone = self.watch_for(args)?.for_menu_closed().timeout(timeout).blocking()?;
                with_never_seen(found, gone.never_seen)
            }
        };
        Ok(data.with("elapsed_ms", started.elapsed().as_millis()))
    }

    fn sleep(&self, ms: u64) -> Result<Data> {
        let allowed = self.within(ms);
        sleep(allowed);
        if allowed < Duration::from_millis(ms) {
            return Err(Error::new(
                ErrorCode::Timeout,
                format!("the batch ended before {ms} ms had passed"),
            )
            .with_detail("kind", "deadline")
            .with_suggestion("Allow the batch more time (--timeout-ms)."));
        }
        Ok(Data::object().with("waited_ms", ms))
    }

    fn wait_for_text(
        &self,
        found: Data,
        args: &Wait,
        text: &str,
        timeout: Duration,
    ) -> Result<Data> {
        let watch = self.watch_for(args)?;
        let first = match args.count {
            Some(count) => {
                let all = watch.for_count(Query::any().text_contains(text), count);
                all.timeout(timeout).blocking()?.into_iter().next()
            }
            None => Some(watch.for_text(text).timeout(timeout).blocking()?),
        };
        let snapshot = first.as_ref().map(|target| self.save_with(target)).transpose()?;
        let node = first.as_ref().map(Target::node);
        Ok(found
            .with("text", text)
            .with("ref", node.and_then(|node| node.ref_id()))
            .with("role", node.map(|node| node.role))
            .with("snapshot_id", snapshot.map(|snapshot| snapshot.id()))
            .with_some("count", args.count))
    }

    /// Saves the snapshot in which a wait found `target`.
    fn save_with(&self, target: &Target) -> Result<Snapshot<'static>> {
        let snapshot = self.desktop()?.recall(target.id().snapshot())?;
        self.save(&snapshot)?;
        Ok(snapshot)
    }

    /// The selector of `--wait-for` or `--wait-for-gone`, as it was given and as a query.
    pub(super) fn awaited(&self) -> Result<Option<(&str, Query)>> {
        let given = match (&self.globals.wait_for, &self.globals.wait_for_gone) {
            (Some(_), Some(_)) => {
                let message = "--wait-for and --wait-for-gone exclude each other";
                return Err(invalid(message, "Give one of them."));
            }
            (shown, gone) => shown.as_deref().or(gone.as_deref()),
        };
        given.map(|text| Ok((text, text.parse::<Selector>()?.0))).transpose()
    }

    pub(super) fn dispatch_and_wait(&self, command: &Command) -> Result<Data> {
        let Some((selector, query)) = self.awaited()? else { return self.dispatch(command) };
        let (report, scope) = match command {
            Command::Snapshot(args) => (None, args.scope.named()),
            _ => (Some(self.dispatch(command)?), self.acted_in.get().map(WindowSelector::from)),
        };
        let started = Instant::now();
        let timeout = self.within(self.globals.wait_timeout.unwrap_or(USUAL_PATIENCE));
        let wait = || {
            let watch = self.watch(scope)?;
            if self.globals.wait_for.is_none() {
                let gone = watch.for_gone(query).timeout(timeout).blocking()?;
                let data = Data::object().with("gone", true).with("target_absent", true);
                return Ok(with_never_seen(data, gone.never_seen));
            }
            let shows_its_tree = !matches!(command, Command::Snapshot(_));
            let watch = if shows_its_tree { watch.whole_window() } else { watch };
            let target = watch.for_element(query).timeout(timeout).blocking()?;
            match command {
                Command::Snapshot(args) if args.surface.is_some() => self.dispatch(command),
                Command::Snapshot(args) => self.snapshot(args, target.window().into()),
                _ => {
                    let snapshot = self.save_with(&target)?;
                    Ok(reading::heading(&snapshot)
                        .with("tree", shapes::tree(snapshot.tree(), false)))
                }
            }
        };
        let data = wait().map_err(|error: Error| match &report {
            Some(report) => error.with_detail("after_action", report.to_value()),
            None => error,
        })?;
        let data = data.with("elapsed_ms", started.elapsed().as_millis());
        Ok(data.with("matched_selector", selector).with_some("after_action", report))
    }
}

fn with_never_seen(data: Data, never_seen: bool) -> Data {
    data.with_some("never_seen", never_seen.then_some(true))
}

fn notified(notification: agent_desktop::Notification) -> Data {
    let data = Data::object().with("condition", "notification").with("matched", true);
    data.with("notification", notification)
}

fn occurrence(found: Data, occurrence: Occurrence) -> Data {
    let Occurrence { kind, app, window, surface, never_seen, .. } = occurrence;
    let kind = match kind {
        Transition::FocusChanged => "focus_changed_window".into_data(),
        kind => kind.into_data(),
    };
    let event = Data::object()
        .with("kind", kind)
        .with_some("window_id", window.as_ref().map(|window| window.id))
        .with_some("title", window.map(|window| window.title))
        .with_some("app", app.as_ref().map(|app| &app.name))
        .with_some("pid", app.as_ref().map(|app| app.process.pid))
        .with_some("surface", surface.map(|surface| surface.kind));
    with_never_seen(found.with("event", event), never_seen)
}
