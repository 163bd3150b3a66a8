//! Starting an app, and finding the process and window that come of it.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::time::Duration;

use futures_util::future::join_all;

use super::awaitable;
use super::family::family;
use crate::app::PATIENCE_PER_APP;
use crate::call::Deadline;
use crate::platform::{LaunchRequest, Spawned};
use crate::tree::text::fold;
use crate::{App, AppSelector, Call, Delivery, Desktop, Error, ErrorCode, Policy, Result, Window};

/// How long a started app has to open a window before it is taken to have none.
const WINDOW_TIME: Duration = Duration::from_secs(15);
/// How long a window has to get its tree, and a process to take over from one that has exited.
const HAND_OVER_TIME: Duration = Duration::from_secs(3);
/// How long after it opens a window may still be given the focus.
const FOCUS_TIME: Duration = Duration::from_millis(300);

/// A running app, from [`Desktop::launch`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Launched {
    /// The app, which may not be the process that was started.
    pub app: App,
    /// The window that it opened or, if it opened none, one that it has.
    pub window: Option<Window>,
    /// Whether it was running already.
    pub attached: bool,
}

impl Desktop {
    /// Starts an app with its accessibility turned on, and waits up to 30 seconds for its window.
    /// `app` is a program, a path, or the name or id of a desktop entry, bundle or shortcut.
    ///
    /// If the app is running and there are no arguments, variables or directory to pass on, nothing
    /// is started. The app outlives this process, and the focus goes back to the window that had it.
    ///
    /// ```no_run
    /// # async fn run(mut desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
    /// let editor = desktop.launch("mousepad").arg("notes.txt").cwd("/tmp").await?;
    /// println!("{}", desktop.snapshot(&editor.app).await?);
    /// desktop.close_app(&editor.app).await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// `APP_NOT_FOUND`, `ACTION_FAILED` if it exits without showing anything, `AMBIGUOUS_TARGET` if
    /// several are running, or `POLICY_DENIED`.
    pub fn launch(&self, app: impl Into<String>) -> Launch {
        Launch {
            desktop: self.clone(),
            request: LaunchRequest { app: app.into().trim().to_owned(), ..Default::default() },
            is_unicode: true,
            attach: true,
            activate: false,
            timeout: Duration::from_secs(30),
        }
    }

    /// The app's windows, or `None` if it is too busy to tell.
    async fn glimpse(&self, app: &App, deadline: Deadline) -> Option<Vec<Window>> {
        let windows = tokio::time::timeout(PATIENCE_PER_APP, self.windows_in(app, deadline)).await;
        Some(windows.ok()?.ok()?.into_iter().filter(Window::is_ordinary).collect())
    }
}

/// A pending [`Desktop::launch`].
#[must_use = "nothing is started until this is awaited"]
pub struct Launch {
    desktop: Desktop,
    request: LaunchRequest,
    /// Whether every argument is text, so that `request` holds it unchanged.
    is_unicode: bool,
    attach: bool,
    activate: bool,
    timeout: Duration,
}

impl Launch {
    /// Adds an argument, such as a text or a path. No shell reads it. One that is not Unicode is
    /// `INVALID_ARGS`.
    pub fn arg(self, argument: impl AsRef<OsStr>) -> Self {
        self.args([argument])
    }

    /// Adds arguments.
    pub fn args(mut self, arguments: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Self {
        for argument in arguments {
            self.is_unicode &= argument.as_ref().to_str().is_some();
            self.request.args.push(argument.as_ref().to_string_lossy().into_owned());
        }
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.request.env.push((name.into(), value.into()));
        self
    }

    /// Sets the working directory.
    pub fn cwd(mut self, directory: impl Into<PathBuf>) -> Self {
        self.request.cwd = Some(directory.into());
        self
    }

    /// Insists on a new process. If that only hands over to a running one, the launch fails.
    pub fn no_attach(mut self) -> Self {
        self.attach = false;
        self
    }

    /// Insists on a window, and gives it the focus. It needs [`Policy::Headed`].
    pub fn activate(mut self) -> Self {
        self.activate = true;
        self
    }

    fn call(self) -> Call<'static, Launched> {
        self.job(|launch, _, deadline| async move { launch.run(deadline).await })
    }

