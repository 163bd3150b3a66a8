//! Running apps, and starting and ending them.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use async_trait::async_trait;

use super::os::{Attr, Opening, Os, Registration};
use super::windows::server_windows;
use super::{Mac, off_thread};
use crate::platform::common::launch;
use crate::platform::{Apps, Environment, LaunchRequest, Spawned};
use crate::{App, AppSelector, Error, ErrorCode, Process, Result};

/// The apps of `pids` that Launch Services knows and `wanted` accepts, with all their names.
pub(super) fn registered(
    os: &impl Os,
    pids: impl IntoIterator<Item = u32>,
    wanted: impl Fn(u32, &Registration) -> bool,
) -> Vec<App> {
    let known = |pid| Some((pid, os.registration(pid).filter(|it| wanted(pid, it))?));
    let mut known: BTreeMap<_, _> = pids.into_iter().filter_map(known).collect();
    let pids = known.keys().copied().collect();
    let named = |program: App| {
        let Registration { name, bundle, bundle_id, .. } = known.remove(&program.process.pid)?;
        let names = [program.name].into_iter().chain(name).chain(bundle.as_deref().and_then(stem));
        Some(App { bundle_id, ..App::new(program.process, names.chain(program.aliases)) })
    };
    os.programs(pids).into_iter().filter_map(named).collect()
}

fn stem(path: &Path) -> Option<String> {
    Some(path.file_stem()?.to_str()?.to_owned())
}

/// The apps in the Dock, and any other that shows a window. `NSWorkspace` has such a list, but
/// updates it only while the main run loop runs.
pub(super) fn running(os: &impl Os) -> Result<Vec<App>> {
    let mut shows = BTreeMap::<u32, bool>::new();
    for window in server_windows(os, false)? {
        *shows.entry(window.pid).or_default() |= window.on_screen && window.layer >= 0;
    }
    Ok(registered(os, shows.keys().copied(), |pid, app| app.in_dock || shows[&pid]))
}

/// The bundle that `request` names by its path, its id or its name.
fn bundle_for(os: &impl Os, request: &LaunchRequest) -> Option<PathBuf> {
    let app = request.app.trim();
    if app.contains('/') {
        let path = std::path::absolute(app).ok()?;
        return (path.is_dir() && path.extension()? == "app").then_some(path);
    }
    os.bundle_with_id(app).or_else(|| os.bundle_named(app))
}

fn opening(bundle: PathBuf, request: &LaunchRequest, environment: &Environment) -> Opening {
    // A sandboxed app may read a file that it is asked to open, but not one on its command line.
    let as_file = |arg: &String| Path::new(arg).canonicalize().ok();
    let documents: Vec<_> =
        request.args.iter().map(as_file).collect::<Option<_>>().unwrap_or_default();
    let args = if documents.is_empty() { request.args.clone() } else { Vec::new() };
    let inherited = environment
        .vars()
        .filter_map(|(name, value)| Some((name.to_str()?.to_owned(), value.to_str()?.to_owned())))
        // These say which app this process belongs to.
        .filter(|(name, _)| !name.starts_with("__CF") && !name.starts_with("XPC_"));
    let env: BTreeMap<_, _> = inherited.chain(request.env.clone()).collect();
    // An app that already runs would ignore both.
    let new_instance = !args.is_empty() || !request.env.is_empty();
    Opening { bundle, documents, args, env: env.into_iter().collect(), new_instance }
}

/// So that Ctrl-C in this process's terminal does not end the app.
fn detach(_command: &mut std::process::Command) {
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(_command, 0);
}

fn spawn(os: &impl Os, request: &LaunchRequest, environment: &Environment) -> Result<Spawned> {
    let start = |program: &Path| launch::start(program, request, environment, detach);
    let Some(bundle) = bundle_for(os, request) else {
        let program = Path::new(&request.app);
        return Ok(Spawned { process: start(program)?, names: Vec::from_iter(stem(program)) });
    };
    let executable = os.executable_in(&bundle);
    let names = [Some(&bundle), executable.as_ref()].into_iter().flatten();
    let names = names.filter_map(|path| stem(path)).collect();
    let process = match executable {
        // Launch Services starts every app in the root folder.
        Some(executable) if request.cwd.is_some() => start(&executable)?,
        _ => os.find_process(&os.open(&opening(bundle, request, environment))?.into()),
    };
    Ok(Spawned { process, names })
}

#[async_trait]
impl<O: Os> Apps for Mac<O> {
    async fn list(&self) -> Result<Vec<App>> {
        off_thread(&self.os, |os| running(os)).await
    }

    /// The workspace gives all its apps in one call.
    async fn quickly(&self, _: u32) -> Option<App> {
        None
    }

    async fn own_name(&self, app: &App) -> Result<Option<String>> {
        // The name that a bundle gives itself is among those of the list.
        if app.bundle_id.is_some() {
            return Ok(None);
        }
        self.ask(app, |session| {
            let facts = session.facts(&session.app, &[Attr::Title])?;
            Ok(Some(facts.text(Attr::Title).to_owned()).filter(|name| !name.is_empty()))
        })
        .await
    }

    async fn display_names(&self, _: &App) -> Vec<String> {
        Vec::new()
    }

    async fn unlisted(&self, app: &AppSelector) -> Option<Process> {
        let app = app.clone();
        let by_bundle = |os: &O, app: &AppSelector| {
            let AppSelector::Name(id) = app else { return None };
            os.find_process(&(*os.pids_of(id).first()?).into())
        };
        let find = move |os: &O| Ok(os.find_process(&app).or_else(|| by_bundle(os, &app)));
        off_thread(&self.os, find).await.ok()?
    }

    async fn is_running(&self, process: Process) -> bool {
        self.os.is_running(process)
    }

    async fn spawn(&self, request: &LaunchRequest) -> Result<Spawned> {
        let (request, environment) = (request.clone(), self.environment.clone());
        off_thread(&self.os, move |os| spawn(os, &request, &environment)).await
    }

    async fn quit(&self, app: &App, force: bool) -> Result<()> {
        let app = app.clone();
        off_thread(&self.os, move |os| match os.is_running(app.process) {
            false => Ok(()),
            true if force => launch::kill(app.process),
            true if os.terminate(app.process.pid) => Ok(()),
            true => Err(Error::new(
                ErrorCode::ActionFailed,
                format!("{app} could not be asked to quit"),
            )
            .with_suggestion("Close its windows, or force it to quit.")),
        })
        .await
    }
}
