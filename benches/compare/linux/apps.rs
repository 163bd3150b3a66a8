//! The apps, each in a private desktop.

use std::fs;
use std::path::Path;
use std::process::Command;
use std::thread::sleep;
use std::time::Duration;

use agent_desktop::testing::PrivateDesktop;
use agent_desktop::{Desktop, Query, Snapshot, SnapshotBuilder};
use strum::{EnumIter, EnumString, VariantNames};
use sysinfo::{Pid, Process, ProcessesToUpdate, System};

use super::Result;
use super::options::Options;
use super::support::{self, Fixture, Form, PATIENCE, Toolkit};
use super::timing::timed;

pub(crate) const FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/benches/compare");

/// For an app to finish starting after its window is shown.
const SETTLING: Duration = Duration::from_millis(1500);
const LONGEST_SETTLING: Duration = Duration::from_secs(20);
/// A browser that uses no more processor time than this in half of `SETTLING` is at rest.
const IDLE_MS: u64 = 100;

#[derive(Clone, Copy, PartialEq, EnumIter, EnumString, VariantNames)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
pub(crate) enum Subject {
    Dialog,
    Mousepad,
    Gtk3,
    Gtk4,
    Qt,
    Writer,
    Thunar,
    Gimp,
    Kcalc,
    Firefox,
    FirefoxReloaded,
    Chromium,
    ChromiumReloaded,
    Huge,
    FormGtk3,
    FormGtk4,
    FormQt,
}

impl Subject {
    pub(crate) fn title(self) -> &'static str {
        match self {
            Self::Dialog => "Small dialog",
            Self::Mousepad => "Mousepad",
            Self::Gtk3 => "gtk3-widget-factory",
            Self::Gtk4 => "gtk4-widget-factory",
            Self::Qt => "Qt 6, 99 rows",
            Self::Writer => "LibreOffice Writer",
            Self::Thunar => "Thunar, 2,000 files",
            Self::Gimp => "GIMP",
            Self::Kcalc => "KCalc",
            Self::Firefox => "Firefox, long article",
            Self::Chromium => "Chromium, 500 rows",
            Self::FirefoxReloaded => "Firefox, long article, after a reload",
            Self::ChromiumReloaded => "Chromium, 500 rows, after a reload",
            Self::Huge => "Chromium, 5,000 rows",
            Self::FormGtk3 => "Form on GTK3",
            Self::FormGtk4 => "Form on GTK4",
            Self::FormQt => "Form on Qt 6",
        }
    }

    /// A name that its whole tree must have, late in it if possible.
    pub(crate) fn landmark(self) -> &'static str {
        match self {
            Self::Dialog | Self::FormGtk3 | Self::FormGtk4 | Self::FormQt => "Submit",
            Self::Mousepad | Self::Writer | Self::Gimp | Self::Kcalc => "Help",
            Self::Gtk3 | Self::Gtk4 => "Page 2",
            Self::Qt => "Ship 98",
            Self::Thunar => "file-0001.txt",
            Self::Firefox | Self::FirefoxReloaded => "Source 199",
            Self::Chromium | Self::ChromiumReloaded => "Ship 499",
            Self::Huge => "Ship 4999",
        }
    }

    /// How many seconds one call of a peer may take.
    pub(crate) fn peer_limit(self) -> u64 {
        match self {
            Self::Thunar => 10,
            Self::Huge => 15,
            _ => 30,
        }
    }

    pub(crate) fn is_reloaded(self) -> bool {
        matches!(self, Self::FirefoxReloaded | Self::ChromiumReloaded)
    }

    pub(crate) fn is_page(self) -> bool {
        self.is_reloaded() || matches!(self, Self::Firefox | Self::Chromium | Self::Huge)
    }

    /// Its toolkit, if it is the tests' Form.
    pub(crate) fn form(self) -> Option<Toolkit> {
        match self {
            Self::FormGtk3 => Some(Toolkit::Gtk3),
            Self::FormGtk4 => Some(Toolkit::Gtk4),
            Self::FormQt => Some(Toolkit::Qt6),
            _ => None,
        }
    }
}

