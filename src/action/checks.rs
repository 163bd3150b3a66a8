//! Whether an element can take an action, and what the action then comes to.

use serde_json::json;

use super::Action;
use crate::platform::Operation;
use crate::tree::text;
use crate::{Actions, Element, Error, ErrorCode, Result, Role, States};

const MAX_TYPED_BYTES: usize = 10_000;
const MAX_VALUE_BYTES: usize = 16_000_000;
const MAX_SCROLL: u32 = 1_000;

/// What an action comes to for one element in one state.
#[derive(Debug, PartialEq)]
pub(super) enum Plan<'a> {
    /// The goal is already met.
    Nothing,
    Perform(Operation<'a>, Goal<'a>),
    Select(&'a str),
}

/// What the read-back looks for.
#[derive(Debug, PartialEq)]
pub(super) enum Goal<'a> {
    /// Nothing that can be read shows the effect.
    Unreadable,
    Text(&'a str),
    Inserted {
        text: &'a str,
        before: Option<String>,
    },
    Number(f64),
    /// Any of these states is on, or all are off.
    State(States, bool),
    Visible,
}

const ON: States = States::CHECKED.union(States::PRESSED);

impl Goal<'_> {
    /// Whether the part of `now` that can be read agrees, and the rest cannot be read.
    pub(super) fn is_beyond_reading(&self, now: &Element) -> bool {
        match self {
            // A GTK4 entry shows that it masks its text only once it has some.
            Self::Text(_) | Self::Inserted { .. } if now.states.contains(States::SECURE) => true,
            Self::Text(wanted) => now
                .formula
                .strip_suffix('…')
                .is_some_and(|start| formula(wanted).starts_with(&formula(start))),
            _ => false,
        }
    }

    pub(super) fn is_met(&self, now: &Element) -> bool {
        match self {
            Self::Unreadable => false,
            Self::Text(wanted) if now.role == Role::Cell => cell_shows(now, wanted),
            // An editable region of a page keeps a last line break, and makes spaces unbreakable.
            Self::Text(wanted) => now.value.as_deref().is_some_and(|value| {
                value == *wanted || plain(value).trim_end_matches('\n') == plain(wanted)
            }),
            Self::Inserted { text, before } => {
                let has_it =
                    now.value.as_deref().is_some_and(|value| plain(value).contains(&plain(text)));
                has_it && now.value != *before
            }
            Self::Number(wanted) => {
                now.value.as_deref().and_then(number).is_some_and(|n| same_number(n, *wanted))
            }
            Self::State(states, on) => {
                now.states.intersects(*states) == *on && !now.states.contains(States::INDETERMINATE)
            }
            Self::Visible => now.is_visible(),
        }
    }
}

/// Whether a check box has gone into its mixed state, or out of it.
pub(super) fn passed_mixed(before: &Element, now: &Element) -> bool {
    before.states.symmetric_difference(now.states).contains(States::INDETERMINATE)
}

fn plain(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n").replace('\u{a0}', " ")
}

fn number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// Toolkits keep some numbers in single precision.
fn same_number(a: f64, b: f64) -> bool {
    (a - b).abs() <= 1e-6 * a.abs().max(b.abs()).min(1e3)
}

/// A spreadsheet puts a formula's names in capitals, and may change its separators.
fn formula(text: &str) -> String {
    text.replace(';', ",").replace(' ', "").to_uppercase()
}

fn cell_shows(cell: &Element, wanted: &str) -> bool {
    if wanted.starts_with('=') && !cell.formula.is_empty() {
        return formula(&cell.formula) == formula(wanted);
    }
    let numbers = number(cell.cell_text()).zip(number(wanted));
    cell.formula.is_empty() && (cell.cell_text() == wanted || numbers.is_some_and(|(a, b)| a == b))
}

fn failed_check(code: ErrorCode, check: &str, reason: String, suggestion: &str) -> Error {
    let checks = json!([{ "check": check, "status": "fail", "reason": reason }]);
    Error::new(code, reason).with_detail("checks", checks).with_suggestion(suggestion)
}

