//! The arguments of the commands for apps, windows, notifications and the clipboard.

use std::path::PathBuf;

use agent_desktop::{Surface, WindowId, WindowSelector};
use clap::Args;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{Parsed, Word, words};

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Scope {
    /// The app's name or pid
    #[arg(long)]
    pub(crate) app: Option<String>,
    /// A window's id, from list-windows
    #[arg(long)]
    pub(crate) window_id: Option<Parsed<WindowId>>,
}

impl Scope {
    /// The window that is named, if one is.
    pub(crate) fn named(&self) -> Option<WindowSelector> {
        match (self.app.as_ref().map(WindowSelector::from), self.window_id.as_deref()) {
            (app, Some(id)) => Some(app.unwrap_or(WindowSelector::FOCUSED).window(*id)),
            (app, None) => app,
        }
    }

    pub(crate) fn or_focused(&self) -> WindowSelector {
        self.named().unwrap_or(WindowSelector::FOCUSED)
    }
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OfApp {
    /// The app's name
    #[arg(long)]
    pub(crate) app: Option<String>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct List {
    /// Only this app
    #[arg(long)]
    pub(crate) app: Option<String>,
    /// Deadline in ms (5000)
    #[arg(long, alias = "timeout")]
    pub(crate) timeout_ms: Option<u64>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Launch {
    /// A program, its path, or an app's name
    pub(crate) app: String,
    /// An argument for the program
    #[arg(long = "arg", value_name = "ARG", allow_hyphen_values = true)]
    #[serde(default)]
    pub(crate) args: Vec<String>,
    /// A variable for the program, NAME=VALUE
    #[arg(long)]
    #[serde(default)]
    pub(crate) env: Vec<String>,
    /// The folder to start it in
    #[arg(long)]
    pub(crate) cwd: Option<PathBuf>,
    /// Start it even if it is running
    #[arg(long)]
    #[serde(default)]
    pub(crate) no_attach: bool,
    /// Wait for a window, and give it the focus, also without --headed
    #[arg(long)]
    #[serde(default)]
    pub(crate) activate: bool,
    /// Deadline in ms (30000)
    #[arg(long, alias = "timeout-ms")]
    #[serde(alias = "timeout_ms")]
    pub(crate) timeout: Option<u64>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct CloseApp {
    /// The app's name or pid
    pub(crate) app: String,
    /// End it at once. Unsaved work is lost
    #[arg(long)]
    #[serde(default)]
    pub(crate) force: bool,
    /// Deadline in ms (5000)
    #[arg(long, alias = "timeout")]
    pub(crate) timeout_ms: Option<u64>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct FocusWindow {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) scope: Scope,
    /// Part of its title
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) title: Option<String>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ResizeWindow {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) scope: Scope,
    /// The new width
    #[arg(long)]
    pub(crate) width: f64,
    /// The new height
    #[arg(long)]
    pub(crate) height: f64,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[command(allow_negative_numbers = true)]
pub struct MoveWindow {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) scope: Scope,
    /// The new left edge
    #[arg(long)]
    pub(crate) x: f64,
    /// The new top edge
    #[arg(long)]
    pub(crate) y: f64,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct OpenSystemSurface {
    /// A shell surface that status lists
    #[arg(long)]
    pub(crate) surface: Parsed<Surface>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ListNotifications {
    /// Only this app's
    #[arg(long)]
    pub(crate) app: Option<String>,
    /// Only those with this text
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) text: Option<String>,
    /// At most this many
    #[arg(long)]
    pub(crate) limit: Option<usize>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Expected {
    /// Its index in list-notifications, from 1
    pub(crate) index: usize,
    /// The app that it must be from. This or --expected-title is needed
    #[arg(long)]
    pub(crate) expected_app: Option<String>,
    /// The title that it must have
    #[arg(long, allow_hyphen_values = true)]
    pub(crate) expected_title: Option<String>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct DismissNotification {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) which: Expected,
    /// Only if it is this app's
    #[arg(long)]
    pub(crate) app: Option<String>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct NotificationAction {
    #[command(flatten)]
    #[serde(flatten)]
    pub(crate) which: Expected,
    /// The button's label
    pub(crate) action: String,
}

words!(Format { Text, Auto, Image, FileUrls });

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClipboardGet {
    /// What to read (text). auto tries files, a picture, then text
    #[arg(long, value_parser = Word::<Format>::default())]
    pub(crate) format: Option<Format>,
    /// Where to save a picture
    #[arg(long)]
    pub(crate) out: Option<PathBuf>,
}

#[derive(Clone, Args, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ClipboardSet {
    /// The text
    #[arg(allow_hyphen_values = true, conflicts_with = "stdin")]
    pub(crate) text: Option<String>,
    /// Read the text from standard input, which keeps it out of the process list
    #[arg(long)]
    #[serde(skip)]
    pub(crate) stdin: bool,
    /// A PNG file, in place of text
    #[arg(long)]
    pub(crate) image: Option<PathBuf>,
    /// A file's path or file: URL, in place of a picture or text
    #[arg(long)]
    #[serde(default, alias = "file_urls")]
    pub(crate) file_url: Vec<String>,
}
