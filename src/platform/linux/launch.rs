//! Desktop entries, and starting and stopping apps.

use std::collections::HashSet;
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};

use freedesktop_desktop_entry::{DesktopEntry, Iter};
use rustix::process::{Pid, Signal, kill_process, setsid};

use crate::platform::common::launch;
use crate::platform::{Environment, LaunchRequest, Spawned, process};
use crate::tree::text::{fold, nearest};
use crate::{App, Error, ErrorCode, Process, Result};

/// Qt, Chromium and Firefox expose no tree without these.
const WAKING: [&str; 4] = [
    "QT_LINUX_ACCESSIBILITY_ALWAYS_ON",
    "QT_ACCESSIBILITY",
    "ACCESSIBILITY_ENABLED",
    "GNOME_ACCESSIBILITY",
];
/// GTK exposes none with these.
const SILENCING: [&str; 2] = ["NO_AT_BRIDGE", "GTK_A11Y"];
/// The starts of the names of scripts that start Chromium from somewhere else.
const CHROMIUMS: [&str; 6] =
    ["chromium", "google-chrome", "microsoft-edge", "brave", "vivaldi", "electron"];

/// The user's language, most specific first.
fn locales(environment: &Environment) -> Vec<&str> {
    let set = ["LC_ALL", "LC_MESSAGES", "LANG"].into_iter().find_map(|name| environment.get(name));
    let both = |locale| ['.', '_'].map(|end| str::split(locale, end).next().unwrap_or_default());
    set.into_iter().flat_map(both).collect()
}

/// The folder that the variable `name` gives, or else its standard place in the home folder.
pub(super) fn base_folder(environment: &Environment, name: &str, in_home: &str) -> Option<PathBuf> {
    let given = environment.get(name).map(PathBuf::from).filter(|it| it.is_absolute());
    given.or_else(|| Some(Path::new(environment.get("HOME")?).join(in_home)))
}

/// The installed apps. The user's own entry hides the system's of the same id.
fn entries(environment: &Environment) -> Vec<DesktopEntry> {
    let own = base_folder(environment, "XDG_DATA_HOME", ".local/share");
    let shared = environment.get("XDG_DATA_DIRS").unwrap_or("/usr/local/share:/usr/share");
    let folders = own.into_iter().chain(std::env::split_paths(shared));
    let (locales, mut seen) = (locales(environment), HashSet::new());
    Iter::new(folders.map(|folder| folder.join("applications")))
        .entries(Some(&locales))
        .filter(|entry| seen.insert(entry.id().to_owned()))
        .filter(|entry| !entry.hidden() && entry.exec().is_some())
        .collect()
}

fn names_of(environment: &Environment, entry: &DesktopEntry) -> Vec<String> {
    let local = entry.name(&locales(environment));
    let names = [local.as_deref(), entry.desktop_entry("Name"), Some(entry.id())];
    names.into_iter().flatten().map(str::to_owned).collect()
}

fn file_name(path: impl AsRef<Path>) -> String {
    path.as_ref().file_name().unwrap_or_default().to_string_lossy().into_owned()
}

/// The names in the desktop entries that start `app`.
pub(super) fn desktop_names(environment: &Environment, app: &App) -> Vec<String> {
    let is_app = |name: &str| app.answers_to(&fold(name));
    // With arguments, the same program may be another thing, such as its settings window.
    let starts_it = |entry: &&DesktopEntry| match entry.parse_exec().as_deref() {
        Ok([program]) if is_app(&file_name(program)) => true,
        _ => is_app(entry.id()) || entry.startup_wm_class().is_some_and(is_app),
    };
    let entries = entries(environment);
    entries.iter().filter(starts_it).flat_map(|entry| names_of(environment, entry)).collect()
}

fn find_program(environment: &Environment, name: &str) -> Option<PathBuf> {
    if name.contains('/') {
        return std::path::absolute(name).ok().filter(|path| path.is_file());
    }
    let runs = |path: &PathBuf| {
        path.metadata().is_ok_and(|it| it.is_file() && it.permissions().mode() & 0o111 != 0)
    };
    let folders = environment.get("PATH").unwrap_or("/usr/local/bin:/usr/bin:/bin");
    std::env::split_paths(folders).filter(|it| it.is_absolute()).map(|it| it.join(name)).find(runs)
}

fn not_found(what: &str) -> Error {
    Error::new(ErrorCode::AppNotFound, format!("there is no program or desktop entry {what:?}"))
        .with_suggestion("Give its path, or install it. Arguments go apart from the name (--arg).")
}

fn find_entry(environment: &Environment, name: &str) -> Result<DesktopEntry> {
    if name.contains('/') {
        let entry = DesktopEntry::from_path(name, Some(&locales(environment))).ok();
        return entry.filter(|_| name.ends_with(".desktop")).ok_or_else(|| not_found(name));
    }
    let (all, wanted) = (entries(environment), fold(name.strip_suffix(".desktop").unwrap_or(name)));
    let is_it =
        |entry: &&DesktopEntry| names_of(environment, entry).iter().any(|it| fold(it) == wanted);
    let mut found: Vec<_> = all.iter().filter(is_it).collect();
    let rank = |entry: &DesktopEntry| (fold(entry.id()) != wanted, entry.no_display());
    let best = found.iter().map(|entry| rank(entry)).min();
    found.retain(|entry| Some(rank(entry)) == best);
    match found[..] {
        [entry] => Ok(entry.clone()),
        [] => {
            let names = all.iter().filter_map(|entry| entry.desktop_entry("Name"));
            let near = nearest(name, names, |name| name);
            Err(not_found(name).with_candidates(near.into_iter().map(str::to_owned)))
        }
        _ => {
            Err(Error::new(ErrorCode::AmbiguousTarget, format!("several apps are called {name:?}"))
                .with_candidates(found.iter().map(|entry| entry.id().to_owned()))
                .with_suggestion("Name the one that you mean by its id."))
        }
    }
}

