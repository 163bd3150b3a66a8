//! Operations that only the real pointer or keyboard can do.

use std::sync::Arc;
use std::time::Duration;

use super::Rigour;
use super::checks::unsupported;
use super::run::READ_BACK;
use crate::call::Deadline;
use crate::input::{Aim, Desk, IS_MAC, Menu};
use crate::platform::{Operation, Performed, Subject};
use crate::snapshot::Anchor;
use crate::{
    Actions, Button, Delivery, Desktop, Direction, Error, KeyCombo, KeyName, Modifiers, Result,
    Role, States,
};

/// Long enough for a menu to show, and for the next click not to make a double click of this one.
const AFTER_A_CLICK: Duration = Duration::from_millis(450);

impl Desktop {
    /// Does `operation` as a person would, then puts the pointer and the focus back. The element's
    /// row must hold until the moment of the click: raising and scrolling take time, and a list
    /// reuses its widgets as it scrolls.
    pub(crate) async fn perform_physically(
        &self,
        subject: Subject<'_>,
        operation: Operation<'_>,
        deadline: Deadline,
    ) -> Result<()> {
        let anchor = &anchor_of(subject);
        let aim = Aim { desktop: self, window: subject.window, anchor, deadline };
        let desk = Desk::borrow(self, subject.window, deadline).await?;
        let done = Hands { aim, desk: &desk, subject }.perform(operation).await;
        match done {
            // Whoever asks for the focus means to send keys next.
            Ok(()) if operation == Operation::Focus => desk.give_pointer_back().await,
            Ok(()) => desk.give_back(menu_after(subject, operation)).await,
            Err(_) => desk.give_back(Menu::Unlikely).await,
        }
        done
    }
}

fn menu_after(subject: Subject<'_>, operation: Operation<'_>) -> Menu {
    let element = subject.element;
    let has_menu = matches!(element.role, Role::ComboBox | Role::MenuButton)
        || (element.role == Role::MenuItem && element.actions.contains(Actions::EXPAND));
    match operation {
        Operation::ContextMenu if subject.window.is_ordinary() => Menu::Meant(READ_BACK),
        Operation::Expand if element.role == Role::ComboBox => Menu::Meant(READ_BACK),
        Operation::ContextMenu => Menu::Meant(AFTER_A_CLICK),
        Operation::Activate | Operation::Expand if has_menu => Menu::Meant(AFTER_A_CLICK),
        Operation::Scroll(..) | Operation::ScrollIntoView => Menu::Unlikely,
        _ => Menu::Possible(AFTER_A_CLICK),
    }
}

fn anchor_of(subject: Subject<'_>) -> Anchor {
    let element = Arc::new(subject.element.clone());
    Anchor { path: subject.path.to_vec(), element, witnesses: subject.witnesses.to_vec() }
}

impl Direction {
    /// That many clicks of the wheel, as an `InputEvent` counts them.
    pub(crate) fn turn(self, clicks: u32) -> (i32, i32) {
        let clicks = clicks as i32;
        match self {
            Self::Up => (0, clicks),
            Self::Down => (0, -clicks),
            Self::Left => (-clicks, 0),
            Self::Right => (clicks, 0),
        }
    }
}

/// An error that follows input which has arrived.
fn after_input(error: Error) -> Error {
    error.with_delivery(Delivery::DeliveryUncertain)
}

struct Hands<'a> {
    aim: Aim<'a>,
    desk: &'a Desk<'a>,
    subject: Subject<'a>,
}

