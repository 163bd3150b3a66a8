//! Keys, buttons and their text forms.

use std::fmt;
use std::str::FromStr;

use bitflags::bitflags;
use serde::{Deserialize, Serialize};

use crate::tree::{as_text, text};
use crate::{Error, ErrorCode, Result};

pub(crate) const IS_MAC: bool = matches!(std::env::consts::OS.as_bytes(), b"macos");

bitflags! {
    /// Modifier keys. As text they are joined by `+` or `,`: `ctrl+shift`.
    #[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
    #[serde(into = "String", try_from = "String")]
    pub struct Modifiers: u8 {
        /// Control.
        const CTRL = 1;
        /// Alt, or Option.
        const ALT = 1 << 1;
        /// Shift.
        const SHIFT = 1 << 2;
        /// Command, Super or Windows.
        const META = 1 << 3;
    }
}

/// One key, by what it means and not where it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum KeyName {
    /// The key that gives this character. A letter is in lower case.
    Char(char),
    /// A function key, from 1 to 24.
    F(u8),
    /// Return or Enter.
    Return,
    /// Escape.
    Escape,
    /// Tab.
    Tab,
    /// The key that erases before the caret.
    Backspace,
    /// The key that erases after the caret.
    ForwardDelete,
    /// Insert.
    Insert,
    /// The up arrow.
    Up,
    /// The down arrow.
    Down,
    /// The left arrow.
    Left,
    /// The right arrow.
    Right,
    /// Home.
    Home,
    /// End.
    End,
    /// Page Up.
    PageUp,
    /// Page Down.
    PageDown,
    /// The context-menu key.
    Menu,
    /// Control by itself.
    Ctrl,
    /// Alt by itself.
    Alt,
    /// Shift by itself.
    Shift,
    /// Command, Super or Windows by itself.
    Meta,
}

/// A key with the modifiers held for it.
///
/// As text, its parts are joined by `+`, and case and spaces do not matter, except that a capital
/// letter by itself adds Shift. `delete` is the key that erases before the caret.
///
/// ```
/// use agent_desktop::{KeyCombo, KeyName, Modifiers};
///
/// let combo: KeyCombo = "Shift + Control + S".parse()?;
/// assert_eq!((combo.modifiers, combo.key), (Modifiers::CTRL | Modifiers::SHIFT, KeyName::Char('s')));
/// assert_eq!(combo.to_string(), "ctrl+shift+s");
/// # Ok::<(), agent_desktop::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct KeyCombo {
    /// What is held.
    pub modifiers: Modifiers,
    /// What is pressed.
    pub key: KeyName,
}

impl From<KeyName> for KeyCombo {
    fn from(key: KeyName) -> Self {
        Self { modifiers: Modifiers::empty(), key }
    }
}

/// A button of the pointer.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(into = "String", try_from = "String")]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Button {
    /// The primary button.
    #[default]
    Left,
    /// The wheel button.
    Middle,
    /// The secondary button.
    Right,
}

/// The names of each key. The first is the one that is printed.
const NAMES: &[(KeyName, &[&str])] = &[
    (KeyName::Ctrl, &["ctrl", "control"]),
    (KeyName::Alt, &["alt", "option", "opt"]),
    (KeyName::Shift, &["shift"]),
    (KeyName::Meta, &["meta", "cmd", "command", "super", "win"]),
    (KeyName::Return, &["return", "enter"]),
    (KeyName::Escape, &["escape", "esc"]),
    (KeyName::Tab, &["tab"]),
    (KeyName::Char(' '), &["space"]),
    (KeyName::Backspace, &["backspace", "delete"]),
    (KeyName::ForwardDelete, &["forwarddelete", "del"]),
    (KeyName::Insert, &["insert", "ins"]),
    (KeyName::Up, &["up", "arrowup"]),
    (KeyName::Down, &["down", "arrowdown"]),
    (KeyName::Left, &["left", "arrowleft"]),
    (KeyName::Right, &["right", "arrowright"]),
    (KeyName::Home, &["home"]),
    (KeyName::End, &["end"]),
    (KeyName::PageUp, &["pageup", "pgup"]),
    (KeyName::PageDown, &["pagedown", "pgdn"]),
    (KeyName::Menu, &["menu", "contextmenu"]),
    (KeyName::Char('+'), &["plus"]),
    (KeyName::Char('-'), &["minus"]),
    (KeyName::Char(','), &["comma"]),
    (KeyName::Char('.'), &["period"]),
];