enum Running {
    Form(Form),
    /// With its log, if it has one.
    Other(PrivateDesktop, Option<Fixture>),
}

/// A running app, and how the first read of it went.
pub(crate) struct Stage<'o> {
    pub(crate) subject: Subject,
    pub(crate) options: &'o Options,
    pub(crate) pid: u32,
    pub(crate) first_time: Duration,
    pub(crate) first_nodes: usize,
    /// Whether our snapshot says that it leaves nodes out, as it does of a very long list.
    pub(crate) is_cut: bool,
    running: Running,
}

impl<'o> Stage<'o> {
    pub(crate) fn start(subject: Subject, options: &'o Options) -> Result<Self> {
        let private = PrivateDesktop::start()?;
        let mut desktop = private.connect().blocking()?;
        let (pid, running) = match subject.form() {
            Some(toolkit) => {
                let form = Form::start_unread(private, toolkit);
                (form.pid(), Running::Form(form))
            }
            None => {
                let (pid, log) = open(&private, subject)?;
                match log.as_ref().filter(|_| subject.is_page()) {
                    Some(log) => load_page(&private, subject, pid, log)?,
                    None => sleep(SETTLING),
                }
                (pid, Running::Other(private, log))
            }
        };
        let (first_time, first) = timed(|| read(desktop.snapshot(pid)))?;
        let first_nodes = first.tree().nodes().len();

        let whole = read_until_landmark(&mut desktop, subject, pid)?;
        let is_cut = whole.tree().nodes().any(|node| node.truncated);
        Ok(Self { subject, options, pid, first_time, first_nodes, is_cut, running })
    }

    /// The label of its row in a table of whole trees.
    pub(crate) fn label(&self) -> String {
        format!("{}{}", self.subject.title(), if self.is_cut { " (cut)" } else { "" })
    }

    pub(crate) fn private(&self) -> &PrivateDesktop {
        match &self.running {
            Running::Form(form) => &form.private,
            Running::Other(private, _) => private,
        }
    }

    pub(crate) fn desktop(&self) -> Desktop {
        self.private().desktop()
    }

    /// The app's own account of what was done to it.
    pub(crate) fn fixture(&self) -> &Fixture {
        match &self.running {
            Running::Form(form) => form,
            Running::Other(_, log) => log.as_ref().expect("this app has no log"),
        }
    }
}

/// Takes a snapshot that no deadline has cut short.
pub(crate) fn read(builder: SnapshotBuilder<'_>) -> Result<Snapshot<'_>> {
    let snapshot = builder.timeout(PATIENCE).blocking()?;
    if snapshot.is_complete() { Ok(snapshot) } else { Err("the snapshot is incomplete".into()) }
}

/// An app's content can reach its tree some time after it is drawn.
fn read_until_landmark(
    desktop: &mut Desktop,
    subject: Subject,
    pid: u32,
) -> Result<Snapshot<'static>> {
    let landmark = Query::any().named(subject.landmark());
    let whole = support::poll(PATIENCE, || {
        let snapshot = read(desktop.snapshot(pid).detached()).ok()?;
        (!snapshot.all(&landmark).is_empty()).then_some(snapshot)
    });
    Ok(whole.ok_or_else(|| format!("no snapshot has an {landmark}"))?)
}

/// Waits until the page has loaded and the browser rests, and again after a reload if it has one.
fn load_page(private: &PrivateDesktop, subject: Subject, pid: u32, log: &Fixture) -> Result<()> {
    let loaded = |times| -> Result<()> {
        support::poll(PATIENCE, || (log.values("Page", "loaded").len() == times).then_some(()))
            .ok_or("the page did not load")?;
        // The browser builds the tree after that. One that never rests is read as it is.
        support::poll(LONGEST_SETTLING, || {
            let before = processor_time(pid)?;
            sleep(SETTLING / 2);
            (processor_time(pid)? <= before + IDLE_MS).then_some(())
        });
        Ok(())
    };
    loaded(1)?;
    if subject.is_reloaded() {
        read_until_landmark(&mut private.desktop(), subject, pid)?;
        support::xdotool(private, &["key", "F5"]);
        loaded(2)?;
    }
    Ok(())
}

