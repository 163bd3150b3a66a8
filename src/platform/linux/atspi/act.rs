//! The route that each operation takes on each toolkit.

use std::sync::Arc;

use atspi::{Interface, State};

use super::Atspi;
use super::link::Link;
use super::object::{ACTION, COMPONENT, Object};
use super::text::comes_true;
use super::toolkit::Toolkit;
use crate::platform::linux::display::AddressedKeys;
use crate::platform::{Operation, Performed, Subject};
use crate::{Delivery, Element, Error, ErrorCode, KeyName, Mechanism, Point, Result, Role};

pub(super) const BY_API: Performed = Performed::Sent(Mechanism::SemanticApi);
pub(super) const BY_INPUT: Performed = Performed::Sent(Mechanism::WindowInput);

/// The names that toolkits give the action of one click, the best first. An action is never
/// chosen by index: the first of a GTK4 label overwrites the clipboard, and the fourth crashes.
const CLICKS: [&str; 15] = [
    "click", "press", "Press", "toggle", "Toggle", "check", "uncheck", "cycle", "jump", "switch",
    "select", "open", "ShowMenu", "expand", "collapse",
];

/// One operation on one element.
pub(super) struct Actor<'a> {
    pub(super) atspi: &'a Atspi,
    pub(super) link: Arc<Link>,
    pub(super) subject: Subject<'a>,
    pub(super) object: Object,
    pub(super) toolkit: Toolkit,
}

impl<'a> Actor<'a> {
    pub(super) async fn new(atspi: &'a Atspi, subject: Subject<'a>) -> Result<Self> {
        let link = atspi.link().await?;
        let object = link.object(&subject.element.key).await;
        let object = object.ok_or_else(|| Error::stale(format!("{} is gone", subject.element)))?;
        Ok(Self { atspi, link, subject, toolkit: object.toolkit(), object })
    }

    pub(super) async fn perform(&self, operation: Operation<'_>) -> Result<Performed> {
        match operation {
            Operation::Activate => self.activate().await,
            Operation::Toggle => self.toggle().await,
            Operation::Open => self.open().await,
            Operation::ContextMenu => self.context_menu().await,
            Operation::Expand => self.set_expanded(true).await,
            Operation::Collapse => self.set_expanded(false).await,
            Operation::Focus => self.focus().await,
            Operation::SelectText => self.select_text().await,
            Operation::InsertText(text) => self.enter_text(text, false).await,
            Operation::ReplaceText(text) => self.enter_text(text, true).await,
            Operation::SetNumber(number) => self.set_number(number).await,
            Operation::Choose(option) => self.choose(&Actor::new(self.atspi, option).await?).await,
            Operation::Scroll(direction, clicks) => {
                self.scrolled(self.scroll(direction, clicks).await).await
            }
            Operation::ScrollIntoView => self.scrolled(self.scroll_into_view().await).await,
        }
    }

    async fn scrolled(&self, performed: Result<Performed>) -> Result<Performed> {
        self.atspi.presses.note_scroll(&self.object).await;
        performed
    }

    pub(super) fn role(&self) -> Role {
        self.subject.element.role
    }

    pub(super) fn is_item(&self) -> bool {
        matches!(self.role(), Role::Option | Role::Row | Role::Cell | Role::TreeItem)
    }

    /// The ancestor `levels` up, by the path that was just checked.
    pub(super) async fn ancestor(&self, levels: usize) -> Option<Object> {
        self.link.object(self.subject.path.iter().nth_back(levels)?).await
    }