impl Hands<'_> {
    async fn perform(&self, operation: Operation<'_>) -> Result<()> {
        if self.backend_does(operation).await? {
            return Ok(());
        }
        let element = self.subject.element;
        let is_row = matches!(element.role, Role::TreeItem | Role::Row | Role::Cell);
        match operation {
            // A click on a row only selects it.
            Operation::Expand | Operation::Collapse if is_row => {
                self.click(Button::Left, 1).await?;
                let key = match (operation == Operation::Expand, IS_MAC) {
                    (true, true) => KeyName::Right,
                    (false, true) => KeyName::Left,
                    (opens, false) => KeyName::Char(if opens { '+' } else { '-' }),
                };
                self.press(key).await.map_err(after_input)
            }
            Operation::Collapse if element.role == Role::ComboBox => {
                self.press(KeyName::Escape).await
            }
            Operation::Activate | Operation::Toggle | Operation::Expand | Operation::Collapse => {
                self.click(Button::Left, 1).await
            }
            Operation::Open => self.click(Button::Left, 2).await,
            Operation::SelectText => self.click(Button::Left, 3).await,
            Operation::ContextMenu => self.click(Button::Right, 1).await,
            Operation::Focus => self.focus().await,
            Operation::InsertText(text) => self.write(text, false).await,
            Operation::ReplaceText(text) => self.write(text, true).await,
            Operation::SetNumber(number) if element.role == Role::Incrementor => {
                self.write(&number.to_string(), true).await?;
                // Leaving the field commits it. Return would also press the default button.
                self.press(KeyName::Tab).await.map_err(after_input)
            }
            Operation::SetNumber(_) => Err(unsupported(element, "takes no exact number")),
            Operation::Choose(option) => self.choose(option).await,
            Operation::Scroll(direction, amount) => {
                let turn = direction.turn(amount);
                self.aim.desktop.wheel_at(self.aim.point().await?, turn, Modifiers::empty()).await
            }
            Operation::ScrollIntoView => self.aim.wheel_into_view().await,
        }
    }

    /// Where a window takes no input of its own, the backend still knows best which keys each
    /// toolkit needs. What is only a matter of aiming is done here, with more checks.
    async fn backend_does(&self, operation: Operation<'_>) -> Result<bool> {
        use Operation::*;
        let Aim { desktop, window, deadline, .. } = self.aim;
        if matches!(operation, Open | ContextMenu | Focus | Scroll(..) | ScrollIntoView) {
            return Ok(false);
        }
        let Some(_loan) = desktop.platform().input.lend(window) else { return Ok(false) };
        // Raising the window took time.
        self.aim.sight(Rigour::ToAct).await?;
        let perform = desktop.platform().tree_of(window).perform(self.subject, operation);
        let overrun = || Err(after_input(Error::unresponsive(&window.app.name)));
        Ok(deadline.bound(perform).await.unwrap_or_else(overrun)? != Performed::NeedsPhysical)
    }

    async fn click(&self, button: Button, count: u32) -> Result<()> {
        self.aim.desktop.click_at(self.aim.point().await?, button, count, Modifiers::empty()).await
    }

    async fn press(&self, combo: impl Into<KeyCombo>) -> Result<()> {
        self.desk.require_keyboard().await?;
        self.aim.desktop.tap(combo).await
    }

    async fn has_focus(&self) -> Result<bool> {
        let Aim { desktop, window, anchor, deadline } = self.aim;
        let now = desktop.recognise(window, anchor, Rigour::ToAct, false, deadline).await?;
        Ok(now.states.contains(States::FOCUSED))
    }

    /// A click is the last resort, and only where it does nothing else.
    async fn focus(&self) -> Result<()> {
        let Aim { desktop, window, deadline, .. } = self.aim;
        let element = self.subject.element;
        self.desk.require_keyboard().await?;
        if self.has_focus().await? {
            return Ok(());
        }
        // What a backend withholds because it would take the focus is harmless now.
        let ask = desktop.platform().tree_of(window).perform(self.subject, Operation::Focus);
        if let Ok(Performed::Sent(_)) = deadline.ask(&window.app.name, ask).await {
            let patience = deadline.within(AFTER_A_CLICK);
            while patience.pause().await {
                if self.has_focus().await? {
                    return Ok(());
                }
            }
        }
        if !element.actions.contains(Actions::TYPE_TEXT) && element.role != Role::Cell {
            return Err(unsupported(element, "takes the focus only by being clicked or tabbed to"));
        }
        self.click(Button::Left, 1).await?;
        // The click has put the caret in the middle of the text.
        match element.role {
            Role::Cell => Ok(()),
            // There End only scrolls.
            _ if IS_MAC => {
                self.press(KeyCombo { modifiers: Modifiers::META, key: KeyName::Down }).await
            }
            _ if element.multiline => {
                self.press(KeyCombo { modifiers: Modifiers::PRIMARY, key: KeyName::End }).await
            }
            _ => self.press(KeyName::End).await,
        }
    }

    async fn write(&self, text: &str, replace: bool) -> Result<()> {
        let element = self.subject.element;
        if !element.multiline && text.contains('\t') {
            return Err(Error::invalid(format!("a tab would take the typing out of {element}")));
        }
        self.focus().await?;
        self.desk.require_keyboard().await?;
        let (desktop, is_cell) = (self.aim.desktop, element.role == Role::Cell);
        if replace && !is_cell {
            desktop
                .tap(KeyCombo { modifiers: Modifiers::PRIMARY, key: KeyName::Char('a') })
                .await?;
        }
        if text.is_empty() {
            return desktop.tap(KeyName::ForwardDelete).await;
        }
        desktop.platform().input.type_text(text).await?;
        if is_cell {
            self.press(KeyName::Return).await.map_err(after_input)?;
        }
        Ok(())
    }

    async fn choose(&self, option: Subject<'_>) -> Result<()> {
        let anchor = &anchor_of(option);
        let aim = Aim { anchor, ..self.aim };
        let opens = !matches!(self.subject.element.role, Role::Table | Role::List | Role::ListBox)
            && option.element.states.contains(States::HIDDEN);
        if opens {
            self.click(Button::Left, 1).await?;
        }
        let pick = async {
            let point = aim.point().await;
            // The option has no row of its own, but what holds it may have.
            self.aim.sight(Rigour::ToAct).await?;
            aim.desktop.click_at(point?, Button::Left, 1, Modifiers::empty()).await
        };
        pick.await.map_err(|error| if opens { after_input(error) } else { error })
    }
}
