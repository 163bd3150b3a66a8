//! Tests on real apps in private desktops.

#![cfg(target_os = "linux")]

mod agents;
mod apps;
mod behaviour;
mod devices;
mod faults;
mod pages;
mod private_desktop;
pub mod shell;
mod snapshots;
pub mod support;
mod tasks;
