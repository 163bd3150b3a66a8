//! The directory, environment and processes of one private desktop.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{self, Command, ExitStatus, Stdio};
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use crate::desktop::lock;
use crate::{Error, ErrorCode, Result};

/// The variable by which the reaper knows the desktop's processes, whoever started them.
const MARKER: &str = "AGENT_DESKTOP_PRIVATE";

/// All that is taken from the owner's environment. Anything else might lead to the real desktop.
const INHERITED: [&str; 6] =
    ["PATH", "LD_LIBRARY_PATH", "USER", "LOGNAME", "RUST_BACKTRACE", "LLVM_PROFILE_FILE"];

const DIRECTORIES: [(&str, &str); 7] = [
    ("HOME", "home"),
    ("XDG_CONFIG_HOME", "home/.config"),
    ("XDG_CACHE_HOME", "home/.cache"),
    ("XDG_DATA_HOME", "home/.local/share"),
    ("XDG_STATE_HOME", "home/.local/state"),
    ("XDG_RUNTIME_DIR", "run"),
    ("TMPDIR", "tmp"),
];

const SETTINGS: [(&str, &str); 10] = [
    ("LANG", "C.UTF-8"),
    // What toolkits need to expose a tree.
    ("ACCESSIBILITY_ENABLED", "1"),
    ("GNOME_ACCESSIBILITY", "1"),
    ("GTK_MODULES", "gail:atk-bridge"),
    ("QT_LINUX_ACCESSIBILITY_ALWAYS_ON", "1"),
    ("SAL_USE_VCLPLUGIN", "gtk3"),
    // There is no dconf, gvfs, journal or GPU to wait for.
    ("GSETTINGS_BACKEND", "memory"),
    ("GIO_USE_VFS", "local"),
    ("ATSPI_DBUS_IMPLEMENTATION", "dbus-daemon"),
    ("GSK_RENDERER", "cairo"),
];

/// How long anything may take to start on a loaded machine.
pub(super) const PATIENCE: Duration = Duration::from_secs(60);

pub(super) fn failure(what: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::Internal, format!("private desktop: {what}"))
}

/// A process in a private desktop. It ends with the desktop, not with this handle.
#[derive(Clone, Debug)]
pub struct Child {
    pid: u32,
    process: Arc<Mutex<process::Child>>,
}

impl Child {
    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.pid
    }

    /// How it ended, or `None` while it runs.
    pub fn exit_status(&self) -> Option<ExitStatus> {
        lock(&self.process).try_wait().ok().flatten()
    }

    /// Its standard input, once, if the command piped it.
    pub fn take_stdin(&self) -> Option<process::ChildStdin> {
        lock(&self.process).stdin.take()
    }

    /// Its standard output, once, if the command piped it.
    pub fn take_stdout(&self) -> Option<process::ChildStdout> {
        lock(&self.process).stdout.take()
    }

    /// Stops it with SIGSTOP, so that it answers nothing.
    pub fn freeze(&self) {
        self.signal(Signal::STOP);
    }

    /// Undoes [`freeze`](Self::freeze).
    pub fn thaw(&self) {
        self.signal(Signal::CONT);
    }

    /// Kills it and waits until it is gone.
    pub fn kill(&self) {
        self.end(Signal::KILL);
    }

    pub(super) fn end(&self, signal: Signal) {
        self.signal(signal);
        let _ = lock(&self.process).wait();
    }

    fn signal(&self, signal: Signal) {
        // Once it has been waited for, the pid may be another's.
        let mut process = lock(&self.process);
        if let Ok(None) = process.try_wait() {
            let _ = kill_process(Pid::from_child(&process), signal);
        }
    }
}

/// Everything that has to be cleaned up.
#[derive(Debug)]
pub(super) struct Session {
    directory: PathBuf,
    pub(super) env: BTreeMap<OsString, OsString>,
    reaper: process::Child,
    /// The first leads the process group of them all.
    children: Mutex<Vec<Child>>,
}

impl Session {
    pub(super) fn create() -> Result<Self> {
        Self::try_create().map_err(|cause| failure(format_args!("no directory or shell: {cause}")))
    }