/// The processor time of a process and its descendants, in milliseconds.
fn processor_time(pid: u32) -> Option<u64> {
    let mut system = System::new().ok()?;
    system.refresh_processes(ProcessesToUpdate::All, false);
    let parent = |pid: &Pid| system.process(*pid)?.parent();
    let is_ours = |it: &&Process| {
        let mut line = std::iter::successors(Some(it.pid()), parent);
        it.thread_kind().is_none() && line.any(|it| it.as_u32() == pid)
    };
    Some(system.processes().values().filter(is_ours).map(Process::accumulated_cpu_time).sum())
}

/// A command for a script in this folder, on the Python that has the system's toolkits.
pub(crate) fn python(private: &PrivateDesktop, script: &str) -> Command {
    let mut command = private.app_command("/usr/bin/python3");
    command.arg("-B").arg(Path::new(FOLDER).join(script));
    command
}

/// Starts an app, and gives the pid behind its window. Only X11 is asked, so its tree stays unread.
pub(crate) fn open(private: &PrivateDesktop, subject: Subject) -> Result<(u32, Option<Fixture>)> {
    let mut log = None;
    let mut page = |name: &str| {
        let (server, site) = support::serve(private, FOLDER.as_ref());
        log = Some(server);
        format!("{site}/{name}")
    };
    let (mut command, title) = match subject {
        Subject::Dialog => (python(private, "dialog.py"), "Invitation"),
        Subject::Mousepad => (private.app_command("mousepad"), "Untitled"),
        Subject::Gtk3 => (private.app_command("gtk3-widget-factory"), "factory"),
        Subject::Gtk4 => (private.app_command("gtk4-widget-factory"), "factory"),
        Subject::Qt => (python(private, "qt_form.py"), "Orders"),
        Subject::Writer => (support::libreoffice(private), "LibreOffice Writer"),
        Subject::Thunar => (private.app_command("thunar"), "letters"),
        Subject::Gimp => (private.app_command("gimp"), "GNU Image Manipulation Program"),
        Subject::Kcalc => (private.app_command("kcalc"), "KCalc"),
        Subject::Firefox | Subject::FirefoxReloaded => {
            (support::firefox(private, &page("article.html")), "Handbook")
        }
        Subject::Chromium | Subject::ChromiumReloaded => {
            (support::chromium(private, &page("table.html?rows=500")), "Orders")
        }
        Subject::Huge => (support::chromium(private, &page("table.html?rows=5000")), "Orders"),
        Subject::FormGtk3 | Subject::FormGtk4 | Subject::FormQt => unreachable!("it starts itself"),
    };
    match subject {
        Subject::Writer => command.arg("--writer"),
        // GTK 2 has a tree only with these modules.
        Subject::Gimp => command.arg("--no-splash").env("GTK_MODULES", "gail:atk-bridge"),
        Subject::Thunar => {
            let folder = private.home().join("letters");
            fs::create_dir(&folder)?;
            (0..2000)
                .try_for_each(|n| fs::write(folder.join(format!("file-{n:04}.txt")), "text"))?;
            command.arg(folder)
        }
        _ => &mut command,
    };
    if subject == Subject::Dialog {
        log = Some(Fixture::start(private, &mut command));
    } else {
        private.spawn(&mut command)?;
    }

    let pid = support::poll(2 * PATIENCE, || {
        let output = private.command("wmctrl").arg("-lp").output().ok()?;
        let windows = String::from_utf8_lossy(&output.stdout);
        windows
            .lines()
            .find(|line| line.to_lowercase().contains(&title.to_lowercase()))?
            .split_whitespace()
            .nth(2)?
            .parse()
            .ok()
    });
    let pid = pid.ok_or_else(|| format!("no window {title:?} opened: {}", private.output()))?;
    if subject == Subject::Thunar {
        // Its icon view exposes no files, and its list view does. A key that comes too early is lost,
        // and asking whether it was would spoil the first snapshot.
        for _ in 0..3 {
            sleep(SETTLING);
            support::xdotool(private, &["key", "ctrl+2"]);
        }
    }
    Ok((pid, log))
}