    /// What the app will be called, as far as the request shows.
    fn name(&self) -> String {
        let file = Path::new(&self.request.app).file_name().unwrap_or_default().to_string_lossy();
        let bare = [".exe", ".app", ".desktop"].iter().find_map(|end| file.strip_suffix(end));
        bare.unwrap_or(&file).to_owned()
    }

    fn check(&self) -> Result<()> {
        let LaunchRequest { app, args, env, cwd } = &self.request;
        let texts = env.iter().flat_map(|(name, value)| [name, value]).chain(args).chain([app]);
        let fault = if app.is_empty() {
            Some("no app is named".to_owned())
        } else if !self.is_unicode {
            Some("an argument is not Unicode".to_owned())
        } else if texts.into_iter().any(|text| text.contains('\0')) {
            Some("an argument or variable has a NUL character".to_owned())
        } else if let Some((name, _)) = env.iter().find(|(it, _)| it.is_empty() || it.contains('='))
        {
            Some(format!("{name:?} is not the name of a variable"))
        } else {
            cwd.as_ref().filter(|it| !it.is_dir()).map(|it| format!("{it:?} is not a directory"))
        };
        fault.map_or(Ok(()), |fault| Err(Error::invalid(fault)))?;
        self.desktop.require(Policy::Headless, "launch")?;
        if self.activate {
            self.desktop.require(Policy::Headed, "activating an app")?;
        }
        let named = App::new(Default::default(), [self.name(), app.clone()]);
        let lists_it = |list: &Vec<AppSelector>| list.iter().any(|allowed| allowed.selects(&named));
        match self.desktop.limits.allow_lists.iter().all(lists_it) {
            true => Ok(()),
            false => Err(crate::policy::outside_allow_list(&format!("{app:?} is"))),
        }
    }

    async fn run(&self, deadline: Deadline) -> Result<Launched> {
        self.check()?;
        let (desktop, request) = (&self.desktop, &self.request);
        let passes_nothing =
            request.args.is_empty() && request.env.is_empty() && request.cwd.is_none();
        if self.attach && passes_nothing {
            match desktop.one_app(&AppSelector::Name(self.name()), deadline).await {
                Ok(app) => {
                    let window = front(desktop.windows_in(&app, deadline).await?);
                    // Starting it again is how an app with no window is asked for one.
                    if window.is_some() || !self.activate {
                        return self
                            .finish(Launched { app, window, attached: true }, deadline)
                            .await;
                    }
                }
                Err(error) if error.code() == ErrorCode::AppNotFound => {}
                Err(error) => return Err(error),
            }
        }

        let focus = desktop.platform().windows.active().await?;
        let apps = desktop.platform().apps.list().await?;
        let windows = join_all(apps.iter().map(|app| desktop.glimpse(app, deadline))).await;
        let before: Vec<_> = apps.into_iter().zip(windows).collect();
        let spawned = desktop.platform().apps.spawn(request).await?;
        let started = async {
            let launched = self.follow(&spawned, &before, deadline).await?;
            let pid = launched.app.process.pid;
            if !self.activate && focus.is_some() && launched.window.is_some() {
                let patience = deadline.within(FOCUS_TIME);
                while desktop.platform().windows.active().await? == focus && patience.pause().await
                {
                }
                desktop.return_focus(focus.as_ref(), pid).await;
            }
            if launched.attached && !self.attach {
                let message = format!("the new process handed over to {}", launched.app);
                return Err(Error::new(ErrorCode::ActionFailed, message).with_suggestion(
                    "Close that one first, or pass the app's own option for a new instance.",
                ));
            }
            self.finish(launched, deadline).await
        };
        started.await.map_err(|error: Error| error.with_delivery(Delivery::DeliveredUnverified))
    }

    async fn finish(&self, mut launched: Launched, deadline: Deadline) -> Result<Launched> {
        let desktop = &self.desktop;
        match &mut launched.window {
            Some(window) if self.activate => *window = desktop.focus_window(&*window).await?.target,
            Some(window) => {
                let active = desktop.platform().windows.active().await?;
                window.focused = active.map_or(window.focused, |active| window.is(&active));
            }
            None if self.activate => {
                let (app, waited) = (&launched.app, deadline.elapsed().as_millis());
                let message = format!("{app} runs, but opened no window in {waited} ms");
                return Err(Error::new(ErrorCode::WindowNotFound, message));
            }
            None => {}
        }
        Ok(launched)
    }

