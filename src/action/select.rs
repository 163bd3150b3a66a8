//! Choosing an option by its label.

use super::checks::unsupported;
use super::run::{disagreement, patience_for_effect};
use super::{Mechanism, Outcome};
use crate::call::Deadline;
use crate::platform::{Operation, ReadRequest, Subject};
use crate::tree::text::{self, fold};
use crate::{
    Actions, Delivery, Desktop, Element, Error, ErrorCode, Node, Result, Role, States, Tree,
};

impl Desktop {
    pub(super) async fn select(
        &self,
        subject: Subject<'_>,
        label: &str,
        deadline: Deadline,
    ) -> Result<Outcome> {
        let element = subject.element;
        let is_combo = element.role == Role::ComboBox;
        if is_combo && element.value.as_deref() == Some(label) {
            return Ok(Outcome::unneeded(Some(element.clone())));
        }
        let listed = self.read_options(subject, deadline).await?;
        if !options(&listed).is_empty() {
            return self.choose(subject, &listed, label, deadline).await;
        }
        if !element.actions.contains(Actions::EXPAND) || element.states.contains(States::EXPANDED) {
            return Err(unsupported(element, "has no options"));
        }

        // Some lists exist only while they are open.
        self.send(subject, Operation::Expand, "select", deadline).await?;
        let chosen = async {
            let patience = patience_for_effect(deadline);
            loop {
                let listed = self.read_options(subject, deadline).await?;
                if !options(&listed).is_empty() || !patience.pause().await {
                    return self.choose(subject, &listed, label, deadline).await;
                }
            }
        };
        let chosen = chosen.await;
        let delivery = chosen.as_ref().map_or_else(Error::delivery, |outcome| outcome.delivery);
        if delivery == Delivery::NotDelivered
            && self.send(subject, Operation::Collapse, "select", deadline).await.is_err()
        {
            return chosen.map_err(|error| error.with_delivery(Delivery::DeliveredUnverified));
        }
        chosen
    }

    async fn read_options(&self, subject: Subject<'_>, deadline: Deadline) -> Result<Tree> {
        let whole = ReadRequest::subtree(subject.window, &subject.element.key, deadline);
        let request = ReadRequest { all_rows: true, ..whole };
        self.read_whole(request)
            .await?
            .ok_or_else(|| Error::stale(format!("{} is gone", subject.element)))
    }

    async fn choose(
        &self,
        subject: Subject<'_>,
        listed: &Tree,
        label: &str,
        deadline: Deadline,
    ) -> Result<Outcome> {
        let option = the_option(subject.element, listed, label)?;
        if !option.is_enabled() {
            return Err(Error::new(ErrorCode::ActionFailed, format!("{} is disabled", *option))
                .with_suggestion("Choose another option."));
        }
        if is_chosen(listed.root().element(), &option)
            && option.role != Role::MenuItem
            && !is_among_others(listed, option)
        {
            return Ok(Outcome::unneeded(Some(subject.element.clone())));
        }
        let mut inner: Vec<_> =
            [option].into_iter().chain(option.ancestors()).map(|node| node.key.clone()).collect();
        inner.pop();
        let path: Vec<_> = subject.path.iter().cloned().chain(inner.into_iter().rev()).collect();
        let operation =
            Operation::Choose(Subject { path: &path, element: &option, witnesses: &[], ..subject });
        let mechanism = self.send(subject, operation, "select", deadline).await?;
        self.confirm_choice(subject, &option, mechanism, deadline).await
    }

    async fn confirm_choice(
        &self,
        subject: Subject<'_>,
        option: &Element,
        mechanism: Mechanism,
        deadline: Deadline,
    ) -> Result<Outcome> {
        let is_combo = subject.element.role == Role::ComboBox;
        // A command in a menu leaves no trace on the menu.
        if option.role == Role::MenuItem && !is_combo {
            return Ok(Outcome::sent(mechanism, false));
        }
        let watched = if is_combo { subject.element } else { option };
        let patience = patience_for_effect(deadline);
        while let Ok(Some(now)) = self.inspect(subject.window, watched, false, deadline).await {
            if if is_combo { is_chosen(&now, option) } else { is_chosen(subject.element, &now) } {
                return Ok(Outcome { element: Some(now), ..Outcome::sent(mechanism, true) });
            }
            if !patience.pause().await {
                return Err(disagreement("select", now));
            }
        }
        Ok(Outcome::sent(mechanism, false))
    }
}

