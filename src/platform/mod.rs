//! The seam between the SDK and each OS.
//!
//! A backend translates. It does not filter, search, check policy, wait for an app to change, or
//! retry: the layers above do those once for every OS.
//!
//! Every method runs on the [`Desktop`](crate::Desktop)'s single-threaded Tokio runtime, so none
//! may block; blocking OS calls go to a worker thread. The caller enforces deadlines by dropping
//! the future, so whatever must be undone belongs in a `Drop`. An error from a call that may have
//! reached the app says so with [`Error::with_delivery`](crate::Error::with_delivery).

mod accessibility;
mod common;
mod devices;
mod environment;
mod process;
#[cfg(any(target_os = "windows", target_os = "macos", test))]
mod worker;

#[cfg(target_os = "linux")]
mod linux;
// All but their thin OS layers also compile elsewhere, to be tested against a model of the OS.
#[cfg(any(target_os = "macos", test))]
mod macos;
#[cfg(any(target_os = "windows", test))]
mod windows;

use std::sync::Arc;

use async_trait::async_trait;

pub(crate) use accessibility::{
    Accessibility, CellRange, Cells, Notice, Operation, Performed, ReadRequest, Subject,
};
pub(crate) use devices::{
    Capture, Clipboard, Held, Input, InputEvent, Screen, Shell, System, WindowControl,
};
pub(crate) use environment::Environment;
#[cfg(target_os = "linux")]
pub(crate) use linux::connect;
#[cfg(all(target_os = "linux", feature = "wayland", feature = "testing"))]
pub(crate) use linux::{EXTENSION_UUID, write_extension};
#[cfg(target_os = "macos")]
pub(crate) use macos::connect;
#[cfg(target_os = "windows")]
pub(crate) use windows::connect;

use crate::tree::Key;
use crate::{App, Point, Process, Result, Window};

/// One desktop, as the layers above see it. Each part connects to the OS on first use.
pub(crate) struct Platform {
    pub(crate) accessibility: Arc<dyn Accessibility>,
    /// Serves the windows that are marked `synthetic`, such as a tray that is not a real tree.
    pub(crate) synthetic: Arc<dyn Accessibility>,
    pub(crate) apps: Arc<dyn Apps>,
    pub(crate) windows: Arc<dyn Windows>,
    pub(crate) input: Arc<dyn Input>,
    pub(crate) screen: Arc<dyn Screen>,
    pub(crate) clipboard: Arc<dyn Clipboard>,
    pub(crate) shell: Arc<dyn Shell>,
    pub(crate) system: Arc<dyn System>,
}

impl Platform {
    /// The provider of `window`'s tree.
    pub(crate) fn tree_of(&self, window: &Window) -> &dyn Accessibility {
        if window.synthetic { &*self.synthetic } else { &*self.accessibility }
    }
}

/// What to start.
#[derive(Clone, Debug, Default)]
pub(crate) struct LaunchRequest {
    /// A program, a path, or the name of a desktop entry, bundle or shortcut.
    pub(crate) app: String,
    pub(crate) args: Vec<String>,
    pub(crate) env: Vec<(String, String)>,
    pub(crate) cwd: Option<std::path::PathBuf>,
}

/// What was started.
#[derive(Clone, Debug, Default)]
pub(crate) struct Spawned {
    /// A hint: the process may hand off to another and exit.
    pub(crate) process: Option<Process>,
    /// Names under which the app may appear.
    pub(crate) names: Vec<String>,
}

/// Running apps.
#[async_trait]
pub(crate) trait Apps: Send + Sync {
    /// Every process that has a window or an accessibility tree, once each, named by its program.
    /// No app is asked anything, so a frozen one costs nothing.
    async fn list(&self) -> Result<Vec<App>>;

    /// The one of those with this pid, if it can be found without listing them all.
    async fn quickly(&self, pid: u32) -> Option<App>;

    /// The name that the app gives itself. This may ask the app, and hang with it.
    async fn own_name(&self, app: &App) -> Result<Option<String>>;

    /// Names for `app` that are slow to look up, such as those of its desktop entry.
    async fn display_names(&self, app: &App) -> Vec<String>;

    /// A process with this program name or pid that [`list`](Self::list) does not show yet.
    async fn unlisted(&self, app: &crate::AppSelector) -> Option<Process>;

    /// Whether this very process, not a later one with its pid, still runs.
    async fn is_running(&self, process: Process) -> bool;

    /// Starts an app, with what its toolkit needs to expose a tree, and does not wait for it.
    async fn spawn(&self, request: &LaunchRequest) -> Result<Spawned>;

    /// Asks an app to quit, or with `force` kills it, and does not wait for it.
    async fn quit(&self, app: &App, force: bool) -> Result<()>;
}

/// A top-level window as the window system knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct WindowHandle {
    pub(crate) key: Key,
    pub(crate) pid: Option<u32>,
}

/// Top-level windows.
#[async_trait]
pub(crate) trait Windows: Send + Sync {
    /// The app's open windows of every [`WindowKind`](crate::WindowKind), read now.
    async fn list(&self, app: &App) -> Result<Vec<Window>>;

    /// The window with the keyboard focus. No app is asked.
    async fn active(&self) -> Result<Option<WindowHandle>>;

    /// The topmost window that takes clicks at `point`. No app is asked.
    async fn at(&self, point: Point) -> Result<Option<WindowHandle>>;

    /// Asks for a change to the window with this [`WindowHandle::key`], and does not wait for it.
    async fn control(&self, window: &Key, change: WindowControl) -> Result<()>;
}
