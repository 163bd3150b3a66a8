//! What this process may reach, and what the desktop offers.

use std::sync::Arc;

use async_trait::async_trait;

use super::api::{Fault, Win32};
use super::shell;
use super::tree::Trees;
use crate::platform::System;
use crate::{
    Capabilities, Error, ErrorCode, PermissionState, Permissions, Result, Route, ShellExtension,
};

/// The integrity level of an administrator's process.
const HIGH: u32 = 0x3000;

/// Windows hides the tree of a process with a higher integrity level and drops input to it, and
/// reports neither.
pub(super) fn require_reach(os: &dyn Win32, pid: u32, app: &str) -> Result<()> {
    let Ok(ours) = os.integrity(None) else { return Ok(()) };
    let is_above = match os.integrity(Some(pid)) {
        Ok(theirs) => theirs > ours,
        Err(fault) => fault == Fault::ACCESS_DENIED && ours < HIGH,
    };
    if !is_above || os.has_ui_access() {
        return Ok(());
    }
    let message =
        format!("{app} runs as administrator, or with other rights that this process lacks");
    Err(Error::new(ErrorCode::PermDenied, message)
        .with_detail("kind", "elevated_target")
        .with_suggestion("Start the app without elevation, or run this process as administrator."))
}

pub(super) struct Rights {
    pub(super) os: Arc<dyn Win32>,
    pub(super) trees: Arc<Trees>,
}

#[async_trait]
impl System for Rights {
    async fn permissions(&self, _request: bool) -> Result<Permissions> {
        let free = || PermissionState::NotRequired.into();
        Ok(Permissions { accessibility: free(), screen_recording: free(), automation: free() })
    }

    async fn capabilities(&self) -> Result<Capabilities> {
        let via = |route: &str| Route::Via(route.to_owned());
        let automation = match self.trees.probe().await {
            Ok(()) => via("UI Automation"),
            Err(error) => Route::Unavailable(error.message().to_owned()),
        };
        // Only the desktop that takes input tells where the pointer is.
        let on_screen = |route| match self.os.pointer() {
            Ok(_) => via(route),
            Err(_) => Route::Unavailable("the desktop is locked, or this session has none".into()),
        };
        let shell_surfaces = shell::surfaces(&*self.os);
        Ok(Capabilities {
            notifications: match shell_surfaces.is_empty() {
                true => Route::Unavailable("the Explorer shell is not running".into()),
                false => automation.clone(),
            },
            accessibility: automation,
            windows: via("Win32"),
            input: on_screen("SendInput"),
            capture: on_screen("GDI"),
            clipboard: via("Win32"),
            shell_surfaces,
        })
    }

    fn has_portable_refs(&self) -> bool {
        true
    }

    async fn install_extension(&self) -> Result<ShellExtension> {
        Err(ShellExtension::unneeded())
    }
}
