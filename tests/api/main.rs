//! Tests of the public API that need no desktop.

mod agents;
mod behaviour;
mod compile;
mod formats;
mod manual;
