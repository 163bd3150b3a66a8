//! Which toolkit an app uses, and the calls that each must never be sent.

use atspi::Role;

/// The implementations of AT-SPI that differ in ways that matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Toolkit {
    /// GTK 2 and 3, and LibreOffice, which reports itself as one.
    Gtk3,
    Gtk4 {
        minor: u32,
    },
    Qt,
    /// Also Electron.
    Chromium,
    /// Firefox and Thunderbird.
    Gecko,
    Other,
}

/// Whether a read calls at most Component, Text and Action on a page's element with this role.
pub(super) fn is_plain_content(role: Role) -> bool {
    use Role::*;
    matches!(
        role,
        Static
            | Paragraph
            | BlockQuote
            | Heading
            | Link
            | Section
            | Image
            | List
            | ListItem
            | TableRow
            | TableCell
            | Label
    )
}

impl Toolkit {
    pub(super) fn identify(name: &str, version: &str) -> Self {
        let mut numbers = version.split('.').map(|part| part.parse().unwrap_or(0));
        match (name.to_ascii_lowercase().as_str(), numbers.next(), numbers.next()) {
            ("gtk", Some(4..), minor) => Self::Gtk4 { minor: minor.unwrap_or(0) },
            ("gtk" | "gail" | "vcl", ..) => Self::Gtk3,
            ("qt", ..) => Self::Qt,
            ("chromium", ..) => Self::Chromium,
            ("gecko", ..) => Self::Gecko,
            _ => Self::Other,
        }
    }

    pub(super) fn is_gtk4(self) -> bool {
        matches!(self, Self::Gtk4 { .. })
    }

    pub(super) fn is_browser(self) -> bool {
        matches!(self, Self::Chromium | Self::Gecko)
    }

    /// `Properties.GetAll` crashes Qt 5 and 6, so it goes only to toolkits known to take it.
    pub(super) fn survives_get_all(self) -> bool {
        !matches!(self, Self::Qt | Self::Other)
    }

    /// ATK logs a critical warning, fatal in some builds, for a call to an interface that the
    /// element lacks. GTK4 and Qt just answer with an error, which saves asking first.
    pub(super) fn needs_interface_check(self) -> bool {
        !self.is_gtk4() && self != Self::Qt
    }

    /// Whether a read needs the interfaces of an element with this role.
    pub(super) fn asks_interfaces(self, role: Role) -> bool {
        use Role::*;
        match role {
            _ if !self.needs_interface_check() => false,
            MenuItem | CheckMenuItem | RadioMenuItem | Menu | Separator | Button | ToggleButton
            | CheckBox | RadioButton | Filler => false,
            // Chromium gives all of these the few interfaces that a read calls on them.
            _ if is_plain_content(role) => self != Self::Chromium,
            _ => true,
        }
    }

    /// Whether an element with this role is known to have no children.
    pub(super) fn is_leaf(self, role: Role) -> bool {
        use Role::*;
        self == Self::Qt
            && matches!(
                role,
                TableCell
                    | ListItem
                    | Label
                    | CheckBox
                    | RadioButton
                    | TableColumnHeader
                    | TableRowHeader
            )
    }

    /// Qt's bulk reply is always empty.
    pub(super) fn has_bulk_reply(self) -> bool {
        self != Self::Qt
    }

    /// GTK4 ignores sent keys.
    pub(super) fn takes_sent_keys(self) -> bool {
        matches!(self, Self::Gtk3 | Self::Qt | Self::Chromium | Self::Gecko)
    }
}
