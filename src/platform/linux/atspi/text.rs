//! Reading and entering text.

use std::time::Duration;

use atspi::{Granularity, Interface, Role as Native, State};
use futures_util::StreamExt;
use futures_util::future::join_all;

use super::act::{Actor, BY_API, BY_INPUT};
use super::events;
use super::object::{EDITABLE_TEXT, HYPERLINK, HYPERTEXT, Object, TEXT};
use super::toolkit::Toolkit;
use crate::call::Deadline;
use crate::platform::Performed;
use crate::platform::linux::display::AddressedKeys;
use crate::{
    Delivery, Element, Error, ErrorCode, EventKind, KeyCombo, KeyName, Modifiers, Result, Role,
};

/// How long an app has for one step, such as moving the focus, before the next is given up.
const STEP_PATIENCE: Duration = Duration::from_secs(2);
/// What stands for a child element in a page's text.
const EMBEDDED: char = '\u{fffc}';
/// How deep the elements in an editable region are followed for its text.
const MAX_EMBEDDING: u32 = 16;
const SELECT_ALL: KeyCombo = KeyCombo { modifiers: Modifiers::CTRL, key: KeyName::Char('a') };

impl Object {
    /// Up to `limit` characters of its text, and whether there are more.
    pub(super) async fn text(&self, limit: usize) -> Option<(String, bool)> {
        // GTK4 answers nothing for the usual end of -1.
        let count: i32 = self.property(TEXT, "CharacterCount").await?;
        let end = count.clamp(0, limit.try_into().unwrap_or(i32::MAX));
        let mut text =
            if end == 0 { String::new() } else { self.call(TEXT, "GetText", &(0, end)).await? };
        // Firefox pads each emoji to two characters.
        if self.toolkit() == Toolkit::Gecko {
            text.retain(|c| c != '\u{feff}');
        }
        Some((text, count > end))
    }

    /// The same for a field. In a page's editable region, the paragraphs and links are spelt out.
    pub(super) async fn field_text(&self, limit: usize) -> Option<(String, bool)> {
        self.spelt_out(limit, MAX_EMBEDDING).await
    }

    async fn spelt_out(&self, limit: usize, depth: u32) -> Option<(String, bool)> {
        let (own, mut cut) = self.text(limit).await?;
        if !self.toolkit().is_browser() || !own.contains(EMBEDDED) {
            return Some((own, cut));
        }
        let embedded = async |index: i32| {
            let link = self.relative(self.call(HYPERTEXT, "GetLink", &index).await?)?;
            let child = self.relative(link.call(HYPERLINK, "GetObject", &0).await?)?;
            let text = Box::pin(child.spelt_out(limit, depth.checked_sub(1)?));
            let (role, text) = tokio::join!(child.role(), text);
            Some((matches!(role?, Native::Link | Native::Static | Native::Image), text?))
        };
        let parts = join_all((0..own.matches(EMBEDDED).count() as i32).map(embedded)).await;
        let mut text = String::new();
        for (before, part) in own.split(EMBEDDED).zip(parts.into_iter().chain([None])) {
            text.push_str(before);
            let Some((is_inline, (inner, is_cut))) = part else { continue };
            cut |= is_cut;
            // A block has lines of its own, and an empty one holds a line break already.
            if !is_inline && !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            text.push_str(&inner);
            if !is_inline && !inner.ends_with('\n') {
                text.push('\n');
            }
        }
        if own.ends_with(EMBEDDED) && text.ends_with('\n') {
            text.pop();
        }
        let end = text.char_indices().nth(limit).map(|(end, _)| end);
        text.truncate(end.unwrap_or(text.len()));
        Some((text, cut || end.is_some()))
    }

    /// What a GTK4 entry draws, if that is one character repeated. Such an entry has no role or
    /// state to say that it masks its text, and gives that text to anyone who asks.
    pub(super) async fn mask(&self, element: &Element) -> Option<String> {
        if !self.toolkit().is_gtk4() || element.multiline {
            return None;
        }
        let (line, ..): (String, i32, i32) =
            self.call(TEXT, "GetStringAtOffset", &(0, Granularity::Line as u32)).await?;
        let first = line.chars().next()?;
        line.chars().all(|drawn| drawn == first).then_some(line)
    }
}

/// Waits for something that the next step of one operation depends on.
pub(super) async fn comes_true<F: Future<Output = bool>>(condition: impl Fn() -> F) -> bool {
    let patience = Deadline::after(STEP_PATIENCE);
    while !condition().await {
        if !patience.pause().await {
            return false;
        }
    }
    true
}