/// The program that `request` means and its arguments, and the entry that says so.
fn resolve(
    environment: &Environment,
    request: &LaunchRequest,
) -> Result<(PathBuf, Vec<String>, Option<DesktopEntry>)> {
    let name = &request.app;
    if let Some(program) = find_program(environment, name).filter(|_| !name.ends_with(".desktop")) {
        return Ok((program, request.args.clone(), None));
    }
    let entry = find_entry(environment, name)?;
    let broken = |cause| Error::invalid(format!("{:?} cannot be run: {cause}", entry.path));
    let given: Vec<_> = request.args.iter().map(String::as_str).collect();
    let mut line = entry.parse_exec_with_uris(&given, &locales(environment)).map_err(broken)?;
    // An entry may have a place for one argument, or for none.
    let placed = line.len().saturating_sub(entry.parse_exec().map_err(broken)?.len());
    line.extend(request.args.iter().skip(placed).cloned());
    let program = line.remove(0);
    let program = find_program(environment, &program).ok_or_else(|| not_found(&program))?;
    Ok((program, line, Some(entry)))
}

/// Whether the process has one of these files mapped.
pub(super) fn has_loaded(pid: u32) -> impl Fn(&[&str]) -> bool {
    let maps = std::fs::read(format!("/proc/{pid}/maps")).unwrap_or_default();
    let maps = String::from_utf8_lossy(&maps).into_owned();
    move |files| files.iter().any(|file| maps.contains(file))
}

/// What every Chromium and Electron loads.
pub(super) const CHROMIUM_FILES: &[&str] = &["/resources.pak"];

/// Chromium and Qt 5 try X11 unless they are told otherwise.
fn has_only_wayland(environment: &Environment) -> bool {
    environment.get("WAYLAND_DISPLAY").is_some() && environment.get("DISPLAY").is_none()
}

fn chromium_flags(
    environment: &Environment,
    program: &Path,
    real: &Path,
    args: &[String],
) -> Vec<&'static str> {
    let is_chromium = CHROMIUMS.iter().any(|start| file_name(program).starts_with(start))
        || real.ancestors().skip(1).take(2).any(|folder| folder.join("resources.pak").exists());
    let has = |flag: &str| args.iter().any(|argument| argument.starts_with(flag));
    // A keyring prompt freezes it. The user's own profile needs that keyring for its secrets.
    let is_scratch = has("--user-data-dir") && !has("--password-store");
    let flags = [
        ("--force-renderer-accessibility", true),
        ("--password-store=basic", is_scratch),
        ("--ozone-platform=wayland", has_only_wayland(environment) && !has("--ozone-platform")),
    ];
    flags.into_iter().filter(|(_, wanted)| is_chromium && *wanted).map(|(flag, _)| flag).collect()
}

pub(super) fn spawn(environment: &Environment, request: &LaunchRequest) -> Result<Spawned> {
    let (program, args, entry) = resolve(environment, request)?;
    let real = program.canonicalize().unwrap_or_else(|_| program.clone());
    let flags = chromium_flags(environment, &program, &real, &args).into_iter().map(str::to_owned);
    // GTK 2 exposes a tree only through these modules, which later versions pass over.
    let modules = environment.get("GTK_MODULES").into_iter().chain(["gail:atk-bridge"]);
    let modules = modules.collect::<Vec<_>>().join(":");
    let session = has_only_wayland(environment).then_some(("XDG_SESSION_TYPE", "wayland"));
    let waking = WAKING.map(|name| (name, "1")).into_iter().chain([("GTK_MODULES", &*modules)]);
    let waking = waking.chain(session).map(|(name, value)| (name.to_owned(), value.to_owned()));
    let entrys_folder =
        entry.as_ref().and_then(|it| it.path()).map(PathBuf::from).filter(|it| it.is_dir());
    let resolved = LaunchRequest {
        app: request.app.clone(),
        args: flags.chain(args).collect(),
        env: waking.chain(request.env.iter().cloned()).collect(),
        cwd: request.cwd.clone().or(entrys_folder),
    };
    let inherited = environment.vars().filter(|(name, _)| !SILENCING.iter().any(|it| *name == it));
    let mut command = launch::command(&program, &resolved, &inherited.collect());
    #[allow(unsafe_code)]
    // SAFETY: `setsid` is one system call, which takes no lock and allocates nothing. In a session
    // of its own the app outlives our terminal, and what it starts can be told from other apps.
    unsafe {
        command.pre_exec(|| Ok(setsid().map(drop)?));
    }
    let pid = launch::run(command, &request.app)?;
    // A wrapper may have exited already, and its pid still leads to what it started.
    let process = process::identify(pid).or(Some(Process { pid, started: 0 }));

    let mut names = vec![file_name(&program), file_name(&real)];
    // GNOME's terminal, for one, only asks its server for a window.
    names.push(format!("{}-server", names[0]));
    names.extend(entry.iter().flat_map(|it| it.startup_wm_class()).map(str::to_owned));
    Ok(Spawned { process, names })
}

/// Sends SIGKILL, or without `force` SIGTERM.
pub(super) fn signal(app: &App, force: bool) -> Result<()> {
    let pid = i32::try_from(app.process.pid).ok().and_then(Pid::from_raw);
    let signal = if force { Signal::KILL } else { Signal::TERM };
    launch::end(app.process, || pid.is_some_and(|pid| kill_process(pid, signal).is_ok()))
}