    /// Waits for the app that `spawned` becomes: itself, a process that it starts, or one that
    /// takes over from it.
    async fn follow(
        &self,
        spawned: &Spawned,
        before: &[(App, Option<Vec<Window>>)],
        deadline: Deadline,
    ) -> Result<Launched> {
        let desktop = &self.desktop;
        let apps = &desktop.platform().apps;
        let names: Vec<_> = spawned.names.iter().chain([&self.name()]).map(|it| fold(it)).collect();
        let earlier = |app: &App| before.iter().find(|(old, _)| old.process == app.process);
        // Since when nothing has happened, and how far it had got by then.
        let (mut stage, mut patience) = (None, deadline);
        loop {
            let family = spawned.process.map(|it| family(it.pid)).unwrap_or_default();
            let is_starter = |app: &App| Some(app.process) == spawned.process;
            let is_kin = |app: &App| is_starter(app) || family.contains(&app.process.pid);
            let is_named = |app: &App| names.iter().any(|name| app.answers_to(name));
            let starter_runs = match spawned.process {
                Some(process) => apps.is_running(process).await,
                None => false,
            };
            let is_starting = starter_runs || !family.is_empty();

            let mut candidates = apps.list().await?;
            candidates.retain(|app| is_kin(app) || is_named(app));
            candidates.sort_by_key(|app| (!is_kin(app), earlier(app).is_some()));
            let mut best: Option<(Progress, Launched)> = None;
            for app in candidates {
                let mut windows = desktop.glimpse(&app, deadline).await.unwrap_or_default();
                let existing = front(windows.clone());
                if let Some((_, old)) = earlier(&app) {
                    let is_old = |it: &Window| {
                        old.as_ref().is_none_or(|old| old.iter().any(|w| it.has_id(w.id)))
                    };
                    windows.retain(|window| !is_old(window));
                }
                let progress = match front(windows.clone()) {
                    // Another run of the program counts only once ours is seen to hand over.
                    _ if !is_kin(&app) && starter_runs && earlier(&app).is_none() => continue,
                    Some(window) if window.is_accessible() => Progress::Ready,
                    Some(_) => Progress::Window,
                    None if earlier(&app).is_none() => Progress::Listed,
                    None if is_starting => continue,
                    None => Progress::HandedOver,
                };
                if best.as_ref().is_none_or(|(other, _)| progress > *other) {
                    let (attached, window) = (earlier(&app).is_some(), front(windows).or(existing));
                    best = Some((progress, Launched { app, window, attached }));
                }
            }

            let now = match &best {
                Some((progress, _)) => *progress,
                None if is_starting => Progress::Starting,
                None => Progress::Gone,
            };
            if stage.replace(now) != Some(now) {
                patience = match now {
                    Progress::Ready => deadline.within(Duration::ZERO),
                    Progress::HandedOver => deadline.within(HAND_OVER_TIME / 3),
                    Progress::Gone | Progress::Window => deadline.within(HAND_OVER_TIME),
                    Progress::Listed if !self.activate => deadline.within(WINDOW_TIME),
                    Progress::Listed | Progress::Starting => deadline,
                };
            }
            if patience.pause().await {
                continue;
            }
            return match (best, spawned.process) {
                (Some((_, launched)), _) => Ok(launched),
                (None, Some(process)) if starter_runs => {
                    let app = App::new(process, [self.name()]);
                    Ok(Launched { app, window: None, attached: false })
                }
                (None, _) => Err(Error::new(
                    ErrorCode::ActionFailed,
                    format!("{} started, but exited without showing an app", self.request.app),
                )
                .with_suggestion("Run it in a terminal to see what it says.")),
            };
        }
    }
}

awaitable!(Launch, Launched);

/// Leaves out the arguments and variables, which may hold secrets.
impl std::fmt::Debug for Launch {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Launch").field("app", &self.request.app).finish_non_exhaustive()
    }
}

/// How far a launch has got, the furthest last.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Progress {
    Gone,
    Starting,
    /// What was started has exited, and an app of its name was running already.
    HandedOver,
    Listed,
    Window,
    Ready,
}

/// The window that a person would look at first.
fn front(windows: Vec<Window>) -> Option<Window> {
    let ordinary = windows.into_iter().filter(Window::is_ordinary);
    ordinary.max_by_key(|it| (it.is_accessible(), !it.minimized, it.modal, it.focused))
}