    /// Does the first of `names` that `object` offers.
    pub(super) async fn do_named(&self, object: &Object, names: &[&str]) -> Result<Performed> {
        // Firefox gathers a page's actions once they are asked for, and offers none meanwhile.
        let may_have_none =
            matches!(self.role(), Role::Cell | Role::ListBox | Role::Slider | Role::Incrementor);
        if self.toolkit == Toolkit::Gecko && self.role().is_interactive() && !may_have_none {
            comes_true(|| async { object.action_names().await.iter().any(|it| !it.is_empty()) })
                .await;
        }
        let offered = object.action_names().await;
        let Some(index) = names.iter().find_map(|name| offered.iter().position(|it| it == name))
        else {
            return Ok(Performed::NeedsPhysical);
        };
        if self.toolkit == Toolkit::Qt && self.would_open_astray(&offered[index]).await {
            return Ok(Performed::NeedsPhysical);
        }
        if !object.write(ACTION, "DoAction", (index as i32,)).await? {
            return Err(self.refused());
        }
        let is_press =
            matches!(offered[index].as_str(), "click" | "Press") && self.role() != Role::MenuItem;
        if is_press || self.toolkit.is_browser() {
            self.atspi.presses.note(object).await;
        }
        Ok(BY_API)
    }

    /// On Wayland, a menu or list that Qt opens without real input becomes a window of its own,
    /// which takes the focus.
    async fn would_open_astray(&self, action: &str) -> bool {
        match self.role() {
            _ if !self.is_native() => false,
            Role::ComboBox => matches!(action, "ShowMenu" | "Press"),
            Role::MenuItem if action == "ShowMenu" => {
                let parent = async { self.ancestor(1).await?.role().await };
                parent.await == Some(atspi::Role::MenuBar)
            }
            _ => action == "ShowMenu",
        }
    }

    /// The app may have done a part of it before it said no.
    pub(super) fn refused(&self) -> Error {
        Error::new(
            ErrorCode::ActionFailed,
            format!("the app refused the action on {}", self.subject.element),
        )
        .with_delivery(Delivery::DeliveryUncertain)
        .with_suggestion("Take a new snapshot to see its state.")
    }

    /// Input for this window alone, if the toolkit and the display server allow that.
    pub(super) async fn popup_input(&self) -> Result<Option<Box<dyn AddressedKeys>>> {
        match &self.subject.window.handle {
            Some(handle) if self.toolkit.takes_sent_keys() => {
                self.atspi.display.address(handle).await
            }
            _ => Ok(None),
        }
    }

    /// The same while no menu is open, which would take keys whatever the window's state.
    pub(super) async fn window_input(&self) -> Result<Option<Box<dyn AddressedKeys>>> {
        let frame = self.link.object(&self.subject.path[0]).await;
        // Its tree would not show where the keys go, and a list of suggestions crashes it.
        if let Some(frame) = &frame
            && frame.is_minimized_chromium().await
        {
            return Ok(None);
        }
        let (window, input) = (self.subject.window, self.popup_input().await?);
        // Until the app believes that it has the focus it drops keys, and asks for the real one.
        if input.is_some()
            && !window.minimized
            && let Some(frame) = frame
        {
            comes_true(|| frame.has(State::Active)).await;
        }
        Ok(input)
    }

    /// Where a sent click would hit this element and nothing else.
    pub(super) async fn click_point(&self) -> Option<Point> {
        let (extents, clip, parent) =
            tokio::join!(self.object.extents(), self.object.clip_above(), self.ancestor(1));
        let mut area = clip.map_or(extents, |clip| extents?.intersection(clip))?;
        // A stretched check box takes clicks only as far as its text goes.
        if matches!(self.role(), Role::CheckBox | Role::RadioButton) {
            area.width = area.width.min(area.height);
        }
        if !parent?.child_at(area.center()).await?.is_same_item(&self.object).await {
            return None;
        }
        let projection = self.atspi.projection(&self.link, self.subject.window).await?;
        Some(projection.addressed(projection.place(&self.object, area).await.center()))
    }

    /// Only Qt is sent clicks: GTK ignores them, and on a page something unseen may be on top.
    pub(super) async fn send_click(&self, count: u32) -> Result<Option<Box<dyn AddressedKeys>>> {
        if self.toolkit != Toolkit::Qt {
            return Ok(None);
        }
        let Some(point) = self.click_point().await else { return Ok(None) };
        let Some(mut input) = self.window_input().await? else { return Ok(None) };
        input.click(point, count).await?;
        Ok(Some(input))
    }

