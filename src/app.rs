//! Running apps, and finding the one that a name means.

use std::fmt;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::FuturesUnordered;
use serde::{Deserialize, Serialize};

use crate::call::Deadline;
use crate::tree::text::{fold, nearest};
use crate::{Call, Desktop, Error, ErrorCode, Result};

/// How long a list waits for one app, so that a frozen one does not hold up the rest.
pub(crate) const PATIENCE_PER_APP: Duration = Duration::from_millis(1000);

/// The detail of an `APP_NOT_FOUND` that lists the apps that could not be asked for their names.
pub(crate) const UNANSWERED: &str = "unanswered";

/// One run of a program. A pid alone may come back as another's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Process {
    /// The process id.
    pub pid: u32,
    /// When it started, in seconds since 1970.
    pub started: u64,
}

/// A running app.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct App {
    /// The name of its program.
    pub name: String,
    /// Its other known names, each of which also selects it.
    pub aliases: Vec<String>,
    /// Its process.
    pub process: Process,
    /// Its bundle id, on macOS.
    pub bundle_id: Option<String>,
}

impl App {
    /// The first of `names` is the main one.
    pub(crate) fn new(process: Process, names: impl IntoIterator<Item = String>) -> Self {
        let mut names = names.into_iter();
        let name = names.next().unwrap_or_default();
        let mut app = Self { name, process, ..Self::default() };
        app.add_names(names);
        app
    }

    fn add_names(&mut self, names: impl IntoIterator<Item = String>) {
        for name in names {
            if !name.trim().is_empty() && !self.answers_to(&fold(&name)) {
                self.aliases.push(name);
            }
        }
    }

    fn names(&self) -> impl Iterator<Item = &String> {
        [&self.name].into_iter().chain(&self.aliases).chain(&self.bundle_id)
    }

    pub(crate) fn answers_to(&self, folded_name: &str) -> bool {
        self.names().any(|name| fold(name) == folded_name)
    }
}

impl fmt::Display for App {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} (pid {})", self.name, self.process.pid)
    }
}

/// Which app is meant. Names, pids and [`App`]s convert into it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum AppSelector {
    /// Its program's name; failing that its accessible name; failing that its desktop name. Case
    /// does not matter. Text that is all digits converts to [`Pid`](Self::Pid).
    Name(String),
    /// Its process id.
    Pid(u32),
    /// Whichever has the keyboard focus.
    Focused,
}

impl AppSelector {
    /// Whether this names `app`, going by the names known so far.
    pub(crate) fn selects(&self, app: &App) -> bool {
        match self {
            Self::Name(name) => app.answers_to(&fold(name)),
            Self::Pid(pid) => app.process.pid == *pid,
            Self::Focused => false,
        }
    }
}

impl From<&str> for AppSelector {
    fn from(name: &str) -> Self {
        name.trim().parse().map_or_else(|_| Self::Name(name.trim().to_owned()), Self::Pid)
    }
}

impl From<String> for AppSelector {
    fn from(name: String) -> Self {
        name.as_str().into()
    }
}

impl From<&String> for AppSelector {
    fn from(name: &String) -> Self {
        name.as_str().into()
    }
}

impl From<u32> for AppSelector {
    fn from(pid: u32) -> Self {
        Self::Pid(pid)
    }
}

impl From<&App> for AppSelector {
    fn from(app: &App) -> Self {
        Self::Pid(app.process.pid)
    }
}

impl fmt::Display for AppSelector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "{name:?}"),
            Self::Pid(pid) => write!(f, "pid {pid}"),
            Self::Focused => f.write_str("the focused app"),
        }
    }
}

