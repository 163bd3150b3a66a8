//! Permissions, and what this Mac offers.

use async_trait::async_trait;

use super::os::{Failure, Os};
use super::{Mac, off_thread, shell};
use crate::platform::System;
use crate::{
    Capabilities, Error, ErrorCode, Permission, PermissionState, Permissions, Result, Route,
    ShellExtension,
};

const GRANT_ACCESSIBILITY: &str = "Open System Settings > Privacy & Security > Accessibility, and \
    turn on the app that started this program, such as your terminal or editor. If it is not \
    listed, requesting the permission adds it (permissions --request).";
const GRANT_RECORDING: &str = "Open System Settings > Privacy & Security > Screen & System Audio \
    Recording, turn on the app that started this program, such as your terminal or editor, and \
    restart that app. If it is not listed, requesting the permission adds it (permissions --request).";

pub(super) fn not_trusted() -> Error {
    Error::new(
        ErrorCode::PermDenied,
        "macOS has not given this program the Accessibility permission",
    )
    .with_suggestion(GRANT_ACCESSIBILITY)
}

/// Without the permission macOS drops posted events, and reports nothing.
pub(super) fn require_trust(os: &impl Os) -> Result<()> {
    if os.is_trusted(false) { Ok(()) } else { Err(not_trusted()) }
}

pub(super) fn require_recording(os: &impl Os) -> Result<()> {
    let message = "macOS has not given this program the Screen Recording permission";
    let denied = || Error::new(ErrorCode::PermDenied, message).with_suggestion(GRANT_RECORDING);
    if os.may_record(false) { Ok(()) } else { Err(denied()) }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Absent(api) => Self::new(
                ErrorCode::PlatformNotSupported,
                format!("this version of macOS lacks {api}"),
            ),
            Failure::Gone => Self::new(ErrorCode::WindowNotFound, "the window or display is gone")
                .with_suggestion("List the windows again (list-windows)."),
            Failure::Refused(why) => {
                Self::new(ErrorCode::ActionFailed, format!("macOS refused: {why}"))
            }
        }
    }
}

fn permission(granted: bool, how: &str) -> Permission {
    match granted {
        true => PermissionState::Granted.into(),
        false => Permission { state: PermissionState::Denied, suggestion: Some(how.to_owned()) },
    }
}

#[async_trait]
impl<O: Os> System for Mac<O> {
    async fn permissions(&self, request: bool) -> Result<Permissions> {
        off_thread(&self.os, move |os| {
            Ok(Permissions {
                accessibility: permission(os.is_trusted(request), GRANT_ACCESSIBILITY),
                screen_recording: permission(os.may_record(request), GRANT_RECORDING),
                // No app is scripted.
                automation: PermissionState::NotRequired.into(),
            })
        })
        .await
    }

    async fn capabilities(&self) -> Result<Capabilities> {
        off_thread(&self.os, |os| {
            let route = |allowed: &Result<()>, api: &str| match allowed {
                Ok(()) => Route::Via(api.to_owned()),
                Err(error) => Route::Unavailable(error.message().to_owned()),
            };
            let trusted = super::windows::server_windows(os, true).and_then(|_| require_trust(os));
            Ok(Capabilities {
                accessibility: route(&trusted, "AXUIElement"),
                windows: route(&trusted, "AXUIElement"),
                input: route(&trusted, "CGEvent"),
                capture: route(&require_recording(os), "ScreenCaptureKit"),
                clipboard: Route::Via("NSPasteboard".to_owned()),
                notifications: route(&trusted, "Notification Center's accessibility tree"),
                shell_surfaces: shell::SURFACES.to_vec(),
            })
        })
        .await
    }

    fn has_portable_refs(&self) -> bool {
        false
    }

    async fn install_extension(&self) -> Result<ShellExtension> {
        Err(ShellExtension::unneeded())
    }
}