    /// Clicks a Qt item, and gives keys for its window once the item is seen to be where they go.
    pub(super) async fn current_item_input(&self) -> Result<Option<Box<dyn AddressedKeys>>> {
        let Some(input) = self.send_click(1).await? else { return Ok(None) };
        let is_current = || self.object.has(State::Focused);
        if comes_true(is_current).await { Ok(Some(input)) } else { Err(self.refused()) }
    }

    async fn click_then(&self, key: KeyName) -> Result<Performed> {
        let Some(mut input) = self.current_item_input().await? else {
            return Ok(Performed::NeedsPhysical);
        };
        input.press(key.into()).await?;
        Ok(BY_INPUT)
    }

    pub(super) async fn activate(&self) -> Result<Performed> {
        match self.role() {
            Role::TextField | Role::Incrementor => self.focus().await,
            Role::Option if let Some((combo, levels)) = self.combo_box().await => {
                let element =
                    Element { role: Role::ComboBox, key: combo.key(), ..Element::default() };
                let path = &self.subject.path[..self.subject.path.len() - levels];
                let combo =
                    Actor::new(self.atspi, Subject { path, element: &element, ..self.subject })
                        .await?;
                Box::pin(combo.choose(self)).await
            }
            Role::Option if let Some(list) = self.toggling_list().await => {
                self.select_by_toggles(&list).await
            }
            _ if self.toolkit.is_browser() => {
                let names: Vec<_> = CLICKS
                    .into_iter()
                    .chain(["activate", "clickAncestor", "click ancestor", "doDefault"])
                    .collect();
                self.do_named(&self.object, &names).await
            }
            _ if self.is_item() => self.select_item().await,
            Role::Tab => match self.do_named(&self.object, &CLICKS).await? {
                Performed::NeedsPhysical => self.select_item().await,
                sent => Ok(sent),
            },
            Role::Disclosure => {
                self.do_named(&self.object, &["activate", "click", "Press", "Toggle"]).await
            }
            // A radio button's `Toggle` would uncheck it, where a click leaves it checked.
            Role::RadioButton if self.subject.element.is_checked() => {
                self.do_named(&self.object, &["click", "Press"]).await
            }
            Role::StaticText | Role::Group | Role::Window | Role::Dialog
                if self.toolkit.is_gtk4() =>
            {
                Ok(Performed::NeedsPhysical)
            }
            _ => self.press().await,
        }
    }

    /// The combo box whose list this option is in, and how many levels up that is.
    async fn combo_box(&self) -> Option<(Object, usize)> {
        let levels = self.list_level().await + 1;
        let outer = self.ancestor(levels).await?;
        (outer.role().await? == atspi::Role::ComboBox).then_some((outer, levels))
    }

    pub(super) async fn press(&self) -> Result<Performed> {
        if self.toolkit == Toolkit::Qt && self.press_by_input().await? {
            return Ok(BY_INPUT);
        }
        let performed = self.do_named(&self.object, &CLICKS).await?;
        if performed != Performed::NeedsPhysical || !self.toolkit.is_gtk4() {
            return Ok(performed);
        }
        match self.inner_button().await {
            Some(inner) => self.do_named(&inner, &["click"]).await,
            None => Ok(performed),
        }
    }

    /// Qt's `Toggle` flips a button without the `clicked` that many apps listen for, so a key or
    /// a click is sent where that can be done. `false` if nothing was.
    async fn press_by_input(&self) -> Result<bool> {
        let is_checkable = matches!(self.role(), Role::CheckBox | Role::RadioButton);
        if !is_checkable || self.subject.window.minimized {
            return Ok(false);
        }
        let offered = self.object.action_names().await;
        let offers = |name| offered.iter().any(|it| it == name);
        if offers("Press") || !offers("Toggle") {
            return Ok(false);
        }
        if !offers("SetFocus") {
            return Ok(self.send_click(1).await?.is_some());
        }
        let Some(mut input) = self.window_input().await? else { return Ok(false) };
        self.do_named(&self.object, &["SetFocus"]).await?;
        // A group box offers that, and ignores it.
        if !self.soon_has_focus().await {
            return Ok(false);
        }
        input.press(KeyName::Char(' ').into()).await?;
        Ok(true)
    }

