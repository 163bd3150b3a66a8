//! Finding nodes by what they are.

use std::fmt;

use super::{Node, Role, States, Tree, text};
use crate::{Error, ErrorCode, Result};

/// A description of the elements wanted. Every condition must hold.
///
/// Texts match without regard to case, runs of white space, Unicode composition, or `...` for an
/// ellipsis.
///
/// ```
/// use agent_desktop::{Query, Role, States};
///
/// let delete = Role::Button.named("Delete").in_row("Bo");
/// let ticked = Query::from(Role::CheckBox).state(States::CHECKED);
/// let in_dialog = Query::any().name_contains("save").within(Role::Dialog);
/// assert_eq!(delete.to_string(), r#"button named "Delete" in row "Bo""#);
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct Query {
    role: Option<Role>,
    texts: Vec<TextCondition>,
    with: States,
    without: States,
    within: Vec<Query>,
}

#[derive(Clone, Debug, PartialEq)]
struct TextCondition {
    field: Field,
    whole: bool,
    given: String,
    folded: String,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Field {
    Name,
    Label,
    Value,
    Description,
    Id,
    Text,
    Row,
}

impl Query {
    /// Matches every element.
    pub fn any() -> Self {
        Self::default()
    }

    fn with_text(mut self, field: Field, whole: bool, given: String) -> Self {
        let folded = text::fold(&given);
        self.texts.push(TextCondition { field, whole, given, folded });
        self
    }

    /// Its name is `name`.
    pub fn named(self, name: impl Into<String>) -> Self {
        self.with_text(Field::Name, true, name.into())
    }

    /// Its name contains `part`.
    pub fn name_contains(self, part: impl Into<String>) -> Self {
        self.with_text(Field::Name, false, part.into())
    }

    /// It is a control whose name or placeholder is `label`, with or without a closing colon.
    pub fn labelled(self, label: impl Into<String>) -> Self {
        self.with_text(Field::Label, true, label.into())
    }

    /// Its value is `value`.
    pub fn value(self, value: impl Into<String>) -> Self {
        self.with_text(Field::Value, true, value.into())
    }

    /// Its value contains `part`.
    pub fn value_contains(self, part: impl Into<String>) -> Self {
        self.with_text(Field::Value, false, part.into())
    }

    /// Its description is `description`.
    pub fn description(self, description: impl Into<String>) -> Self {
        self.with_text(Field::Description, true, description.into())
    }

    /// Its description contains `part`.
    pub fn description_contains(self, part: impl Into<String>) -> Self {
        self.with_text(Field::Description, false, part.into())
    }

    /// Its developer's id is `id`, or ends in `.id` as Qt's chains of object names do. The
    /// snapshot needs [`ids`](crate::SnapshotBuilder::ids).
    pub fn id(self, id: impl Into<String>) -> Self {
        self.with_text(Field::Id, true, id.into())
    }

    /// Its name, value or description is `text`.
    pub fn text(self, text: impl Into<String>) -> Self {
        self.with_text(Field::Text, true, text.into())
    }

    /// Its name, value or description contains `part`.
    pub fn text_contains(self, part: impl Into<String>) -> Self {
        self.with_text(Field::Text, false, part.into())
    }

    /// The [text of its row](Node::row_text), or of a row that it is in, has `words` as whole
    /// words: "Bo" is not in Bob's row.
    pub fn in_row(self, words: impl Into<String>) -> Self {
        self.with_text(Field::Row, false, words.into())
    }

    /// It has all of `states`.
    pub fn state(mut self, states: States) -> Self {
        self.with |= states;
        self
    }

    /// It has none of `states`.
    pub fn not_state(mut self, states: States) -> Self {
        self.without |= states;
        self
    }

    /// It is neither hidden nor scrolled out of view.
    pub fn visible(self) -> Self {
        self.not_state(States::HIDDEN | States::OFFSCREEN)
    }

    /// One of its ancestors matches `ancestor`.
    pub fn within(mut self, ancestor: impl Into<Query>) -> Self {
        self.within.push(ancestor.into());
        self
    }

    /// Whether `node` meets every condition.
    pub fn matches(&self, node: Node<'_>) -> bool {
        self.role.is_none_or(|role| node.role == role)
            && node.states.contains(self.with)
            && !node.states.intersects(self.without)
            && self.texts.iter().all(|condition| condition.holds_for(node))
            && self.within.iter().all(|outer| node.ancestors().any(|above| outer.matches(above)))
    }

