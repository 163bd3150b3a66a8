//! What an element's role needs beyond its basics: a label, a value, an id.

use atspi::{CoordType, Interface, RelationType, Role as Native, State};
use futures_util::future::join_all;

use super::meaning;
use super::object::{ACCESSIBLE, ACTION, Basics, COMPONENT, Object, SELECTION, TEXT, VALUE};
use super::toolkit::Toolkit;
use super::visit::is_other_page;
use crate::platform::ReadRequest;
use crate::platform::linux::display::DisplayServer;
use crate::tree::text::tidy;
use crate::{Actions, Element, Role, States, WindowKind};

/// How many elements are searched for the text that a GTK4 combo box shows.
const COMBO_SEARCH: usize = 16;

impl Object {
    /// Fills in `element`. Most elements need no call at all.
    pub(super) async fn complete(
        &self,
        element: &mut Element,
        basics: &Basics,
        request: &ReadRequest<'_>,
    ) {
        if self.toolkit().is_gtk4() {
            self.correct_gtk4(element, basics).await;
        }
        // A toolkit may give a dialog no role, though the window manager knows it for one.
        if element.role == Role::Group
            && request.window.kind == WindowKind::Dialog
            && request.window.root.as_ref() == Some(&element.key)
        {
            element.role = Role::Dialog;
        }
        let role = element.role;
        if has_value(role) || self.cell_of.is_some() {
            Box::pin(self.read_value(element, basics, request)).await;
        }
        if self.wants_label(element, basics) {
            Box::pin(self.read_label(element)).await;
        }
        if self.wants_own_text(element, basics) {
            Box::pin(self.read_own_text(element, basics, request)).await;
        }
        let has_attributes = match role {
            Role::TextField => true,
            Role::Region | Role::Button if self.toolkit().is_browser() => {
                basics.role != Native::Button
            }
            _ => request.ids && self.toolkit().is_browser() && role != Role::StaticText,
        };
        if has_attributes && self.toolkit() != Toolkit::Qt {
            Box::pin(self.read_attributes(element)).await;
        }
        if request.ids && basics.id.is_none() && !self.toolkit().is_browser() {
            element.native_id =
                Box::pin(self.property(ACCESSIBLE, "AccessibleId")).await.unwrap_or_default();
        }
        if self.may_hide_an_action(element, basics) {
            match Box::pin(self.call::<String>(ACTION, "GetName", &0)).await.as_deref() {
                Some("click" | "press") => element.actions |= Actions::CLICK,
                Some("toggle") => element.actions |= Actions::TOGGLE,
                _ => {}
            }
        }
    }

    async fn correct_gtk4(&self, element: &mut Element, basics: &Basics) {
        // A menu button can be expanded only while it is open, and must not change its role then.
        if element.role == Role::Disclosure && Box::pin(self.wraps_a_button()).await {
            element.role = Role::Button;
        }
        let may_be_revealer = basics.role == Native::Panel
            && basics.child_count == 1
            && !(basics.has(State::Horizontal) || basics.has(State::Vertical))
            && basics.may_have(Interface::Component);
        if may_be_revealer && element.is_visible() && Box::pin(self.is_folded_away()).await {
            element.states |= States::HIDDEN;
        }
    }

    async fn wraps_a_button(&self) -> bool {
        let inner = async { self.child(0).await?.role().await };
        matches!(inner.await, Some(Native::Button | Native::ToggleButton))
    }

    /// Whether this is a closed GTK4 revealer, such as that of an info bar, whose content has no
    /// state to say so. One of its sides is zero, where a widget not yet laid out has neither.
    pub(super) async fn is_folded_away(&self) -> bool {
        let extents: Option<(i32, i32, i32, i32)> =
            self.call(COMPONENT, "GetExtents", &(CoordType::Window as u32)).await;
        if extents.is_none_or(|(.., width, height)| (width > 0) == (height > 0)) {
            return false;
        }
        match self.child(0).await {
            Some(content) => !content.is_mapped().await,
            None => false,
        }
    }