const MODIFIER_KEYS: [(Modifiers, KeyName); 4] = [
    (Modifiers::CTRL, KeyName::Ctrl),
    (Modifiers::ALT, KeyName::Alt),
    (Modifiers::SHIFT, KeyName::Shift),
    (Modifiers::META, KeyName::Meta),
];

/// Shortcuts that close or leave the app, lock the screen or end the session.
const BLOCKED: &str = match IS_MAC {
    true => "meta+q meta+tab meta+alt+escape meta+shift+backspace",
    false => {
        "alt+f4 alt+tab alt+f2 meta+l meta+d meta+tab ctrl+alt+t ctrl+alt+l ctrl+alt+backspace \
         ctrl+alt+forwarddelete"
    }
};

impl Modifiers {
    /// The one of everyday shortcuts such as Select All.
    pub(crate) const PRIMARY: Self = if IS_MAC { Self::META } else { Self::CTRL };

    pub(crate) fn keys(self) -> impl Iterator<Item = KeyName> {
        MODIFIER_KEYS.into_iter().filter(move |(it, _)| self.contains(*it)).map(|(_, key)| key)
    }
}

impl KeyCombo {
    /// In the order in which they go down.
    pub(crate) fn keys(self) -> impl Iterator<Item = KeyName> {
        self.modifiers.keys().filter(move |key| *key != self.key).chain([self.key])
    }

    /// Refuses a shortcut that acts on the session and not in an app.
    pub(super) fn require_harmless(self) -> Result<()> {
        let listed = BLOCKED.split(' ').filter_map(|combo| combo.parse::<Self>().ok());
        let consoles = (1..=12).filter(|_| !IS_MAC).map(|number| Self {
            modifiers: Modifiers::CTRL | Modifiers::ALT,
            key: KeyName::F(number),
        });
        let is_this = |it: Self| it.key == self.key && self.modifiers.contains(it.modifiers);
        let opens_shell = !IS_MAC && self.keys().eq([KeyName::Meta]);
        if !opens_shell && !listed.chain(consoles).any(is_this) {
            return Ok(());
        }
        let message = format!("{self} can close an app, leave it or lock the session");
        Err(Error::new(ErrorCode::PolicyDenied, message)
            .with_suggestion("If that is what you mean, allow it with force (--force)."))
    }
}

impl FromStr for KeyName {
    type Err = Error;

    fn from_str(name: &str) -> Result<Self> {
        let name = if name == " " { name } else { name.trim() };
        if let Some(character) = name.parse::<char>().ok().filter(|it| !it.is_control()) {
            let lower = character.to_lowercase().to_string();
            return Ok(Self::Char(lower.parse().unwrap_or(character)));
        }
        let word = text::keyword(name);
        let named = NAMES.iter().find(|(_, names)| names.contains(&word.as_str()));
        let number = word.strip_prefix('f').and_then(|digits| digits.parse().ok());
        let function = number.filter(|number| (1..=24).contains(number)).map(Self::F);
        named.map(|(key, _)| *key).or(function).ok_or_else(|| {
            let near = text::nearest(&word, NAMES.iter().map(|(_, names)| names[0]), |it| it);
            Error::invalid(format!("{:?} is not a key", text::shorten(name, 40)))
                .with_candidates(near.into_iter().map(str::to_owned))
                .with_suggestion(
                    "Join modifiers and one key with +, as in ctrl+shift+s. A key is one \
                     character, f1 to f24, or a name such as return, escape, tab, space or left.",
                )
        })
    }
}

impl fmt::Display for KeyName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (NAMES.iter().find(|(key, _)| key == self), self) {
            (Some((_, names)), _) => f.write_str(names[0]),
            (None, Self::Char(character)) => character.fmt(f),
            (None, Self::F(number)) => write!(f, "f{number}"),
            (None, other) => write!(f, "{other:?}"),
        }
    }
}

impl FromStr for Modifiers {
    type Err = Error;

    fn from_str(list: &str) -> Result<Self> {
        let modifier = |name: &str| {
            let key = name.parse().ok();
            let found = MODIFIER_KEYS.into_iter().find(|(_, it)| Some(*it) == key);
            found.map(|(modifier, _)| modifier).ok_or_else(|| {
                Error::invalid(format!("{:?} is not a modifier", text::shorten(name.trim(), 40)))
                    .with_suggestion("Use ctrl, alt, shift or meta, and only one other key.")
            })
        };
        list.split(['+', ',']).filter(|_| !list.trim().is_empty()).map(modifier).collect()
    }
}

impl fmt::Display for Modifiers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.keys().map(|key| key.to_string()).collect::<Vec<_>>().join("+"))
    }
}

