//! What the OS permits, and what this desktop offers.

use serde::Serialize;

use crate::{Call, Desktop, Surface};

/// Whether the OS allows something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum PermissionState {
    /// It is allowed.
    Granted,
    /// It is not allowed, or the service is missing.
    Denied,
    /// This OS has no such permission.
    NotRequired,
    /// The OS does not tell.
    Unknown,
}

/// One permission, and how to get it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Permission {
    /// Whether it is given.
    pub state: PermissionState,
    /// What to do if it is not.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub suggestion: Option<String>,
}

impl From<PermissionState> for Permission {
    fn from(state: PermissionState) -> Self {
        Self { state, suggestion: None }
    }
}

/// The permissions that this process has.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Permissions {
    /// To read and operate other apps.
    pub accessibility: Permission,
    /// To take screenshots.
    pub screen_recording: Permission,
    /// To script other apps.
    pub automation: Permission,
}

/// How this desktop provides one thing, or why it does not.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Route {
    /// It is provided by this API or protocol.
    Via(String),
    /// It is missing, for this reason.
    Unavailable(String),
}

/// What this desktop offers, found by probing it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Capabilities {
    /// Reading and operating apps.
    pub accessibility: Route,
    /// Moving, resizing and focusing windows.
    pub windows: Route,
    /// The real pointer and keyboard.
    pub input: Route,
    /// Screenshots.
    pub capture: Route,
    /// The clipboard.
    pub clipboard: Route,
    /// Listing notifications.
    pub notifications: Route,
    /// The shell surfaces that it has. Every desktop has [`Surface::OF_APPS`].
    pub shell_surfaces: Vec<Surface>,
}

impl Desktop {
    /// The permissions that this process has. Nobody is prompted.
    pub fn permissions(&self) -> Call<'static, Permissions> {
        Call::new(
            self,
            |desktop, _| async move { desktop.platform().system.permissions(false).await },
        )
    }

    /// Lets the OS prompt the user for the permissions that are missing.
    pub fn request_permissions(&self) -> Call<'static, Permissions> {
        Call::new(
            self,
            |desktop, _| async move { desktop.platform().system.permissions(true).await },
        )
    }

    /// What this desktop offers, and by which routes.
    pub fn capabilities(&self) -> Call<'static, Capabilities> {
        Call::new(self, |desktop, _| async move { desktop.platform().system.capabilities().await })
    }

    /// Whether an [exported](crate::Snapshot::export) snapshot can be acted on by another process.
    /// On macOS an element is known only to the process that read it.
    pub fn has_portable_refs(&self) -> bool {
        self.platform().system.has_portable_refs()
    }
}