impl Actor<'_> {
    pub(super) async fn enter_text(&self, text: &str, replace: bool) -> Result<Performed> {
        if self.role() == Role::Cell {
            return self.enter_in_cell(text).await;
        }
        // Chromium and terminals have no such interface. Firefox has, and does nothing.
        if self.toolkit.is_browser() || !self.object.implements(Interface::EditableText).await {
            return self.enter_by_keys(text, replace).await;
        }
        let accepted = if replace {
            self.object.write(EDITABLE_TEXT, "SetTextContents", (text,)).await?
        } else {
            self.insert(text).await?
        };
        if accepted { Ok(BY_API) } else { Err(self.refused()) }
    }

    async fn insert(&self, text: &str) -> Result<bool> {
        let offset = |name| self.object.property::<i32>(TEXT, name);
        let (caret, count) = tokio::join!(offset("CaretOffset"), offset("CharacterCount"));
        let count = count.unwrap_or(0);
        // The caret of a GTK4 field that has never had the focus cannot be moved from its start.
        let is_stuck =
            self.toolkit.is_gtk4() && !self.subject.element.states.contains(crate::States::FOCUSED);
        let at = caret.filter(|caret| (0..=count).contains(caret) && !is_stuck).unwrap_or(count);
        // A wrong length drops text or adds garbage.
        let (length, advance) = match self.toolkit {
            Toolkit::Qt => (text.encode_utf16().count(), text.encode_utf16().count()),
            _ => (text.len(), text.chars().count()),
        };
        let accepted =
            self.object.write(EDITABLE_TEXT, "InsertText", (at, text, length as i32)).await?;
        if accepted && !self.toolkit.is_gtk4() {
            self.object.write(TEXT, "SetCaretOffset", (at + advance as i32,)).await?;
        }
        Ok(accepted)
    }

    pub(super) async fn select_text(&self) -> Result<Performed> {
        if self.role() != Role::TextField || self.toolkit.is_gtk4() {
            return Ok(Performed::NeedsPhysical);
        }
        if self.toolkit.is_browser() {
            let Some(mut input) = self.focused_input().await? else {
                return Ok(Performed::NeedsPhysical);
            };
            input.press(SELECT_ALL).await?;
            comes_true(|| async {
                self.object.call::<i32>(TEXT, "GetNSelections", &()).await != Some(0)
            })
            .await;
            return Ok(BY_INPUT);
        }
        let count: i32 = self.object.property(TEXT, "CharacterCount").await.unwrap_or(0);
        let selected = self.object.write(TEXT, "AddSelection", (0, count)).await?
            || self.object.write(TEXT, "SetSelection", (0, 0, count)).await?;
        Ok(if selected { BY_API } else { Performed::NeedsPhysical })
    }

    pub(super) async fn set_number(&self, number: f64) -> Result<Performed> {
        // A page's number field takes the value without telling the page.
        if self.toolkit.is_browser() && self.role() == Role::Incrementor {
            return self.enter_by_keys(&number.to_string(), true).await;
        }
        self.object.set_number(number).await?;
        Ok(BY_API)
    }

    /// Keys for the window, once this element is seen to be the one that will get them.
    pub(super) async fn focused_input(&self) -> Result<Option<Box<dyn AddressedKeys>>> {
        // An earlier click may have moved the focus, and a browser's tree is slow to show that.
        self.atspi.presses.let_land(&self.object, false).await;
        let input = match self.toolkit {
            Toolkit::Gecko => self.input_with_fresh_focus().await?,
            _ => self.window_input().await?,
        };
        let Some(input) = input else { return Ok(None) };
        if self.object.has(State::Focused).await {
            return Ok(Some(input));
        }
        // A GTK3 widget that already has its window's focus says so once the window is told.
        if self.toolkit == Toolkit::Gtk3 && self.object.cell_of.is_none() {
            return Ok(self.soon_has_focus().await.then_some(input));
        }
        // A browser that is still waking puts the focus back where it was, so it is asked twice.
        for _ in 0..2 {
            if !self.ask_for_focus().await? {
                return Ok(None);
            }
            if comes_true(|| self.object.has(State::Focused)).await {
                return Ok(Some(input));
            }
        }
        let message =
            format!("{} did not take the focus, so no key was sent", self.subject.element);
        Err(Error::new(ErrorCode::ActionFailed, message).with_suggestion(
            "Something else may hold the keyboard, such as a dialog. Take a new snapshot.",
        ))
    }

    /// Firefox does not follow a page's focus while its window is in the background. On waking it
    /// names the element that last had it, until the page's own event arrives.
    async fn input_with_fresh_focus(&self) -> Result<Option<Box<dyn AddressedKeys>>> {
        if self.is_in_active_window().await? {
            return self.window_input().await;
        }
        let moved = self.next_focus_event().await?;
        let input = self.window_input().await?;
        if input.is_some() && self.grab_focus().await? {
            moved.await;
        }
        Ok(input)
    }

    /// Listens from now on. The future tells whether an element takes the focus in good time.
    async fn next_focus_event(&self) -> Result<impl Future<Output = bool> + use<>> {
        let events = events::watch(self.link.clone(), Some(self.object.peer.pid)).await?;
        // By the time that it answers, the app has heard that somebody listens.
        self.object.role().await;
        let moved = events.any(|it| async move { it.event.kind == EventKind::FocusChanged });
        Ok(async { tokio::time::timeout(STEP_PATIENCE, moved).await == Ok(true) })
    }

    /// `false` if the only way to ask would take the desktop's focus.
    async fn ask_for_focus(&self) -> Result<bool> {
        // There are keys for a Wayland window only while it has the desktop's focus.
        if self.is_native() && self.grab_focus().await? {
            return Ok(true);
        }
        let is_field = matches!(self.role(), Role::TextField | Role::Incrementor | Role::ComboBox);
        Ok(match self.toolkit {
            Toolkit::Qt => self.do_named(&self.object, &["SetFocus"]).await? == BY_API,
            Toolkit::Chromium if is_field => {
                self.do_named(&self.object, &["activate"]).await? == BY_API
            }
            Toolkit::Gecko | Toolkit::Gtk3 => self.grab_focus().await?,
            _ => false,
        })
    }

    pub(super) async fn soon_has_focus(&self) -> bool {
        // The second question is answered after the app has been round its event loop.
        self.object.has(State::Focused).await || self.object.has(State::Focused).await
    }

    async fn enter_by_keys(&self, text: &str, replace: bool) -> Result<Performed> {
        let text = typeable(text)?;
        let Some(mut input) = self.focused_input().await? else {
            return Ok(Performed::NeedsPhysical);
        };
        let typed = async {
            if replace {
                input.press(SELECT_ALL).await?;
            }
            if text.is_empty() {
                input.press(KeyName::Backspace.into()).await
            } else {
                input.type_text(&text).await
            }
        };
        typed.await.map_err(|error| error.with_delivery(Delivery::DeliveryUncertain))?;
        self.let_keys_arrive(&text, replace).await;
        Ok(BY_INPUT)
    }

    /// A browser passes keys on to the page's process, and the end of the window's focus would
    /// overtake them there. So it is held until the text shows, or has stopped changing.
    async fn let_keys_arrive(&self, typed: &str, replace: bool) {
        let before = self.subject.element.value.clone();
        let mut last = before.clone();
        let mut patience = Deadline::after(STEP_PATIENCE);
        while let Some((now, _)) = self.object.field_text(usize::MAX).await {
            let has_arrived = match &before {
                None => {
                    now.chars().count() >= typed.chars().count()
                        && (!replace || now.chars().count() <= typed.encode_utf16().count())
                }
                Some(_) if replace => now == typed,
                Some(before) => now != *before && now.contains(typed),
            };
            if last.as_ref() != Some(&now) {
                (last, patience) = (Some(now), Deadline::after(STEP_PATIENCE));
            }
            if has_arrived || !patience.pause().await {
                return;
            }
        }
    }

    /// No toolkit lets a cell's text be set, so it is typed, and committed with Return.
    async fn enter_in_cell(&self, text: &str) -> Result<Performed> {
        let text = typeable(text)?;
        let is_sheet = self.object.cell_of.is_some();
        let input = match self.toolkit {
            _ if is_sheet => self.focused_input().await?,
            Toolkit::Qt => self.current_item_input().await?,
            _ => None,
        };
        let Some(mut input) = input else {
            let lacks_keys = self.is_native() && self.popup_input().await?.is_none();
            if is_sheet || (self.toolkit == Toolkit::Qt && lacks_keys) {
                return Ok(Performed::NeedsPhysical);
            }
            // Real keys would be no safer: they could search the table, and open a row.
            let message = format!("{} has no editor that can be opened", self.subject.element);
            return Err(Error::new(ErrorCode::ActionNotSupported, message)
                .with_suggestion("Scroll it into view first."));
        };
        let typed = async {
            if !is_sheet {
                // Without an editor the keys would search the table, and Return open a row.
                if !self.open_editor(&mut *input).await? {
                    return Err(self.refused());
                }
                input.press(SELECT_ALL).await?;
            }
            input.type_text(&text).await?;
            // Delete drops what was selected, or what a spreadsheet offers to complete the text with.
            input.press(KeyName::ForwardDelete.into()).await?;
            if is_sheet && text.is_empty() {
                Ok(())
            } else {
                input.press(KeyName::Return.into()).await
            }
        };
        typed.await.map_err(|error| error.with_delivery(Delivery::DeliveryUncertain))?;
        Ok(BY_INPUT)
    }

    /// Qt's editor is not in the tree, and shows only by the event with which it takes the focus.
    async fn open_editor(&self, input: &mut dyn AddressedKeys) -> Result<bool> {
        let moved = self.next_focus_event().await?;
        input.press(KeyName::F(2).into()).await?;
        Ok(moved.await)
    }
}

/// `text` as it can be sent key by key. A tab would move the focus, and send the rest elsewhere.
fn typeable(text: &str) -> Result<String> {
    let text = text.replace("\r\n", "\n").replace('\r', "\n");
    match text.chars().find(|c| c.is_control() && *c != '\n') {
        Some(control) => Err(Error::invalid(format!(
            "this app takes text only as keys, and {control:?} is a command there"
        ))
        .with_suggestion("Leave that character out, or paste the text from the clipboard.")),
        None => Ok(text),
    }
}
