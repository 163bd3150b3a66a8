//! What a backend read, and the clean-up that makes a [`Tree`] of it.

use std::sync::Arc;

use super::{Element, Entry, Role, SnapshotId, States, Tree, text};
use crate::Result;

/// The most nodes in one tree. What is past it is cut and marked.
pub(crate) const MAX_NODES: usize = 250_000;
/// The deepest nesting in one tree, wrappers included.
pub(crate) const MAX_NESTING: usize = 1_000;
/// How far into a nameless control its text is looked for.
const CONTENT_NODES: usize = 32;
const CONTENT_CHARS: usize = 200;

/// Elements in the order in which a backend happened to read them. The root is the first.
#[derive(Debug, Default)]
pub(crate) struct Reading {
    pub(crate) nodes: Vec<ReadNode>,
    /// The deadline passed before all was read. The parents of what is missing are `truncated`.
    pub(crate) timed_out: bool,
    /// The app is still building this tree, so another read may find more.
    pub(crate) filling: bool,
}

#[derive(Debug, Default)]
pub(crate) struct ReadNode {
    pub(crate) element: Element,
    /// Indexes into [`Reading::nodes`]. Repeats and cycles are dropped later.
    pub(crate) children: Vec<usize>,
    /// Direct children that were not read because of the depth limit.
    pub(crate) unread_children: u32,
    /// What it holds is not its label, as with a tab that holds its page.
    pub(crate) holds_no_label: bool,
}

impl From<Element> for ReadNode {
    fn from(element: Element) -> Self {
        Self { element, ..Self::default() }
    }
}

impl Reading {
    /// The whole of what was read, with tidy names, no secrets, and no refs yet.
    pub(crate) fn into_tree(self) -> Result<Tree> {
        let mut nodes = self.nodes;
        let mut is_placed = vec![false; nodes.len()];
        // The depth and index of each node, in pre-order.
        let mut order: Vec<(u32, usize)> = Vec::with_capacity(nodes.len());
        let mut stack = vec![(0, 0, 0)];
        while let Some((index, depth, parent)) = stack.pop() {
            if is_placed.get_mut(index).is_none_or(|placed| std::mem::replace(placed, true)) {
                continue;
            }
            if order.len() == MAX_NODES || depth as usize > MAX_NESTING {
                nodes[parent].element.truncated = true;
                continue;
            }
            clean(&mut nodes[index].element);
            stack.extend(nodes[index].children.iter().rev().map(|it| (*it, depth + 1, index)));
            order.push((depth, index));
        }
        let entries = (0..).zip(&order).map(|(position, &(depth, index))| {
            let inside = order[position + 1..].iter().take_while(|(below, _)| *below > depth);
            let inside = inside.map(|(_, index)| &nodes[*index].element);
            let may_be_named = !nodes[index].holds_no_label;
            let name =
                may_be_named.then(|| name_from_content(&nodes[index].element, inside)).flatten();
            let ReadNode { mut element, unread_children, .. } = std::mem::take(&mut nodes[index]);
            if let Some(name) = name {
                (element.name, element.named_by_content) = (name, true);
            }
            let element = Arc::new(element);
            Entry { depth, number: 0, children_count: unread_children, row: String::new(), element }
        });
        Tree::link(SnapshotId::default(), 0, entries.collect())
    }
}

fn clean(element: &mut Element) {
    text::tidy(&mut element.name);
    text::tidy(&mut element.description);
    text::tidy(&mut element.hint);
    if element.description == element.name {
        element.description.clear();
    }
    // Backends drop masked text themselves. This holds should one of them forget.
    if element.states.contains(States::SECURE) {
        element.value = None;
    }
}

/// A name for `named`, if it needs one and has text inside.
fn name_from_content<'e>(
    named: &Element,
    inside: impl Iterator<Item = &'e Element>,
) -> Option<String> {
    if !named.name.is_empty() || !named.role.is_named_by_content() {
        return None;
    }

    let mut words: Vec<&str> = inside
        .take(CONTENT_NODES)
        .take_while(|element| {
            !element.role.is_row() && !matches!(element.role, Role::Menu | Role::Popover)
        })
        .filter(|element| matches!(element.role, Role::StaticText | Role::Cell | Role::Paragraph))
        .map(|element| element.name.as_str())
        .filter(|name| !name.is_empty())
        .collect();
    words.dedup();
    // After its title comes what it discloses, which would rename it as it opens.
    if named.role == Role::Disclosure {
        words.truncate(1);
    }
    (!words.is_empty()).then(|| text::shorten(&words.join(" "), CONTENT_CHARS))
}