    /// A page's clickable `div`, or a check box in a GTK3 table.
    fn may_hide_an_action(&self, element: &Element, basics: &Basics) -> bool {
        let candidate = match self.toolkit() {
            Toolkit::Chromium | Toolkit::Gecko => {
                matches!(basics.role, Native::Section | Native::Image | Native::ListItem)
            }
            Toolkit::Gtk3 => basics.role == Native::TableCell && !basics.may_have(Interface::Text),
            _ => false,
        };
        candidate
            && basics.may_have(Interface::Action)
            && !element.actions.contains(Actions::TOGGLE)
    }

    fn wants_label(&self, element: &Element, basics: &Basics) -> bool {
        use Role::*;
        // Browsers have already put the label into the name.
        let can_have_one = match element.role {
            _ if self.toolkit().is_browser() => false,
            TextField | ComboBox | Slider | Incrementor | CheckBox | Switch | ListBox | Table
            | Outline | ColorWell => true,
            ProgressBar | MenuItem | RadioButton => true,
            Button | MenuButton | Disclosure => {
                self.toolkit().is_gtk4() || element.actions.contains(Actions::TOGGLE)
            }
            _ => false,
        };
        // GTK4 looks for a label itself before it falls back to the name of the widget's type.
        can_have_one
            && match self.toolkit() {
                Toolkit::Gtk4 { .. } => basics.name.is_empty() || is_doubled(&element.name),
                _ => element.name.is_empty(),
            }
    }

    async fn read_label(&self, element: &mut Element) {
        let labels = self.related(RelationType::LabelledBy).await;
        let text_of = async |label: &Self| {
            let basics = label.basics().await?;
            let mut name =
                meaning::element(self.toolkit(), &basics, meaning::Context::default()).name;
            if name.is_empty() && basics.role == Native::Label {
                name = label.text(1_000).await?.0;
            }
            Some(name).filter(|name| !name.is_empty())
        };
        let texts: Vec<_> =
            join_all(labels.iter().map(text_of)).await.into_iter().flatten().collect();
        if !texts.is_empty() {
            element.name = texts.join(" ");
        }
    }

    /// Chromium gives text elements of its own, and GTK and Qt put a label's text in its name.
    fn wants_own_text(&self, element: &Element, basics: &Basics) -> bool {
        use Role::*;
        let holds_text = match self.toolkit() {
            Toolkit::Gecko | Toolkit::Other => {
                matches!(
                    element.role,
                    Group
                        | Paragraph
                        | Row
                        | Cell
                        | StaticText
                        | Alert
                        | Status
                        | Term
                        | Definition
                        | WebArea
                )
            }
            Toolkit::Gtk3 => {
                let is_icon = element.role == Option && basics.role == Native::Icon;
                (is_icon || matches!(element.role, Paragraph | Heading | StaticText))
                    && self.cell_of.is_none()
            }
            _ => false,
        };
        holds_text
            && basics.may_have(Interface::Text)
            && (element.name.is_empty() || element.role == WebArea)
    }

    async fn read_own_text(
        &self,
        element: &mut Element,
        basics: &Basics,
        request: &ReadRequest<'_>,
    ) {
        // A paragraph is short enough to ask for whole, which saves asking for its length.
        let Some(mut text) = self.call::<String>(TEXT, "GetText", &(0, -1)).await else { return };
        tidy(&mut text);
        if text.is_empty() {
            return;
        }
        if let Some((end, _)) = text.char_indices().nth(request.max_text()) {
            text.truncate(end);
            element.truncated = true;
        }
        if basics.child_count > 0 || element.role == Role::WebArea {
            element.value = Some(text);
            return;
        }
        element.name = text;
        if matches!(element.role, Role::Group | Role::Paragraph) && self.toolkit() != Toolkit::Gtk3
        {
            element.role = Role::StaticText;
        }
    }