impl FromStr for KeyCombo {
    type Err = Error;

    fn from_str(combo: &str) -> Result<Self> {
        let combo = if combo == " " { combo } else { combo.trim() };
        // The last character is never a joint, so that `ctrl++` is Control and the plus key.
        let last = combo.char_indices().next_back().map_or(0, |(start, _)| start);
        let Some(joint) = combo[..last].rfind('+') else {
            let key: KeyName = combo.parse()?;
            let is_capital = combo.parse().is_ok_and(|typed| key != KeyName::Char(typed));
            let modifiers = if is_capital { Modifiers::SHIFT } else { Modifiers::empty() };
            return Ok(Self { modifiers, key });
        };
        Ok(Self { modifiers: combo[..joint].parse()?, key: combo[joint + 1..].parse()? })
    }
}

impl fmt::Display for KeyCombo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.modifiers.keys().try_for_each(|key| write!(f, "{key}+"))?;
        self.key.fmt(f)
    }
}

impl FromStr for Button {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        let all = [Self::Left, Self::Middle, Self::Right];
        all.into_iter().find(|button| button.to_string() == text::keyword(word)).ok_or_else(|| {
            Error::invalid(format!("{:?} is not a button", text::shorten(word, 40)))
                .with_suggestion("Use left, right or middle.")
        })
    }
}

as_text!(Modifiers);
as_text!(KeyCombo);
as_text!(Button);

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(" Cmd + SHIFT + z ", "shift+meta+z")]
    #[case("A", "shift+a")]
    #[case("É", "shift+é")]
    #[case("ctrl+A", "ctrl+a")]
    #[case("ctrl++", "ctrl+plus")]
    #[case("ctrl + +", "ctrl+plus")]
    #[case("ctrl+,", "ctrl+comma")]
    #[case("+", "plus")]
    #[case(" ", "space")]
    #[case("Page_Down\r\n", "pagedown")]
    #[case("delete", "backspace")]
    #[case("option+F12", "alt+f12")]
    #[case("ctrl+shift", "ctrl+shift")]
    fn combos_parse_as_people_type_them(#[case] typed: &str, #[case] meant: &str) {
        assert_eq!(typed.parse::<KeyCombo>().unwrap().to_string(), meant);
    }

    #[rstest]
    fn a_bad_combo_is_refused(
        #[values("", "ctrl+", "a+b", "f0", "f25", "retrun", "\u{7}")] typed: &str,
    ) {
        let error = typed.parse::<KeyCombo>().unwrap_err();
        assert_eq!(error.code(), ErrorCode::InvalidArgs);
        assert!(error.suggestion().is_some());
    }

    #[rstest]
    #[case("Alt+F4", !IS_MAC)]
    #[case("shift+alt+tab", !IS_MAC)]
    #[case("super", !IS_MAC)]
    #[case("ctrl+alt+delete", !IS_MAC)]
    #[case("ctrl+alt+f7", !IS_MAC)]
    #[case("cmd+q", IS_MAC)]
    #[case("ctrl+l", false)]
    #[case("f4", false)]
    fn session_shortcuts_are_blocked(#[case] combo: KeyCombo, #[case] blocked: bool) {
        assert_eq!(combo.require_harmless().is_err(), blocked);
    }

    fn combos() -> impl Strategy<Value = KeyCombo> {
        let key = prop_oneof![
            prop::sample::select(NAMES).prop_map(|(key, _)| key),
            (1..=24u8).prop_map(KeyName::F),
            "[!-@\\[-~à-öа-я日-旧]".prop_map(|it| KeyName::Char(it.parse().unwrap())),
        ];
        (0..16u8, key)
            .prop_map(|(bits, key)| KeyCombo { modifiers: Modifiers::from_bits_retain(bits), key })
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_combo_survives_its_text_form(combo in combos()) {
            prop_assert_eq!(combo.to_string().parse::<KeyCombo>().unwrap(), combo);
            let spaced = combo.to_string().replace('+', " + ");
            prop_assert_eq!(spaced.parse::<KeyCombo>().unwrap(), combo);
            prop_assert_eq!(combo.modifiers.to_string().parse::<Modifiers>().unwrap(), combo.modifiers);
        }

        #[test]
        fn whatever_parses_prints_as_the_same_combo(typed in "(ctrl|ALT|\\+| |,|\\PC){0,4}") {
            if let Ok(combo) = typed.parse::<KeyCombo>() {
                prop_assert_eq!(combo.to_string().parse::<KeyCombo>().unwrap(), combo);
            }
        }
    }
}
