//! The flags that every command takes.

use std::path::PathBuf;
use std::str::FromStr;

use agent_desktop::{Error, Policy, Query, Result, Role};
use clap::Args;
use serde::{Deserialize, Serialize};

use crate::envelope::invalid;

/// The flags that are accepted before or after any command. Set them on a `Globals::default()`.
#[derive(Clone, Debug, Default, Args, Serialize, Deserialize)]
#[command(next_help_heading = "Global options", about = None, long_about = None)]
#[non_exhaustive]
pub struct Globals {
    /// Allow the real pointer and keyboard, and changes of focus
    #[arg(long, global = true)]
    pub headed: bool,
    /// Allow no change at all. It beats --headed
    #[arg(long, global = true)]
    pub observe_only: bool,
    /// Reach only this app. Repeat it for several
    #[arg(long, global = true, value_name = "APP")]
    pub allow_app: Vec<String>,
    /// The session whose refs and trace to use (AGENT_DESKTOP_SESSION)
    #[arg(long, global = true, value_name = "ID")]
    pub session: Option<String>,
    /// Who is acting, in a session of several agents (AGENT_DESKTOP_AGENT_ID)
    #[arg(long, global = true, value_name = "ID")]
    pub agent_id: Option<String>,
    /// Append redacted JSON lines to this file, in place of the session's trace
    #[arg(long, global = true, value_name = "PATH")]
    pub trace: Option<PathBuf>,
    /// Fail if the trace cannot be written
    #[arg(long, global = true)]
    pub trace_strict: bool,
    /// Afterwards, wait for an element and give a snapshot. Either half may be left out
    #[arg(short, long, global = true, value_name = "ROLE:TEXT")]
    pub wait_for: Option<String>,
    /// Afterwards, wait until there is no such element
    #[arg(long, global = true, value_name = "ROLE:TEXT", conflicts_with = "wait_for")]
    pub wait_for_gone: Option<String>,
    /// The deadline of that wait in ms (30000)
    #[arg(long, global = true, value_name = "MS")]
    pub wait_timeout: Option<u64>,
    /// Write a page that shows what a snapshot or action saw, to --screenshot
    #[arg(long, global = true)]
    pub debug: bool,
    /// Where --debug writes its page
    #[arg(long, global = true, value_name = "PAGE.html")]
    pub screenshot: Option<PathBuf>,
}

impl Globals {
    /// Fills the session and the agent from the environment, where no flag gave them.
    #[must_use]
    pub fn or_environment(mut self) -> Self {
        let variable = |name| {
            let value = std::env::var_os(name).filter(|value| !value.is_empty());
            value.map(|value| value.to_string_lossy().into_owned())
        };
        self.session = self.session.or_else(|| variable("AGENT_DESKTOP_SESSION"));
        self.agent_id = self.agent_id.or_else(|| variable("AGENT_DESKTOP_AGENT_ID"));
        self
    }

    pub(crate) fn policy(&self) -> Policy {
        match self {
            Self { observe_only: true, .. } => Policy::ObserveOnly,
            Self { headed: true, .. } => Policy::Headed,
            _ => Policy::Headless,
        }
    }
}

/// `role:text`, of which one half may be missing.
pub(crate) struct Selector(pub(crate) Query);

impl FromStr for Selector {
    type Err = Error;

    fn from_str(selector: &str) -> Result<Self> {
        let (role, text) = selector.split_once(':').unwrap_or((selector, ""));
        let advice = "Write role:text, role or :text, as in button:Save.";
        let query = match (role.trim(), text.trim()) {
            ("", "") => return Err(invalid("the selector names no role and no text", advice)),
            ("", _) => Query::any(),
            (role, _) => role.parse::<Role>().map_err(|it| invalid(it.message(), advice))?.into(),
        };
        Ok(Self(if text.trim().is_empty() { query } else { query.text_contains(text.trim()) }))
    }
}