    /// Whether it can only be answered from a reading that has ids.
    pub(crate) fn needs_ids(&self) -> bool {
        self.texts.iter().any(|condition| condition.field == Field::Id)
            || self.within.iter().any(Self::needs_ids)
    }

    /// Whether a match depends on other elements than the one that matches.
    pub(crate) fn looks_around(&self) -> bool {
        !self.within.is_empty() || self.texts.iter().any(|condition| condition.field == Field::Row)
    }

    /// Whether it could match a row or cell that is scrolled out of view.
    pub(crate) fn may_match_rows(&self) -> bool {
        self.role.is_none_or(Role::is_row_or_cell)
            && !self.without.contains(States::OFFSCREEN)
            && !self.is_by_label()
    }

    fn is_by_label(&self) -> bool {
        self.texts.iter().any(|condition| condition.field == Field::Label)
    }

    /// Whether `container` was read without rows that this could match.
    pub(crate) fn may_match_unread_rows_of(&self, container: Node<'_>) -> bool {
        let may_enclose = |outer: &Self| {
            outer.may_match_rows()
                || container.ancestors().chain([container]).any(|it| outer.matches(it))
        };
        // Where it has a value, that is what was cut.
        container.truncated
            && container.value.is_none()
            && container.children().next().is_some()
            && !container.states.intersects(self.without & States::HIDDEN)
            && self.may_match_rows()
            && self.within.iter().all(may_enclose)
    }

    /// The nodes that come closest to matching.
    pub(crate) fn near_misses<'t>(&self, scope: Node<'t>) -> Vec<Node<'t>> {
        let has_role = |node: &Node<'_>| self.role == Some(node.role);
        let mut near = match self.texts.first() {
            Some(wanted) => {
                text::nearest(&wanted.given, scope.subtree(), |node| match wanted.field {
                    Field::Id => &node.native_id,
                    Field::Value => node.text(),
                    _ => &node.name,
                })
            }
            None => Vec::new(),
        };
        near.sort_by_key(|node| !has_role(node));
        if near.is_empty() {
            near.extend(scope.subtree().filter(has_role));
        }
        near.truncate(Error::MAX_CANDIDATES);
        near
    }
}

impl TextCondition {
    fn holds_for(&self, node: Node<'_>) -> bool {
        let fits = |actual: &str| {
            let actual = text::fold(actual);
            if self.whole { actual == self.folded } else { actual.contains(&self.folded) }
        };
        let value = node.value.as_deref();
        match self.field {
            Field::Name => fits(&node.name),
            Field::Value => value.is_some_and(fits),
            Field::Description => fits(&node.description),
            Field::Text => fits(&node.name) || value.is_some_and(fits) || fits(&node.description),
            Field::Id => {
                fits(&node.native_id) || node.native_id.rsplit('.').next().is_some_and(fits)
            }
            Field::Label => {
                let wanted = self.folded.trim_end_matches([':', ' ']);
                let is_it = |label: &str| text::fold(label).trim_end_matches([':', ' ']) == wanted;
                node.is_interactive() && (is_it(&node.name) || is_it(&node.hint))
            }
            Field::Row => {
                let has_words = |actual: &str| contains_words(&text::fold(actual), &self.folded);
                let in_row = || {
                    let row = node.ancestors().find(|ancestor| ancestor.role.is_row());
                    row.is_some_and(|row| row.subtree().any(|part| has_words(part.text())))
                };
                node.row_text().is_some_and(has_words) || in_row()
            }
        }
    }
}

fn contains_words(text: &str, words: &str) -> bool {
    text.match_indices(words).any(|(start, _)| {
        !text[..start].ends_with(char::is_alphanumeric)
            && !text[start + words.len()..].starts_with(char::is_alphanumeric)
    })
}

impl From<Role> for Query {
    fn from(role: Role) -> Self {
        Self { role: Some(role), ..Self::default() }
    }
}

impl From<&Query> for Query {
    fn from(query: &Query) -> Self {
        query.clone()
    }
}

