//! Acting on an element: the right one or none, and an honest account of it.

mod builder;
mod checks;
mod identity;
mod observe;
mod outcome;
mod physical;
mod run;
mod select;

use serde::{Deserialize, Serialize};

pub use builder::ActionBuilder;
pub(crate) use builder::{Findable, verbs};
pub(crate) use identity::Rigour;
pub(crate) use observe::can_take;
#[cfg(feature = "tools")]
pub(crate) use observe::first_rows;
pub use observe::{ChangedWindow, Changes, Observe, Observed, Observer, OpenedWindow};
pub use outcome::{Mechanism, Outcome};

use crate::tree::text;
use crate::{Error, Result};

/// Something to do to an element. Each has a method on [`Ref`](crate::Ref) that describes it.
#[derive(Clone, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Action {
    /// [`Ref::click`](crate::Ref::click)
    Click,
    /// [`Ref::double_click`](crate::Ref::double_click)
    DoubleClick,
    /// [`Ref::triple_click`](crate::Ref::triple_click)
    TripleClick,
    /// [`Ref::right_click`](crate::Ref::right_click)
    RightClick,
    /// [`Ref::type_text`](crate::Ref::type_text)
    Type(String),
    /// [`Ref::set_value`](crate::Ref::set_value)
    SetValue(String),
    /// [`Ref::clear`](crate::Ref::clear)
    Clear,
    /// [`Ref::focus`](crate::Ref::focus)
    Focus,
    /// [`Ref::select`](crate::Ref::select)
    Select(String),
    /// [`Ref::toggle`](crate::Ref::toggle)
    Toggle,
    /// [`Ref::check`](crate::Ref::check)
    Check,
    /// [`Ref::uncheck`](crate::Ref::uncheck)
    Uncheck,
    /// [`Ref::expand`](crate::Ref::expand)
    Expand,
    /// [`Ref::collapse`](crate::Ref::collapse)
    Collapse,
    /// [`Ref::scroll`](crate::Ref::scroll)
    Scroll(Direction, u32),
    /// [`Ref::scroll_to`](crate::Ref::scroll_to)
    ScrollTo,
}

impl Action {
    /// Its name, without its text: `set-value`.
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// Leaves out the text, which may be a password.
impl std::fmt::Debug for Action {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}

/// Which way to scroll: towards which part of the content.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Direction {
    /// Towards the start.
    Up,
    /// Towards the end.
    #[default]
    Down,
    /// Towards the left edge.
    Left,
    /// Towards the right edge.
    Right,
}

impl std::str::FromStr for Direction {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match text::keyword(word).as_str() {
            "up" => Ok(Self::Up),
            "down" => Ok(Self::Down),
            "left" => Ok(Self::Left),
            "right" => Ok(Self::Right),
            _ => Err(Error::invalid(format!("{word:?} is not a direction"))
                .with_suggestion("Use up, down, left or right.")),
        }
    }
}
