//! Desktops for test suites.
//!
//! `PrivateDesktop` is a real Linux desktop that nothing else shares. [`ScriptedDesktop`] is made
//! up in memory, and needs no display on any OS.

#[cfg(target_os = "linux")]
mod private;
pub(crate) mod scripted;

#[cfg(target_os = "linux")]
pub use private::{Child, Compositor, PrivateDesktop, PrivateDesktopBuilder};
pub use scripted::{LogEntry, ScriptedApp, ScriptedDesktop, Signal, Ui, Widget, WidgetId};

/// Compiles the Rust in this module's page of the manual, which uses both desktops.
#[cfg(all(doctest, target_os = "linux"))]
#[doc = include_str!("../../docs/testing.md")]
struct Manual;

// The models of other OSes run the behaviour suite from inside the crate.
#[cfg(test)]
#[path = "../../tests/behaviour/scripted.rs"]
pub(crate) mod scripted_form;
#[cfg(test)]
#[path = "../../tests/behaviour/mod.rs"]
pub(crate) mod suite;
