//! Snapshots: a tree plus the right to act on it.

mod anchor;
mod builder;
mod export;
mod read;
mod refresh;
mod refs;
mod store;
mod table;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Arc;

pub(crate) use anchor::{Anchor, Witness};
pub use builder::SnapshotBuilder;
pub(crate) use read::{Options, Origin};
pub use refresh::Refresh;
pub use refs::{Ref, Target};
pub(crate) use store::{Record, Store};

pub use table::{Table, TableBuilder};

use crate::{Desktop, Node, Query, Result, SnapshotId, Tree, Window};

/// What an app showed at one moment, and the right to act on it.
///
/// It borrows its [`Desktop`] mutably, so the next snapshot ends it and its refs at compile time.
/// `Display` gives an outline for a model.
///
/// ```no_run
/// # async fn run() -> agent_desktop::Result<()> {
/// use agent_desktop::{Desktop, Role};
///
/// let mut desktop = Desktop::connect().await?;
/// let snapshot = desktop.snapshot("mousepad").interactive().compact().await?;
/// println!("{snapshot}");
/// snapshot.get(Role::MenuItem.named("New"))?.click().await?;
/// # Ok(()) }
/// ```
// No `Drop` impl: with one, a loop that reassigns a snapshot would stop compiling.
pub struct Snapshot<'d> {
    desktop: Desktop,
    record: Arc<Record>,
    borrow: PhantomData<&'d mut Desktop>,
}

impl Snapshot<'_> {
    pub(crate) fn new(desktop: Desktop, record: Arc<Record>) -> Self {
        Self { desktop, record, borrow: PhantomData }
    }

    pub(crate) fn record(&self) -> &Arc<Record> {
        &self.record
    }

    fn as_ref<'s>(&'s self, node: Node<'s>) -> Ref<'s> {
        Ref::new(&self.desktop, &self.record, node)
    }

    /// Its id, which is part of each of its refs.
    pub fn id(&self) -> SnapshotId {
        self.tree().id()
    }

    /// Its data, which can be cloned and kept.
    pub fn tree(&self) -> &Tree {
        &self.record.view
    }

    /// The window that it was taken of, or in.
    pub fn window(&self) -> &Window {
        &self.record.origin.window
    }

    /// Whether the read ended before its deadline. If not, the cuts are marked `truncated`.
    pub fn is_complete(&self) -> bool {
        self.record.complete
    }

    /// The desktop, for keys, the clipboard and locators while refs are held.
    pub fn desktop(&self) -> &Desktop {
        &self.desktop
    }

    /// The window, or the element that was drilled into.
    pub fn root(&self) -> Ref<'_> {
        self.as_ref(self.tree().root())
    }

    /// The one match.
    ///
    /// # Errors
    /// `ELEMENT_NOT_FOUND` with the near misses, or `AMBIGUOUS_TARGET` with the candidates.
    pub fn get(&self, query: impl Into<Query>) -> Result<Ref<'_>> {
        Ok(self.as_ref(self.tree().get(query)?))
    }

    /// The match, if there is one.
    ///
    /// # Errors
    /// `AMBIGUOUS_TARGET`, listing the candidates, if there are several.
    pub fn find(&self, query: impl Into<Query>) -> Result<Option<Ref<'_>>> {
        Ok(self.tree().find(query)?.map(|node| self.as_ref(node)))
    }

    /// Every match, in order.
    pub fn all(&self, query: impl Into<Query>) -> Vec<Ref<'_>> {
        self.tree().all(query).into_iter().map(|node| self.as_ref(node)).collect()
    }
}

impl fmt::Display for Snapshot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let outline = self.tree().outline();
        match self.record.options.max_chars {
            Some(limit) => outline.max_chars(limit).fmt(f),
            None => outline.fmt(f),
        }
    }
}

impl fmt::Debug for Snapshot<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Snapshot({} of {})", self.id(), self.window())
    }
}