impl Desktop {
    /// The running apps that this handle may reach, each with all its names. An app that does not
    /// answer is listed by its program's name.
    pub fn apps(&self) -> Call<'static, Vec<App>> {
        Call::new(self, |desktop, deadline| async move {
            let apps = desktop.allowed_apps(deadline).await?;
            Ok(join_all(apps.into_iter().map(|app| desktop.with_every_name(app, deadline))).await)
        })
    }

    /// The one running app that `app` means.
    ///
    /// # Errors
    /// `APP_NOT_FOUND`, `AMBIGUOUS_TARGET` with the pids, or `POLICY_DENIED`.
    pub fn app(&self, app: impl Into<AppSelector>) -> Call<'static, App> {
        let selector = app.into();
        Call::new(
            self,
            |desktop, deadline| async move { desktop.one_app(&selector, deadline).await },
        )
    }

    pub(crate) async fn allowed_apps(&self, deadline: Deadline) -> Result<Vec<App>> {
        Ok(self.keep_allowed(self.platform().apps.list().await?, deadline).await)
    }

    async fn keep_allowed(&self, apps: Vec<App>, deadline: Deadline) -> Vec<App> {
        join_all(apps.iter().map(|app| self.admitted(app, deadline)))
            .await
            .into_iter()
            .flatten()
            .collect()
    }

    /// The app with its own name added, and whether it answered in time.
    async fn with_own_name(&self, mut app: App, deadline: Deadline) -> (App, bool) {
        let asked = tokio::time::timeout(PATIENCE_PER_APP, self.platform().apps.own_name(&app));
        let Some(Ok(name)) = deadline.bound(asked).await else { return (app, false) };
        app.add_names(name.ok().flatten());
        (app, true)
    }

    async fn with_display_names(&self, mut app: App) -> App {
        let names = self.platform().apps.display_names(&app).await;
        app.add_names(names);
        app
    }

    pub(crate) async fn with_every_name(&self, app: App, deadline: Deadline) -> App {
        self.with_display_names(self.with_own_name(app, deadline).await.0).await
    }

    pub(crate) async fn one_app(&self, selector: &AppSelector, deadline: Deadline) -> Result<App> {
        let mut apps = self.find_apps(selector, deadline).await?;
        if apps.len() > 1 {
            let message = format!("{} running apps answer to {selector}", apps.len());
            return Err(Error::new(ErrorCode::AmbiguousTarget, message)
                .with_candidates(apps.iter().map(App::to_string))
                .with_suggestion("Name the one that you mean by its pid."));
        }
        Ok(apps.remove(0))
    }

    /// The allowed apps that `selector` means: at least one, or an error that says why not.
    pub(crate) async fn find_apps(
        &self,
        selector: &AppSelector,
        deadline: Deadline,
    ) -> Result<Vec<App>> {
        let selector = &self.settle_focus(selector).await?;
        let apps = &self.platform().apps;
        let only =
            if let AppSelector::Pid(pid) = selector { apps.quickly(*pid).await } else { None };
        let running = match only {
            Some(app) => vec![app],
            None => apps.list().await?,
        };
        let (found, silent) = self.match_apps(selector, running.clone(), deadline).await;
        if let Some(first) = found.first() {
            let refusal = crate::policy::outside_allow_list(&format!("{first} is"));
            let allowed = self.keep_allowed(found, deadline).await;
            return if allowed.is_empty() { Err(refusal) } else { Ok(allowed) };
        }
        let known = self.keep_allowed(running, deadline).await;
        let wanted = if let AppSelector::Name(name) = selector { name.as_str() } else { "" };
        let mut shown = nearest(wanted, &known, |app| &app.name);
        if shown.is_empty() {
            shown.extend(&known);
        }
        let silent = known.iter().filter(|app| silent.contains(&app.process));
        let silent: Vec<_> = silent.map(App::to_string).collect();
        let mut message = format!("no running app answers to {selector}");
        if !silent.is_empty() {
            message +=
                &format!(", unless it is {}, which gave no name in time", silent.join(" or "));
        }
        let error = Error::new(ErrorCode::AppNotFound, message)
            .with_candidates(shown.into_iter().map(App::to_string))
            .with_suggestion("Start the app, or take its name from the list of apps (list-apps).");
        Err(if silent.is_empty() { error } else { error.with_detail(UNANSWERED, silent) })
    }

    /// Replaces [`AppSelector::Focused`] by that app's pid.
    async fn settle_focus(&self, selector: &AppSelector) -> Result<AppSelector> {
        if *selector != AppSelector::Focused {
            return Ok(selector.clone());
        }
        let active = self.platform().windows.active().await?;
        active.and_then(|window| window.pid).map(AppSelector::Pid).ok_or_else(|| {
            Error::new(ErrorCode::WindowNotFound, "no window is known to have the focus")
                .with_suggestion("Name the app or the window.")
        })
    }

    /// Tries each kind of name in turn, the cheapest first. Also gives the apps that gave no name.
    async fn match_apps(
        &self,
        selector: &AppSelector,
        apps: Vec<App>,
        deadline: Deadline,
    ) -> (Vec<App>, Vec<Process>) {
        let selected = |apps: &[App]| -> Vec<App> {
            apps.iter().filter(|app| selector.selects(app)).cloned().collect()
        };
        let by_program = selected(&apps);
        if !by_program.is_empty() || !matches!(selector, AppSelector::Name(_)) {
            return (by_program, Vec::new());
        }
        let mut unanswered = apps.clone();
        let mut asking: FuturesUnordered<_> =
            apps.iter().map(|app| self.with_own_name(app.clone(), deadline)).collect();
        let (mut found, mut silent) = (Vec::new(), Vec::new());
        while let Some((app, answered)) = asking.next().await {
            silent.extend((!answered).then_some(app.process));
            unanswered.retain(|other| other.process != app.process);
            found.extend(selector.selects(&app).then_some(app));
            // Only another run of the same program is likely to share the name, so nothing else
            // is waited for: it may be frozen.
            let may_share = |other: &App| found.iter().any(|app| app.name == other.name);
            if !found.is_empty() && !unanswered.iter().any(may_share) {
                found.sort_by_key(|app| app.process.pid);
                return (found, silent);
            }
        }
        let named = join_all(apps.iter().map(|app| self.with_display_names(app.clone()))).await;
        (selected(&named), silent)
    }
}