impl fmt::Display for Query {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.role.map_or("element", Role::as_str))?;
        for TextCondition { field, whole, given, .. } in &self.texts {
            let phrase = match field {
                Field::Name if *whole => "named",
                Field::Name => "with name",
                Field::Label => "labelled",
                Field::Value => "with value",
                Field::Description => "with description",
                Field::Id => "with id",
                Field::Text => "with text",
                Field::Row => "in row",
            };
            let part = if *whole || *field == Field::Row { "" } else { " containing" };
            write!(f, " {phrase}{part} {given:?}")?;
        }
        self.with.names().try_for_each(|state| write!(f, ", {state}"))?;
        self.without.names().try_for_each(|state| write!(f, ", not {state}"))?;
        self.within.iter().try_for_each(|outer| write!(f, " within ({outer})"))
    }
}

impl<'t> Node<'t> {
    /// Every match among this node and its descendants, in order.
    pub fn all(self, query: impl Into<Query>) -> Vec<Node<'t>> {
        let query = query.into();
        self.subtree().filter(|node| query.matches(*node)).collect()
    }

    /// A GTK4 menu button holds a button of the same name, and a GTK3 cell with an icon a cell.
    pub(crate) fn repeats_parent(self) -> bool {
        matches!(self.role, Role::Button | Role::Cell)
            && self.parent().is_some_and(|outer| outer.role == self.role && outer.name == self.name)
    }

    /// The matches in this subtree, where a label gives way to the control that it names, and a
    /// button or cell to the one that it is a part of.
    pub(crate) fn distinct(self, query: &Query) -> Vec<Self> {
        let mut matches = self.all(query);
        let controls = matches.iter().filter(|node| node.is_interactive());
        let names: foldhash::HashSet<_> = controls.map(|node| &node.element().name).collect();
        matches.retain(|node| node.role != Role::StaticText || !names.contains(&node.name));
        // A button's own text is its label only where no field has the same.
        let is_captioned =
            |node: &Node<'_>| matches!(node.role, Role::Button | Role::Cell | Role::Link);
        if query.is_by_label() && !matches.iter().all(is_captioned) {
            matches.retain(|node| !is_captioned(node));
        }
        let is_match = |outer: Node<'_>| self.span().contains(&outer.index) && query.matches(outer);
        matches.retain(|node| !(node.repeats_parent() && node.parent().is_some_and(is_match)));
        matches
    }

    /// The match, if there is one. A label gives way to the control that it names.
    ///
    /// # Errors
    /// `AMBIGUOUS_TARGET`, listing the candidates, if there are several.
    pub fn find(self, query: impl Into<Query>) -> Result<Option<Node<'t>>> {
        let query = query.into();
        let mut matches = self.distinct(&query);
        if matches.len() > 1 {
            let message = format!("{} elements match {query}", matches.len());
            return Err(Error::new(ErrorCode::AmbiguousTarget, message)
                .with_candidates(matches.iter().take(Error::MAX_CANDIDATES).map(Node::to_string))
                .with_suggestion(
                    "Narrow the query by row, ancestor or state, or use one of the refs.",
                ));
        }
        Ok(matches.pop())
    }

    /// The one match.
    ///
    /// # Errors
    /// `ELEMENT_NOT_FOUND` with the near misses, or `AMBIGUOUS_TARGET` with the candidates.
    pub fn get(self, query: impl Into<Query>) -> Result<Node<'t>> {
        let query = query.into();
        self.find(&query)?.ok_or_else(|| {
            let suggestion = if query.needs_ids() {
                "Check the id, and that the snapshot was taken with ids."
            } else {
                "Check the near misses, or take a new snapshot if the app has changed."
            };
            Error::new(ErrorCode::ElementNotFound, format!("no {query} in {}", *self))
                .with_candidates(query.near_misses(self).iter().map(Node::to_string))
                .with_suggestion(suggestion)
        })
    }
}

impl Tree {
    /// Every match, in order.
    pub fn all(&self, query: impl Into<Query>) -> Vec<Node<'_>> {
        self.root().all(query)
    }

    /// The match, if there is one.
    ///
    /// # Errors
    /// Those of [`Node::find`].
    pub fn find(&self, query: impl Into<Query>) -> Result<Option<Node<'_>>> {
        self.root().find(query)
    }

    /// The one match.
    ///
    /// # Errors
    /// Those of [`Node::get`].
    pub fn get(&self, query: impl Into<Query>) -> Result<Node<'_>> {
        self.root().get(query)
    }
}
