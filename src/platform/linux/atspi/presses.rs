//! Presses that have been sent and have not yet landed.
//!
//! GTK4 and Qt show a button as pressed for a moment before it fires, and nothing in the tree
//! says so. Meanwhile a second press of that button is swallowed, a write would overtake the
//! press, and a row may be about to show other data. So whatever depends on the press waits for
//! it, while presses of different buttons keep their order and need not.
//!
//! A browser fires at once and keeps the order, but its tree trails the page. There only the checks
//! of a row and of the focus wait, and bounds wait for a scroll.
//!
//! The next press may come from another process, so each is an empty file in the user's runtime
//! directory, which is in memory.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use atspi::Role as Native;

use super::object::Object;
use super::toolkit::Toolkit;
use crate::platform::Environment;

/// How far a browser's tree trails its page.
const TREE_DELAY: Duration = Duration::from_millis(150);
/// Chromium reports where things are at most twice a second.
const SCROLL_DELAY: Duration = Duration::from_millis(600);

/// The toolkit's own delay, and time for the app's handler to start.
fn press_delay(toolkit: Toolkit) -> Option<Duration> {
    match toolkit {
        Toolkit::Gtk4 { .. } => Some(Duration::from_millis(275)),
        Toolkit::Qt => Some(Duration::from_millis(125)),
        Toolkit::Chromium | Toolkit::Gecko => Some(TREE_DELAY),
        _ => None,
    }
}

pub(super) struct Presses {
    folder: Option<PathBuf>,
}

fn press_name(button: &Object) -> String {
    format!("press-{}-{}", button.peer.pid, button.path.rsplit('/').next().unwrap_or_default())
}

fn scroll_name(object: &Object) -> String {
    format!("scroll-{}-", object.peer.pid)
}

impl Presses {
    pub(super) fn new(environment: &Environment) -> Self {
        let runtime = environment.get("XDG_RUNTIME_DIR").map(PathBuf::from);
        Self { folder: runtime.map(|runtime| runtime.join("agent-desktop-presses")) }
    }

    pub(super) async fn note(&self, button: &Object) {
        if let Some(delay) = press_delay(button.toolkit()) {
            self.record(&press_name(button), delay).await;
        }
    }

    pub(super) async fn note_scroll(&self, object: &Object) {
        if object.toolkit() == Toolkit::Chromium {
            self.record(&scroll_name(object), SCROLL_DELAY).await;
        }
    }

    /// Waits for the presses in its app that a read of `root` must see.
    pub(super) async fn let_land(&self, root: &Object, to_act: bool) {
        let Some(delay) = press_delay(root.toolkit()) else { return };
        let mut pending = self.pending(&format!("press-{}-", root.peer.pid), delay);
        if to_act && !pending.is_empty() && root.role().await == Some(Native::Button) {
            pending.retain(|(name, _)| *name == press_name(root));
        }
        wait_out(pending).await;
    }

    /// Waits until bounds are true again after a scroll, lest the pointer go where a row once was.
    pub(super) async fn let_scroll_show(&self, root: &Object) {
        if root.toolkit() == Toolkit::Chromium {
            wait_out(self.pending(&scroll_name(root), SCROLL_DELAY)).await;
        }
    }

    /// Waits for a browser's window that has been woken. One that was woken a moment ago is awake.
    pub(super) async fn let_wake(&self, frame: &Object) {
        let name = format!("wake-{}-", press_name(frame));
        if self.pending(&name, SCROLL_DELAY).is_empty() {
            self.record(&name, TREE_DELAY).await;
        }
        wait_out(self.pending(&name, TREE_DELAY)).await;
    }

    /// What cannot be recorded is waited out at once.
    async fn record(&self, name: &str, delay: Duration) {
        let create = |folder: &PathBuf| {
            fs::create_dir_all(folder).and_then(|()| fs::File::create(folder.join(name)))
        };
        if self.folder.as_ref().is_none_or(|folder| create(folder).is_err()) {
            tokio::time::sleep(delay).await;
        }
    }

    /// The records with this prefix that are younger than `delay`, and how long each has to go.
    fn pending(&self, prefix: &str, delay: Duration) -> Vec<(String, Duration)> {
        let mut pending = Vec::new();
        for file in self.folder.iter().flat_map(fs::read_dir).flatten().flatten() {
            let modified = file.metadata().and_then(|data| data.modified());
            let name = file.file_name().to_string_lossy().into_owned();
            match modified.map(|at| at.elapsed().unwrap_or_default()) {
                Ok(age) if age < delay && name.starts_with(prefix) => {
                    pending.push((name, delay - age))
                }
                Ok(age) if age < SCROLL_DELAY => {}
                _ => drop(fs::remove_file(file.path())),
            }
        }
        pending
    }
}

async fn wait_out(pending: Vec<(String, Duration)>) {
    if let Some(left) = pending.into_iter().map(|(_, left)| left).max() {
        tokio::time::sleep(left).await;
    }
}