pub(super) fn unsupported(element: &Element, what: &str) -> Error {
    let offered: Vec<_> = element.actions.names().collect();
    let suggestion = match offered.is_empty() {
        true => "It offers no action. Use the control that it belongs to.".to_owned(),
        false => format!("It offers: {}.", offered.join(", ")),
    };
    failed_check(
        ErrorCode::ActionNotSupported,
        "supported_action",
        format!("{element} {what}"),
        &suggestion,
    )
}

/// Refuses arguments that are past a limit, before any app is asked.
pub(super) fn validate(action: &Action) -> Result<()> {
    let within = |text: &str, limit: usize| match text.len() {
        _ if text.contains('\0') => {
            Err(Error::invalid("the text has a NUL character, which no field takes"))
        }
        length if length > limit => Err(Error::invalid(format!(
            "the text has {length} bytes, past the limit of {limit} for {}",
            action.name()
        ))),
        _ => Ok(()),
    };
    match action {
        Action::Type(text) | Action::Select(text) => within(text, MAX_TYPED_BYTES),
        Action::SetValue(text) => within(text, MAX_VALUE_BYTES),
        Action::Scroll(_, amount) if !(1..=MAX_SCROLL).contains(amount) => {
            Err(Error::invalid(format!("a scroll is 1 to {MAX_SCROLL} clicks, not {amount}")))
        }
        _ => Ok(()),
    }
}

/// What stands in the way for now and may pass, as the error to give if it does not.
pub(super) fn obstacle(action: &Action, element: &Element) -> Option<Error> {
    // Toolkits operate the items of a closed menu or list; one hidden by its app offers nothing.
    let in_closed_menu = matches!(element.role, Role::MenuItem | Role::Option)
        && element.actions.contains(Actions::CLICK);
    let only_looks = matches!(action, Action::Scroll(..) | Action::ScrollTo);
    let (check, state, suggestion) = if element.states.contains(States::HIDDEN) && !in_closed_menu {
        ("visible", "hidden", "Open the tab, menu or section that holds it.")
    } else if !element.is_enabled() && !only_looks {
        (
            "enabled",
            "disabled",
            "Do what the app needs first, such as filling in a field or answering its dialog.",
        )
    } else {
        return None;
    };
    let error =
        failed_check(ErrorCode::Timeout, check, format!("{element} is {state}"), suggestion);
    let report = json!({ "checks": error.details()["checks"] });
    Some(error.with_detail("kind", "actionability_timeout").with_detail("last_report", report))
}

/// Decides what `action` needs, or says why `element` cannot take it.
pub(super) fn plan<'a>(action: &'a Action, element: &Element) -> Result<Plan<'a>> {
    let unread = |operation| Ok(Plan::Perform(operation, Goal::Unreadable));
    match action {
        Action::Click => Ok(Plan::Perform(Operation::Activate, click_goal(element))),
        Action::DoubleClick => unread(Operation::Open),
        Action::TripleClick => unread(Operation::SelectText),
        Action::RightClick => unread(Operation::ContextMenu),
        Action::Scroll(direction, amount) => unread(Operation::Scroll(*direction, *amount)),
        Action::Focus => Ok(Plan::Perform(Operation::Focus, Goal::State(States::FOCUSED, true))),
        Action::ScrollTo => Ok(unless_met(element, Operation::ScrollIntoView, Goal::Visible)),
        Action::Select(label) => Ok(Plan::Select(label)),
        Action::Type(text) => plan_typing(element, text),
        Action::SetValue(value) => plan_value(element, value),
        Action::Clear if is_numeric(element) => {
            Err(unsupported(element, "holds a number, and cannot be empty"))
        }
        Action::Clear => plan_text(element, ""),
        Action::Toggle => plan_check(element, !element.is_checked()),
        Action::Check => plan_check(element, true),
        Action::Uncheck => plan_check(element, false),
        Action::Expand | Action::Collapse => {
            if !element.actions.intersects(Actions::EXPAND | Actions::COLLAPSE) {
                return Err(unsupported(element, "does not expand or collapse"));
            }
            let open = *action == Action::Expand;
            let operation = if open { Operation::Expand } else { Operation::Collapse };
            Ok(unless_met(element, operation, Goal::State(States::EXPANDED, open)))
        }
    }
}