    async fn read_attributes(&self, element: &mut Element) {
        let mut attributes = self.attributes().await;
        let hint =
            attributes.remove("placeholder").or_else(|| attributes.remove("placeholder-text"));
        element.hint = hint.unwrap_or_default();
        if let Some(id) = attributes.remove("id") {
            element.native_id = id;
        }
        let exact = attributes.get("xml-roles").and_then(|roles| meaning::web_role(roles));
        match (element.role, exact) {
            (Role::Button, Some(Role::Switch)) => {
                element.role = Role::Switch;
                element.states.set(States::CHECKED, element.is_checked());
                element.states -= States::PRESSED;
            }
            (Role::Region, Some(landmark)) => element.role = landmark,
            _ => {}
        }
    }

    async fn read_value(&self, element: &mut Element, basics: &Basics, request: &ReadRequest<'_>) {
        match element.role {
            _ if element.states.contains(States::SECURE) => {}
            Role::ComboBox => self.read_choice(element, basics, request).await,
            Role::TextField if basics.may_have(Interface::Text) => {
                self.read_field(element, request).await
            }
            Role::TextField => {}
            Role::Cell => {
                self.read_field(element, request).await;
                if request.detailed || element.value.as_ref().is_some_and(|text| !text.is_empty()) {
                    let formula = self
                        .attributes()
                        .await
                        .remove("Formula")
                        .filter(|formula| !formula.is_empty());
                    element.formula = formula
                        .map(|formula| format!("={}", unescape(&formula)))
                        .unwrap_or_default();
                }
            }
            _ if basics.may_have(Interface::Value) => {
                let number = |name| self.property::<f64>(VALUE, name);
                let range = async || {
                    let (least, most) =
                        tokio::join!(number("MinimumValue"), number("MaximumValue"));
                    least.zip(most)
                };
                let wanted = async { if request.detailed { range().await } else { None } };
                let (current, wanted) = tokio::join!(number("CurrentValue"), wanted);
                (element.value, element.range) = (current.map(show_number), wanted);
                // Qt's date editors and Firefox's parts of a date say 0, and show something else.
                if element.role == Role::Incrementor
                    && current == Some(0.0)
                    && matches!(self.toolkit(), Toolkit::Qt | Toolkit::Gecko)
                    && range().await.is_some_and(|(least, most)| least > 0.0 || least == most)
                {
                    element.value = self.text(request.max_text()).await.map(|(text, _)| text);
                }
            }
            _ => {}
        }
    }

    async fn read_field(&self, element: &mut Element, request: &ReadRequest<'_>) {
        // Qt keeps one line short, so its length need not be asked first.
        if self.toolkit() == Toolkit::Qt && !element.multiline {
            element.value = self.call(TEXT, "GetText", &(0, -1)).await;
            return;
        }
        let (text, shown) = tokio::join!(self.field_text(request.max_text()), self.mask(element));
        let Some((text, cut)) = text else { return };
        if shown.is_some_and(|mask| mask != text) {
            element.states |= States::SECURE;
        } else {
            (element.value, element.truncated) = (Some(text), cut);
        }
    }

    async fn read_choice(&self, element: &mut Element, basics: &Basics, request: &ReadRequest<'_>) {
        if basics.has(State::Editable) && basics.may_have(Interface::Text) {
            self.read_field(element, request).await;
        } else {
            element.value = match self.toolkit() {
                Toolkit::Qt => Some(basics.name.clone()),
                Toolkit::Gtk4 { .. } => self.first_text_inside(request).await,
                _ => self.chosen_option(basics).await,
            };
        }
        element.value.iter_mut().for_each(tidy);
        // GTK and Qt name a combo box after its choice, which would change as it is operated.
        if !self.toolkit().is_browser() && element.value.as_deref() == Some(element.name.trim()) {
            element.name.clear();
        }
    }

