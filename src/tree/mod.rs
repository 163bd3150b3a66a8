//! Inert accessibility trees: data, queries, filters, diffs and outlines. No I/O happens here.

mod diff;
mod element;
mod filter;
mod flags;
mod geometry;
mod ids;
mod node;
mod outline;
mod query;
mod reading;
mod renewal;
mod role;
mod rows;
pub(crate) mod text;

#[cfg(test)]
pub(crate) mod samples;
#[cfg(test)]
mod tests;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

pub use diff::{Diff, DiffNode, Update};
pub use element::Element;
pub(crate) use element::Key;
pub(crate) use filter::Filter;
pub use flags::{Actions, States};
pub use geometry::{Point, Rect};
pub(crate) use ids::as_text;
pub use ids::{RefId, SnapshotId};
pub use node::Node;
pub use outline::Outline;
pub(crate) use outline::quoted;
pub use query::Query;
pub(crate) use reading::{MAX_NESTING, MAX_NODES, ReadNode, Reading};
pub use role::Role;
pub(crate) use rows::{Rows, identifying_texts};

use crate::{Error, Result};

/// The elements of a window or subtree at one moment. It is cheap to clone and cannot act;
/// a [`Snapshot`](crate::Snapshot) adds that right.
///
/// Its serde form is versioned, and flat so that no depth overflows a parser:
/// `{"format": 1, "id": "s…", "ref_count": N, "nodes": [{"depth": 0, "role": …}, …]}`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "Stored", try_from = "Stored")]
pub struct Tree {
    id: SnapshotId,
    /// Nodes numbered up to this show their ref. The rest have one only for drilling down.
    ref_count: u32,
    /// In pre-order, and never empty.
    slots: Arc<Vec<Slot>>,
}

/// One node in pre-order, before it is linked to the others.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) depth: u32,
    /// The `N` of its ref, unique in the tree.
    pub(crate) number: u32,
    /// Direct children left out by a depth cut.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub(crate) children_count: u32,
    /// The text of its row, if another control looks the same.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub(crate) row: String,
    #[serde(flatten)]
    pub(crate) element: Arc<Element>,
}

fn is_zero(count: &u32) -> bool {
    *count == 0
}

#[derive(Clone, Debug, PartialEq)]
struct Slot {
    entry: Entry,
    parent: Option<u32>,
    /// The index after its last descendant.
    end: u32,
}

impl Tree {
    /// Links `entries`, which must be one tree in pre-order.
    pub(crate) fn link(id: SnapshotId, ref_count: u32, entries: Vec<Entry>) -> Result<Self> {
        if entries.is_empty() || entries.len() > MAX_NODES {
            return Err(Error::invalid(format!("a tree has 1 to {MAX_NODES} nodes")));
        }
        let total = entries.len() as u32;
        let mut slots: Vec<Slot> = Vec::with_capacity(entries.len());
        let mut open: Vec<u32> = Vec::new();
        for (index, entry) in (0..).zip(entries) {
            let depth = entry.depth as usize;
            if depth > open.len().min(MAX_NESTING) || (depth == 0) != (index == 0) {
                return Err(Error::invalid(format!("node {index} cannot have depth {depth}")));
            }
            for closed in open.drain(depth..) {
                slots[closed as usize].end = index;
            }
            slots.push(Slot { entry, parent: open.last().copied(), end: total });
            open.push(index);
        }
        Ok(Self { id, ref_count, slots: slots.into() })
    }

    /// The id of the snapshot that it came from.
    pub fn id(&self) -> SnapshotId {
        self.id
    }

    /// The window, or the element that was drilled into.
    pub fn root(&self) -> Node<'_> {
        self.node(0)
    }

    /// Every node, parents before their children.
    pub fn nodes(&self) -> impl ExactSizeIterator<Item = Node<'_>> + DoubleEndedIterator {
        (0..self.slots.len()).map(|index| self.node(index))
    }

    /// How many nodes show a ref.
    pub fn ref_count(&self) -> usize {
        self.ref_count as usize
    }

    pub(crate) fn node(&self, index: usize) -> Node<'_> {
        Node { tree: self, index }
    }
}

#[derive(Serialize, Deserialize)]
struct Stored {
    format: u32,
    id: SnapshotId,
    ref_count: u32,
    nodes: Vec<Entry>,
}

impl Stored {
    const FORMAT: u32 = 1;
}

impl From<Tree> for Stored {
    fn from(tree: Tree) -> Self {
        let nodes = tree.nodes().map(|node| node.entry().clone()).collect();
        Self { format: Self::FORMAT, id: tree.id, ref_count: tree.ref_count, nodes }
    }
}

impl TryFrom<Stored> for Tree {
    type Error = Error;

    fn try_from(stored: Stored) -> Result<Self> {
        if stored.format != Stored::FORMAT {
            return Err(Error::invalid(format!(
                "the tree has format {}, and this version reads format {}",
                stored.format,
                Stored::FORMAT
            )));
        }
        Self::link(stored.id, stored.ref_count, stored.nodes)
    }
}
