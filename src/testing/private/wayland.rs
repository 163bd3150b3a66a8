//! What all Wayland desktops share.

use std::fs;
use std::path::PathBuf;

use super::session::{Child, Session};
use super::{Program, Result};

pub(super) const XWAYLAND: Program = Program { name: "Xwayland", package: "xwayland" };

/// Without these, some toolkits prefer Xwayland or look for a GPU.
const SETTINGS: [(&str, &str); 6] = [
    ("XDG_SESSION_TYPE", "wayland"),
    ("GDK_BACKEND", "wayland"),
    ("QT_QPA_PLATFORM", "wayland"),
    ("MOZ_ENABLE_WAYLAND", "1"),
    ("ELECTRON_OZONE_PLATFORM_HINT", "wayland"),
    ("LIBGL_ALWAYS_SOFTWARE", "1"),
];

pub(super) fn prepare(session: &mut Session, desktop: &str) {
    for (name, value) in SETTINGS {
        session.set(name, value);
    }
    session.set("XDG_CURRENT_DESKTOP", desktop);
}

/// A compositor chooses its own addresses, and tells them only to the programs that it starts.
pub(super) struct Announcement(PathBuf);

impl Announcement {
    /// What the compositor has to run once it is ready.
    pub(super) const COMMAND: &str = "sh ../announce";

    const SCRIPT: &str = "env > ../announcing && mv ../announcing ../announced";
    const ADDRESSES: [&str; 4] = ["WAYLAND_DISPLAY", "SWAYSOCK", "DISPLAY", "XAUTHORITY"];

    pub(super) fn create(session: &Session) -> Result<Self> {
        session.write("announce", Self::SCRIPT)?;
        Ok(Self(session.path("announced")))
    }

    /// Waits for the addresses, and puts them in the session's environment.
    pub(super) fn adopt(self, session: &mut Session, what: &str, server: &Child) -> Result<()> {
        let announced = session.wait_for(what, server, || fs::read_to_string(&self.0).ok())?;
        for (name, value) in announced.lines().filter_map(|line| line.split_once('=')) {
            if Self::ADDRESSES.contains(&name) {
                session.set(name, value);
            }
            if let ("DISPLAY", Some(number)) = (name, value.strip_prefix(':')) {
                session.reap_display(number)?;
            }
        }
        Ok(())
    }
}