    /// The action of a GTK4 menu button or combo box is on a toggle button inside it.
    async fn inner_button(&self) -> Option<Object> {
        let mut container = self.object.clone();
        if !matches!(self.role(), Role::Button | Role::MenuButton | Role::ComboBox) {
            return None;
        }
        for _ in 0..2 {
            let children = container.children().await;
            for child in &children {
                if matches!(child.role().await?, atspi::Role::Button | atspi::Role::ToggleButton) {
                    return Some(child.clone());
                }
            }
            container = children.into_iter().next()?;
        }
        None
    }

    async fn toggle(&self) -> Result<Performed> {
        match self.toolkit {
            // On an item, Qt's `Toggle` selects.
            Toolkit::Qt if self.is_item() => self.click_then(KeyName::Char(' ')).await,
            _ => self.press().await,
        }
    }

    async fn open(&self) -> Result<Performed> {
        match self.toolkit {
            Toolkit::Gtk3 if self.is_item() => {
                if !self.object.action_names().await.iter().any(|name| name == "activate") {
                    return Ok(Performed::NeedsPhysical);
                }
                // The action leaves the selection alone, and many apps open what is selected.
                self.select_item().await?;
                match self.do_named(&self.object, &["activate"]).await? {
                    Performed::NeedsPhysical => Err(self.refused()),
                    sent => Ok(sent),
                }
            }
            _ => Ok(self.send_click(2).await?.map_or(Performed::NeedsPhysical, |_| BY_INPUT)),
        }
    }

    async fn context_menu(&self) -> Result<Performed> {
        match self.toolkit {
            // Qt takes a sent right click, but closes the menu as the window loses its feigned focus.
            Toolkit::Qt => Ok(Performed::NeedsPhysical),
            Toolkit::Gtk4 { .. } if self.role() != Role::TextField => Ok(Performed::NeedsPhysical),
            _ => self.do_named(&self.object, &["showContextMenu", "menu.popup"]).await,
        }
    }

    pub(super) async fn set_expanded(&self, open: bool) -> Result<Performed> {
        let is_menu = matches!(self.role(), Role::ComboBox | Role::MenuItem);
        match self.toolkit {
            // An open menu holds the keyboard, and only Escape closes it.
            Toolkit::Gtk3 | Toolkit::Qt | Toolkit::Chromium if is_menu && !open => {
                let Some(mut input) = self.popup_input().await? else {
                    return Ok(Performed::NeedsPhysical);
                };
                input.press(KeyName::Escape.into()).await?;
                Ok(BY_INPUT)
            }
            Toolkit::Qt if self.is_item() => {
                self.click_then(if open { KeyName::Right } else { KeyName::Left }).await
            }
            Toolkit::Gtk3 if self.is_item() => {
                self.do_named(&self.object, &["expand or contract"]).await
            }
            Toolkit::Gtk4 { .. } if self.is_item() => {
                self.do_named(
                    &self.object,
                    &[if open { "listitem.expand" } else { "listitem.collapse" }],
                )
                .await
            }
            _ => self.activate().await,
        }
    }

    pub(super) async fn is_in_active_window(&self) -> Result<bool> {
        let active = self.atspi.display.active().await?;
        Ok(active.is_some_and(|active| Some(&active.key) == self.subject.window.handle.as_ref()))
    }

    pub(super) fn is_native(&self) -> bool {
        self.subject.window.handle.as_ref().is_some_and(|it| self.atspi.display.is_native(it))
    }

    async fn focus(&self) -> Result<Performed> {
        let (is_active, focused) =
            (self.is_in_active_window().await?, self.object.has(State::Focused).await);
        match self.toolkit {
            Toolkit::Gtk4 { .. } if focused => Ok(BY_API),
            Toolkit::Gtk4 { .. } => Ok(Performed::NeedsPhysical),
            _ if is_active && self.grab_focus().await? => Ok(BY_API),
            _ => Ok(self.focused_input().await?.map_or(Performed::NeedsPhysical, |_| BY_INPUT)),
        }
    }

    pub(super) async fn grab_focus(&self) -> Result<bool> {
        Ok(self.object.implements(Interface::Component).await
            && self.object.write(COMPONENT, "GrabFocus", ()).await?)
    }
}