    fn try_create() -> io::Result<Self> {
        let owner_only = std::os::unix::fs::PermissionsExt::from_mode(0o700);
        let directory =
            tempfile::Builder::new().prefix("desktop-").permissions(owner_only).tempdir()?;
        let inherited = INHERITED.iter().filter_map(|name| Some((name, std::env::var_os(name)?)));
        let mut env: BTreeMap<OsString, _> =
            inherited.map(|(name, value)| (name.into(), value)).collect();
        // In a group of its own, so that it outlives a test runner's signal to the test's group.
        let reaper = Command::new("/bin/sh")
            .args(["-c", include_str!("reaper.sh"), "desktop-reaper"])
            .args([directory.path().as_os_str(), MARKER.as_ref()])
            .env_clear()
            .envs(&env)
            .current_dir("/")
            .process_group(0)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        let directory = directory.keep();
        env.insert(MARKER.into(), directory.clone().into());
        env.extend(SETTINGS.map(|(name, value)| (name.into(), value.into())));
        env.extend(DIRECTORIES.map(|(name, path)| (name.into(), directory.join(path).into())));
        let session = Self { directory, env, reaper, children: Mutex::default() };
        for (_, path) in DIRECTORIES {
            DirBuilder::new().recursive(true).mode(0o700).create(session.path(path))?;
        }
        Ok(session)
    }

    pub(super) fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.directory.join(name)
    }

    /// Writes a file below the desktop's directory, and gives its whole path.
    pub(super) fn write(&self, name: &str, content: impl AsRef<[u8]>) -> Result<PathBuf> {
        let file = self.path(name);
        file.parent().map(fs::create_dir_all).transpose().map_err(failure)?;
        fs::write(&file, content).map_err(failure)?;
        Ok(file)
    }

    pub(super) fn set(&mut self, name: &str, value: impl Into<OsString>) {
        self.env.insert(name.into(), value.into());
    }

    pub(super) fn command(&self, program: impl AsRef<OsStr>) -> Command {
        let mut command = Command::new(program);
        command.env_clear().envs(&self.env).current_dir(self.path("home"));
        command
    }

    /// A command whose output goes to the desktop's log.
    pub(super) fn quiet_command(&self, program: impl AsRef<OsStr>) -> Command {
        let log = || File::options().create(true).append(true).open(self.path("log"));
        let output = || log().map_or_else(|_| Stdio::null(), Stdio::from);
        let mut command = self.command(program);
        command.stdin(Stdio::null()).stdout(output()).stderr(output());
        command
    }

    pub(super) fn output(&self) -> String {
        String::from_utf8_lossy(&fs::read(self.path("log")).unwrap_or_default()).into_owned()
    }

    pub(super) fn spawn(&self, command: &mut Command) -> Result<Child> {
        let mut children = lock(&self.children);
        let group = children.first().map_or(0, |leader| leader.pid.cast_signed());
        let process = command.process_group(group).spawn().map_err(|cause| {
            let program = command.get_program().display();
            Error::new(ErrorCode::AppNotFound, format!("cannot start {program}: {cause}"))
                .with_suggestion("Install the program, or give its whole path.")
        })?;
        let child = Child { pid: process.id(), process: Arc::new(Mutex::new(process)) };
        if children.is_empty() {
            self.tell_reaper(&child.pid.to_string())?;
        }
        children.push(child.clone());
        Ok(child)
    }

    /// Has the files of an X display removed with the desktop.
    pub(super) fn reap_display(&self, number: impl std::fmt::Display) -> Result<()> {
        self.tell_reaper(&format!("/tmp/.X11-unix/X{number}\n/tmp/.X{number}-lock"))
    }

    fn tell_reaper(&self, line: &str) -> Result<()> {
        let told = self.reaper.stdin.as_ref().map(|mut input| writeln!(input, "{line}"));
        told.transpose().map(drop).map_err(failure)
    }

    /// Polls until `ready` gives a value. Fails early if `child` does.
    pub(super) fn wait_for<T>(
        &self,
        what: &str,
        child: &Child,
        mut ready: impl FnMut() -> Option<T>,
    ) -> Result<T> {
        let start = Instant::now();
        let (code, cause) = loop {
            if let Some(value) = ready() {
                return Ok(value);
            }
            // One that exits cleanly may have handed over to another.
            if let Some(status) = child.exit_status().filter(|status| !status.success()) {
                break (ErrorCode::ActionFailed, format!("its process ended with {status}"));
            }
            if start.elapsed() > PATIENCE {
                break (ErrorCode::Timeout, format!("{PATIENCE:?} have passed"));
            }
            thread::sleep((start.elapsed() / 20).max(Duration::from_millis(2)));
        };
        let output = self.output();
        let mut last_lines: Vec<_> = output.lines().rev().take(20).collect();
        last_lines.reverse();
        let message = format!("{what} did not come up: {cause}\n{}", last_lines.join("\n"));
        Err(Error::new(code, message.trim_end()))
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        // Waiting closes its input, which sets it off.
        let _ = self.reaper.wait();
        lock(&self.children).iter().for_each(Child::kill);
    }
}