/// In a combo box an option is also "selected" while it is merely highlighted.
fn is_chosen(container: &Element, option: &Element) -> bool {
    match container.role {
        Role::ComboBox => {
            container.value.as_deref().is_some_and(|value| fold(value) == fold(&option.name))
        }
        _ => option.states.intersects(States::SELECTED | States::CHECKED),
    }
}

/// Whether other rows of a list are selected beside that of `option`.
fn is_among_others(listed: &Tree, option: Node<'_>) -> bool {
    // The cells of one row are selected together.
    let row_of = |node: Node<'_>| {
        let enclosing = || [node].into_iter().chain(node.ancestors());
        let number = enclosing().find_map(|it| Some(it.cell?.0));
        let row = enclosing().find(|it| it.role.is_row()).map(|it| it.index);
        (number, row.filter(|_| number.is_none()))
    };
    let is_other = |other: &Node<'_>| {
        other.states.contains(States::SELECTED) && row_of(*other) != row_of(option)
    };
    listed.root().role != Role::ComboBox && options(listed).iter().any(is_other)
}

/// What can be chosen in `container`: its items or, in a table that has none, its cells.
fn options(container: &Tree) -> Vec<Node<'_>> {
    let with_role = |roles: &[Role]| -> Vec<_> {
        let below = container.root().descendants();
        let named = below.filter(|node| roles.contains(&node.role) && !node.name.is_empty());
        named.filter(|node| !node.repeats_parent()).collect()
    };
    let kinds: &[&[Role]] = match container.root().role {
        Role::TabList => &[&[Role::Tab]],
        Role::RadioGroup | Role::Group => &[&[Role::RadioButton]],
        Role::Menu | Role::MenuBar | Role::MenuItem | Role::MenuButton => &[&[Role::MenuItem]],
        Role::ComboBox | Role::ListBox | Role::List => {
            &[&[Role::Option, Role::MenuItem], &[Role::Row, Role::Cell]]
        }
        Role::Outline | Role::Table | Role::Grid => &[&[Role::TreeItem, Role::Option, Role::Cell]],
        _ => &[],
    };
    kinds.iter().map(|roles| with_role(roles)).find(|found| !found.is_empty()).unwrap_or_default()
}

fn the_option<'t>(container: &Element, listed: &'t Tree, label: &str) -> Result<Node<'t>> {
    let all = options(listed);
    let found = text::named(label, all.iter().copied(), |option| &option.name);
    let quoted = |option: &Node<'_>| format!("{:?}", text::shorten(&option.name, 80));
    match found[..] {
        [option] => Ok(option),
        [] => {
            let mut shown = all.clone();
            if all.len() > Error::MAX_CANDIDATES {
                let near = text::nearest(label, all.iter().copied(), |option| &option.name);
                shown.retain(|option| {
                    !near.iter().take(Error::MAX_CANDIDATES).any(|it| it.index == option.index)
                });
                shown.splice(..0, near);
            }
            let part = if listed.nodes().any(|node| node.truncated) { " on screen" } else { "" };
            let message =
                format!("{container} has no option {label:?} among its {}{part}", all.len());
            Err(Error::new(ErrorCode::ElementNotFound, message)
                .with_candidates(shown.iter().map(quoted))
                .with_suggestion("Use the label of one of its options."))
        }
        _ => Err(Error::new(
            ErrorCode::AmbiguousTarget,
            format!("{container} has {} options {label:?}", found.len()),
        )
        .with_candidates(found.iter().map(quoted))
        .with_suggestion("Take a snapshot, and click the one that you mean by its ref.")),
    }
}