    async fn chosen_option(&self, basics: &Basics) -> Option<String> {
        let list = if basics.may_have(Interface::Selection) {
            self.clone()
        } else {
            self.child(0).await?
        };
        if list.path != self.path && !list.implements(Interface::Selection).await {
            return None;
        }
        list.relative(list.call(SELECTION, "GetSelectedChild", &0).await?)?.name().await
    }

    /// Whether a combo box is open, which GTK and Qt have no state for.
    pub(super) async fn shows_its_list(&self, display: &dyn DisplayServer) -> bool {
        // Qt 5 calls the list showing even while it is closed.
        if self.toolkit() == Toolkit::Qt {
            // Only Qt 6 has this state, and sway tells of no popups.
            let (popups, is_expanded) = tokio::join!(display.popups(), self.has(State::Expanded));
            if is_expanded {
                return true;
            }
            let mut popups = popups.unwrap_or_default();
            popups.retain(|popup| popup.pid == Some(self.peer.pid));
            let list = async {
                popups.first()?;
                self.child(0).await?.extents().await
            };
            return list.await.is_some_and(|list| {
                popups
                    .iter()
                    .filter_map(|popup| popup.bounds)
                    .any(|popup| popup.contains(list.center()))
            });
        }
        let is_open_list = async |child: &Self| match tokio::join!(child.role(), child.states()) {
            (Some(Native::Menu | Native::List), Some(states)) => states.contains(State::Showing),
            // GTK4 holds the button down while the list is open.
            (Some(Native::Button | Native::ToggleButton), Some(states)) => {
                states.contains(State::Pressed)
            }
            _ => false,
        };
        join_all(self.children().await.iter().map(is_open_list)).await.contains(&true)
    }

    async fn first_text_inside(&self, request: &ReadRequest<'_>) -> Option<String> {
        let mut pending = vec![self.clone()];
        for _ in 0..COMBO_SEARCH {
            let object = pending.pop()?;
            let children = async {
                object.children_by_index(object.child_count().await.unwrap_or(0).min(3)).await
            };
            match tokio::join!(object.role(), children, is_other_page(&object)) {
                // A drop-down keeps its text for "nothing chosen" on a page that is not shown.
                (.., true) => {}
                (Some(Native::Label | Native::Text), ..) => {
                    return Some(object.text(request.max_text()).await?.0);
                }
                // The first child is the button, and what follows it is the open list.
                (_, children, _) => pending.extend(
                    children.into_iter().take(if object.path == self.path { 1 } else { 3 }).rev(),
                ),
            }
        }
        None
    }
}

fn has_value(role: Role) -> bool {
    use Role::*;
    matches!(
        role,
        TextField | ComboBox | Slider | Incrementor | ProgressBar | LevelIndicator | ScrollBar
    )
}

/// GTK 4.8 names a button by its label and again by the label inside it: "7 7". The first
/// keeps the mark of its mnemonic: "_Retry Retry".
fn is_doubled(name: &str) -> bool {
    let name = name.replace('_', "");
    let halves = name.split_at_checked(name.len() / 2);
    halves.is_some_and(|(first, rest)| rest.strip_prefix(' ') == Some(first))
}

/// Without the noise of a number that has been through single precision.
fn show_number(number: f64) -> String {
    let single = number as f32;
    if f64::from(single) == number && number.fract() != 0.0 {
        single.to_string()
    } else {
        number.to_string()
    }
}

/// LibreOffice puts a backslash before the punctuation in an attribute. Version 7.4 then ends the
/// attribute at a colon or semicolon all the same, which is marked with an ellipsis.
fn unescape(text: &str) -> String {
    let mut chars = text.chars();
    std::iter::from_fn(|| {
        chars.next().and_then(|c| if c == '\\' { chars.next().or(Some('…')) } else { Some(c) })
    })
    .collect()
}
