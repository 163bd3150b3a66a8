//! Read and operate desktop apps through the accessibility tree, on Linux, Windows and macOS.
//!
//! Take a [`Snapshot`], act on one of its [`Ref`]s, and look again. A ref borrows its snapshot, and
//! is checked just before acting, so it reaches the right element or none. By default neither the
//! pointer nor the focus moves: see [`Policy`].
//!
//! ```no_run
//! use agent_desktop::{Desktop, Role};
//!
//! # async fn run() -> agent_desktop::Result<()> {
//! let mut desktop = Desktop::connect().await?;
//! let mut snapshot = desktop.snapshot("mousepad").interactive().compact().await?;
//! println!("{snapshot}");
//!
//! let outcome = snapshot.get(Role::MenuItem.named("New"))?.click().await?;
//! println!("{}: {}", outcome.delivery, snapshot.refresh().settled().await?);
//! # Ok(()) }
//! ```
//!
//! Every call ends in `.await`, on any executor, or in `.blocking()`, with none.
//!
//! | Feature | Adds |
//! |---|---|
//! | `tools` | A ready tool set with JSON Schemas, for agent frameworks |
//! | `testing` | A private real desktop and a scripted in-memory one, for test suites |

#![warn(missing_debug_implementations, unnameable_types)]

// The behaviour suite is written against the public API, and also runs on in-crate OS models.
#[cfg(test)]
extern crate self as agent_desktop;

mod action;
mod app;
mod call;
mod clipboard;
mod control;
mod desktop;
mod error;
mod extension;
mod input;
mod locator;
mod platform;
mod policy;
mod runtime;
mod screen;
mod shell;
mod snapshot;
mod surface;
mod system;
mod tree;
mod wait;
mod window;

#[cfg(feature = "testing")]
pub mod testing;
#[cfg(feature = "tools")]
pub mod tools;

pub use action::{
    Action, ActionBuilder, ChangedWindow, Changes, Direction, Mechanism, Observe, Observed,
    Observer, OpenedWindow, Outcome,
};
pub use app::{App, AppSelector, Process};
pub use call::Call;
pub use clipboard::{ClipboardContent, ClipboardFormat};
pub use control::{Done, Launch, Launched};
pub use desktop::{Connect, Desktop};
pub use error::{Delivery, Error, ErrorCode, Result};
pub use extension::ShellExtension;
pub use input::{
    Button, Drag, Hold, KeyCombo, KeyName, Modifiers, MouseClick, Press, Spot, Typing,
};
pub use locator::{Assertion, Expect, Locator, expect};
pub use policy::Policy;
pub use screen::{Color, Display, Image, OverlayStyle, Screenshot};
pub use shell::{Dismissals, Notification, NotificationFilter};
pub use snapshot::{Ref, Refresh, Snapshot, SnapshotBuilder, Table, TableBuilder, Target};
pub use surface::{OpenSurface, Surface};
pub use system::{Capabilities, Permission, PermissionState, Permissions, Route};
pub use tree::{
    Actions, Diff, DiffNode, Element, Node, Outline, Point, Query, Rect, RefId, Role, SnapshotId,
    States, Tree, Update,
};
pub use wait::{
    Baseline, Condition, Event, EventKind, Events, Gone, NotificationBaseline, Occurrence,
    Transition, Wait,
};
pub use window::{Window, WindowId, WindowKind, WindowSelector};

/// Compiles the Rust in the manual. `testing` has its own page.
#[cfg(doctest)]
#[doc = include_str!("../README.md")]
#[doc = include_str!("../docs/actions.md")]
#[doc = include_str!("../docs/agents.md")]
#[doc = include_str!("../docs/desktop.md")]
#[doc = include_str!("../docs/locators.md")]
#[doc = include_str!("../docs/shell.md")]
#[doc = include_str!("../docs/snapshots.md")]
#[doc = include_str!("../docs/waits.md")]
struct Manual;
