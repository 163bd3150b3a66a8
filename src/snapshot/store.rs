//! The snapshots that a desktop keeps, so that refs in text form can be resolved.

use std::collections::VecDeque;
use std::sync::Arc;

use super::{Anchor, Options, Origin};
use crate::tree::Entry;
use crate::{Element, Result, SnapshotId, Tree};

const MAX_SNAPSHOTS: usize = 128;
const MAX_BYTES: usize = 64 << 20;

/// All that is known of one snapshot.
#[derive(Debug)]
pub(crate) struct Record {
    pub(crate) origin: Origin,
    pub(crate) options: Options,
    /// Everything that was read. Fingerprints need text that the filter drops.
    pub(crate) full: Tree,
    /// What is shown.
    pub(crate) view: Tree,
    /// For each node of `view`, its index in `full`.
    pub(crate) sources: Vec<u32>,
    pub(crate) complete: bool,
}

impl Record {
    /// Filters `full` and gives it a new id.
    pub(crate) fn new(
        origin: Origin,
        options: Options,
        full: Tree,
        complete: bool,
    ) -> Result<Self> {
        let (view, sources) = options.filter.apply(&full, SnapshotId::random())?;
        Ok(Self { origin, options, full, view, sources, complete })
    }

    /// The anchor of the node at `index` in the view.
    pub(crate) fn anchor(&self, index: usize) -> Anchor {
        Anchor::of(self.full.node(self.sources[index] as usize), self.origin.anchor.as_deref())
    }

    /// Where a read of the subtree at `index` in the view starts.
    pub(crate) fn origin_at(&self, index: usize) -> Origin {
        Origin { window: self.origin.window.clone(), anchor: Some(Arc::new(self.anchor(index))) }
    }

    /// The subtree at `index` in the view, as if it had been drilled into.
    pub(crate) fn part(&self, index: usize) -> Result<Self> {
        let root = self.full.node(self.sources[index] as usize);
        let entries = root.subtree().map(|node| Entry {
            depth: node.entry().depth - root.entry().depth,
            ..node.entry().clone()
        });
        let full = Tree::link(SnapshotId::default(), 0, entries.collect())?;
        Self::new(self.origin_at(index), self.options, full, self.complete)
    }

    fn estimated_bytes(&self) -> usize {
        // The element, its two slots, and the allocator's overhead on its strings.
        const PER_NODE: usize = size_of::<Element>() + 200;
        let text = |element: &Element| {
            let value = element.value.as_ref().map_or(0, String::len);
            element.name.len() + element.description.len() + element.key.0.len() + value
        };
        self.full.nodes().map(|node| PER_NODE + text(&node)).sum()
    }
}

/// The latest snapshots, the oldest first.
#[derive(Debug, Default)]
pub(crate) struct Store {
    records: VecDeque<(Arc<Record>, usize)>,
    bytes: usize,
}

impl Store {
    /// The newest is kept whatever its size.
    pub(crate) fn keep(&mut self, record: Record) -> Arc<Record> {
        let size = record.estimated_bytes();
        while self.records.len() >= MAX_SNAPSHOTS || self.bytes + size > MAX_BYTES {
            let Some((_, freed)) = self.records.pop_front() else { break };
            self.bytes -= freed;
        }
        let record = Arc::new(record);
        self.records.push_back((record.clone(), size));
        self.bytes += size;
        record
    }

    pub(crate) fn get(&self, id: SnapshotId) -> Option<Arc<Record>> {
        let mut newest_first = self.records.iter().rev().map(|(record, _)| record);
        newest_first.find(|record| record.view.id() == id).cloned()
    }
}
