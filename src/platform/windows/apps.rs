//! Running apps, and starting one by its program or its name in the Start menu.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;

use super::api::Win32;
use super::{system, toplevel};
use crate::platform::worker::off_thread;
use crate::platform::{Apps, Environment, LaunchRequest, Spawned};
use crate::tree::text;
use crate::{App, AppSelector, Error, ErrorCode, Process, Result};

/// Programs of Windows that only start another, and that other's name.
const LAUNCHERS: [(&str, &str); 2] = [("calc", "CalculatorApp"), ("wt", "WindowsTerminal")];
/// What `CreateProcess` can run.
const EXTENSIONS: [&str; 4] = ["exe", "com", "bat", "cmd"];

pub(super) struct Programs {
    pub(super) os: Arc<dyn Win32>,
    pub(super) environment: Arc<Environment>,
}

#[async_trait]
impl Apps for Programs {
    async fn list(&self) -> Result<Vec<App>> {
        off_thread(&self.os, |os| Ok(os.apps(toplevel::all(os).map(|window| window.pid).collect())))
            .await
    }

    async fn quickly(&self, pid: u32) -> Option<App> {
        let find = move |os: &dyn Win32| {
            let has_window = !toplevel::of_process(os, pid).is_empty();
            Ok(os.apps(Vec::from_iter(has_window.then_some(pid))).pop())
        };
        off_thread(&self.os, find).await.ok()?
    }

    /// A Store app's frame has the name that it has in the Start menu.
    async fn own_name(&self, app: &App) -> Result<Option<String>> {
        let windows = toplevel::of_process(&*self.os, app.process.pid);
        Ok(windows.into_iter().find(|it| it.class == toplevel::FRAME).map(|frame| frame.title))
    }

    async fn display_names(&self, app: &App) -> Vec<String> {
        let pid = app.process.pid;
        off_thread(&self.os, move |os| Ok(Vec::from_iter(os.description(pid))))
            .await
            .unwrap_or_default()
    }

    async fn unlisted(&self, app: &AppSelector) -> Option<Process> {
        let app = app.clone();
        off_thread(&self.os, move |os| Ok(os.find_process(&app))).await.ok()?
    }

    async fn is_running(&self, process: Process) -> bool {
        off_thread(&self.os, move |os| Ok(os.is_running(process))).await.unwrap_or(false)
    }

    async fn spawn(&self, request: &LaunchRequest) -> Result<Spawned> {
        let (request, environment) = (request.clone(), self.environment.clone());
        off_thread(&self.os, move |os| match find_program(os, &request.app, &environment) {
            Some(program) => {
                let process = os.start(&program, &request, &environment)?;
                Ok(Spawned { process, names: names_of(&program) })
            }
            None => start_installed(os, &request),
        })
        .await
    }

    async fn quit(&self, app: &App, force: bool) -> Result<()> {
        let app = app.clone();
        off_thread(&self.os, move |os| {
            if force {
                return os.kill(app.process);
            }
            system::require_reach(os, app.process.pid, &app.name)?;
            let windows = toplevel::of_process(os, app.process.pid);
            // A dialog goes with its owner. Closing it would answer its question.
            let main: Vec<_> = windows
                .iter()
                .filter(|it| it.owner.is_none() && toplevel::as_window(os, &app, it).is_ordinary())
                .collect();
            main.iter().try_for_each(|it| {
                toplevel::require_unblocked(it).and(toplevel::require_awake(it))
            })?;
            let closed = main.iter().filter(|window| toplevel::close(os, window).is_ok()).count();
            if closed == 0 && os.is_running(app.process) {
                return Err(Error::new(
                    ErrorCode::ActionFailed,
                    format!("{app} has no window to close"),
                )
                .with_suggestion("End it by force."));
            }
            Ok(())
        })
        .await
    }
}

/// Unlike `cmd`, this does not look for a bare name in the current folder.
fn find_program(os: &dyn Win32, app: &str, environment: &Environment) -> Option<PathBuf> {
    let extension = Path::new(app).extension().unwrap_or_default();
    let files = match EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
        true => vec![app.to_owned()],
        false => EXTENSIONS.iter().map(|extension| format!("{app}.{extension}")).collect(),
    };
    // The alias of a Store app is a link that cannot be followed.
    let exists = |path: &PathBuf| path.symlink_metadata().is_ok_and(|found| !found.is_dir());
    if app.contains(['\\', '/']) {
        return files.iter().filter_map(|file| std::path::absolute(file).ok()).find(exists);
    }
    let (_, path) = environment.vars().find(|(name, _)| name.eq_ignore_ascii_case("PATH")).unzip();
    let folders = path.into_iter().flat_map(std::env::split_paths).filter(|it| it.is_absolute());
    let mut on_path = folders.flat_map(|folder| files.iter().map(move |file| folder.join(file)));
    on_path.find(exists).or_else(|| os.registered_program(&files[0]).filter(exists))
}

fn names_of(program: &Path) -> Vec<String> {
    let stem = program.file_stem().unwrap_or_default().to_string_lossy();
    let started = LAUNCHERS.iter().find(|(launcher, _)| stem.eq_ignore_ascii_case(launcher));
    [&*stem].into_iter().chain(started.map(|(_, name)| *name)).map(str::to_owned).collect()
}

fn start_installed(os: &dyn Win32, request: &LaunchRequest) -> Result<Spawned> {
    let wanted = &request.app;
    let all = os.installed().unwrap_or_default();
    let mut found = text::named(wanted, &all, |app| &app.name);
    if found.is_empty() {
        found = text::named(wanted, &all, |app| &app.id);
    }
    let app = match found[..] {
        [app] => app,
        [] => {
            let near = text::nearest(wanted, &all, |app| &app.name);
            let message = format!("no program or installed app is named {wanted:?}");
            return Err(Error::new(ErrorCode::AppNotFound, message)
                .with_candidates(near.iter().map(|app| app.name.clone()))
                .with_suggestion("Give its name in the Start menu, or the path of its program."));
        }
        _ => {
            let message = format!("{} installed apps are named {wanted:?}", found.len());
            return Err(Error::new(ErrorCode::AmbiguousTarget, message)
                .with_candidates(found.iter().map(|app| app.id.clone()))
                .with_suggestion("Give the id of the one that you mean."));
        }
    };
    if !request.env.is_empty() {
        return Err(Error::invalid(format!(
            "the shell starts {wanted:?}, and passes on no variables"
        ))
        .with_suggestion("Give the path of its program."));
    }
    let arguments: Vec<_> = request.args.iter().map(|argument| quoted(argument)).collect();
    os.open(&format!(r"shell:AppsFolder\{}", app.id), &arguments.join(" "), request.cwd.as_deref())
        .map_err(|fault| fault.asking("the shell"))?;
    // The id of a desktop app is often the path of its program.
    let program = app.id.rsplit('\\').next().and_then(|file| file.strip_suffix(".exe"));
    let names = [app.name.as_str()].into_iter().chain(program).map(str::to_owned).collect();
    Ok(Spawned { process: None, names })
}

/// One argument, as `CommandLineToArgvW` reads it back.
pub(super) fn quoted(argument: &str) -> String {
    let mut line = String::from('"');
    let mut backslashes = 0;
    for c in argument.chars() {
        if c == '"' {
            line.push_str(&"\\".repeat(backslashes + 1));
        }
        backslashes = if c == '\\' { backslashes + 1 } else { 0 };
        line.push(c);
    }
    line + &"\\".repeat(backslashes) + "\""
}
