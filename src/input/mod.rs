//! The keyboard and the pointer.

mod aim;
mod desk;
mod hold;
mod keyboard;
mod keys;
mod pointer;

pub use aim::Spot;
pub(crate) use aim::{Aim, Place, Sighting};
pub(crate) use desk::{Desk, Menu};
pub use hold::Hold;
pub use keyboard::{Press, Typing};
pub(crate) use keys::IS_MAC;
pub use keys::{Button, KeyCombo, KeyName, Modifiers};
pub use pointer::{Drag, MouseClick};