fn unless_met<'a>(element: &Element, operation: Operation<'a>, goal: Goal<'a>) -> Plan<'a> {
    if goal.is_met(element) { Plan::Nothing } else { Plan::Perform(operation, goal) }
}

fn click_goal(element: &Element) -> Goal<'static> {
    match element.role {
        Role::RadioButton if !element.is_checked() => Goal::State(ON, true),
        Role::CheckBox | Role::Switch => Goal::State(ON, !element.is_checked()),
        Role::Tab | Role::Option if !element.states.contains(States::SELECTED) => {
            Goal::State(States::SELECTED, true)
        }
        _ => Goal::Unreadable,
    }
}

fn plan_check(element: &Element, on: bool) -> Result<Plan<'static>> {
    let goal = Goal::State(ON, on);
    if element.role == Role::RadioButton {
        if !on && element.is_checked() {
            return Err(unsupported(element, "is unchecked only by checking another of its group"));
        }
        return Ok(unless_met(element, Operation::Activate, goal));
    }
    if !element.actions.contains(Actions::TOGGLE) {
        return Err(unsupported(element, "cannot be checked or unchecked"));
    }
    Ok(unless_met(element, Operation::Toggle, goal))
}

fn is_numeric(element: &Element) -> bool {
    matches!(element.role, Role::Slider | Role::Incrementor | Role::ScrollBar | Role::Splitter)
}

fn require_editable(element: &Element, needed: Actions, text: &str) -> Result<()> {
    if element.states.contains(States::READONLY) {
        let reason = format!("{element} is read-only");
        return Err(failed_check(
            ErrorCode::ActionNotSupported,
            "editable",
            reason,
            "The app does not allow changing it.",
        ));
    }
    if !element.actions.contains(needed) {
        return Err(unsupported(element, "takes no text"));
    }
    // Sent as a key it would submit the form, and set directly it would be dropped or kept unseen.
    if !element.multiline && text.contains(['\n', '\r']) {
        return Err(Error::invalid(format!("{element} takes no line break, and the text has one"))
            .with_suggestion("Leave out the line break. To submit, press return afterwards."));
    }
    Ok(())
}

fn plan_typing<'a>(element: &Element, text: &'a str) -> Result<Plan<'a>> {
    // Typing into a cell replaces its content.
    if element.role == Role::Cell {
        return plan_text(element, text);
    }
    require_editable(element, Actions::TYPE_TEXT, text)?;
    let goal = match element.states.contains(States::SECURE) {
        true => Goal::Unreadable,
        false => Goal::Inserted { text, before: element.value.clone() },
    };
    Ok(if text.is_empty() {
        Plan::Nothing
    } else {
        Plan::Perform(Operation::InsertText(text), goal)
    })
}

fn plan_text<'a>(element: &Element, text: &'a str) -> Result<Plan<'a>> {
    require_editable(element, Actions::SET_VALUE, text)?;
    let goal =
        if element.states.contains(States::SECURE) { Goal::Unreadable } else { Goal::Text(text) };
    Ok(unless_met(element, Operation::ReplaceText(text), goal))
}

fn plan_value<'a>(element: &Element, value: &'a str) -> Result<Plan<'a>> {
    if element.actions.contains(Actions::SELECT) && !element.actions.contains(Actions::SET_VALUE) {
        return Ok(Plan::Select(value));
    }
    if !is_numeric(element) {
        return plan_text(element, value);
    }
    require_editable(element, Actions::SET_VALUE, "")?;
    let wanted = number(value).ok_or_else(|| {
        Error::invalid(format!("{element} takes a number, not {:?}", text::shorten(value, 40)))
            .with_suggestion(
                "Write digits with a point for decimals and no unit, such as 42 or 0.5.",
            )
    })?;
    // Toolkits clamp silently, which would set a value that nobody asked for.
    if let Some((least, most)) =
        element.range.filter(|(least, most)| least < most && !(*least..=*most).contains(&wanted))
    {
        return Err(Error::invalid(format!("{element} takes {least} to {most}, not {wanted}")));
    }
    Ok(unless_met(element, Operation::SetNumber(wanted), Goal::Number(wanted)))
}
