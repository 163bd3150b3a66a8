//! The two handles on one element of a snapshot: borrowed, and resolved from text.

use std::fmt;
use std::ops::Deref;
use std::sync::Arc;

use super::{Origin, Record, Snapshot, SnapshotBuilder, TableBuilder};
use crate::action::{Rigour, verbs};
use crate::{
    Call, Desktop, Element, Error, ErrorCode, Node, Query, RefId, Result, SnapshotId, Window,
};

/// One element of a [`Snapshot`], to act on. It borrows the snapshot, so it cannot be made from
/// nothing or be used after the next one. It dereferences to its [`Node`].
///
/// Just before acting, the element is checked to be the one that the snapshot showed: the same
/// native object in the same process, with the same role, name and row. Otherwise the error is
/// `STALE_REF`, and nothing is sent.
///
/// ```no_run
/// # async fn run(mut desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
/// use agent_desktop::Role;
///
/// let snapshot = desktop.snapshot("contacts").await?;
/// snapshot.get(Role::TextField.named("Name"))?.set_value("Ann").await?;
/// snapshot.get(Role::Button.named("Delete").in_row("Bo"))?.click().await?;
/// # Ok(()) }
/// ```
#[derive(Clone, Copy)]
pub struct Ref<'s> {
    desktop: &'s Desktop,
    record: &'s Arc<Record>,
    node: Node<'s>,
}

impl<'s> Ref<'s> {
    pub(super) fn new(desktop: &'s Desktop, record: &'s Arc<Record>, node: Node<'s>) -> Self {
        Self { desktop, record, node }
    }

    /// Makes refs to other nodes of its snapshot.
    fn of_node(self) -> impl Fn(Node<'s>) -> Self {
        move |node| Self { node, ..self }
    }

    pub(crate) fn target(&self) -> Target {
        Target {
            desktop: self.desktop.clone(),
            record: self.record.clone(),
            index: self.node.index,
        }
    }

    /// Its text form, for a model or another process.
    pub fn id(&self) -> RefId {
        self.node.address()
    }

    /// Its parent in the snapshot.
    pub fn parent(&self) -> Option<Self> {
        self.node.parent().map(self.of_node())
    }

    /// Its ancestors in the snapshot, the nearest first.
    pub fn ancestors(&self) -> impl Iterator<Item = Self> + use<'s> {
        self.node.ancestors().map(self.of_node())
    }

    /// Its children in the snapshot, in order.
    pub fn children(&self) -> impl Iterator<Item = Self> + use<'s> {
        self.node.children().map(self.of_node())
    }

    /// Everything below it in the snapshot, parents before their children.
    pub fn descendants(&self) -> impl ExactSizeIterator<Item = Self> + use<'s> {
        self.node.descendants().map(self.of_node())
    }

    /// The one match below it in the snapshot.
    ///
    /// # Errors
    /// `ELEMENT_NOT_FOUND` with the near misses, or `AMBIGUOUS_TARGET` with the candidates.
    pub fn get(&self, query: impl Into<Query>) -> Result<Self> {
        self.node.get(query).map(self.of_node())
    }

    /// The match below it in the snapshot, if there is one.
    ///
    /// # Errors
    /// `AMBIGUOUS_TARGET`, listing the candidates, if there are several.
    pub fn find(&self, query: impl Into<Query>) -> Result<Option<Self>> {
        Ok(self.node.find(query)?.map(self.of_node()))
    }

    /// Every match below it in the snapshot.
    pub fn all(&self, query: impl Into<Query>) -> Vec<Self> {
        self.node.all(query).into_iter().map(self.of_node()).collect()
    }

    /// Drills down: reads its subtree afresh, as a new snapshot. Other refs stay usable.
    pub fn snapshot(&self) -> SnapshotBuilder<'s> {
        self.target().snapshot()
    }

    /// Reads cells of this table by position, also those that are not on screen.
    pub fn table(&self) -> TableBuilder<'s> {
        self.target().table()
    }

    /// Reads the element as it is now, with its bounds.
    pub fn read(&self) -> Call<'s, Element> {
        self.target().read()
    }

    fn actor(&self) -> (&Desktop, Target) {
        (self.desktop, self.target())
    }

    verbs!('s);
}

impl<'s> Deref for Ref<'s> {
    type Target = Node<'s>;

    fn deref(&self) -> &Node<'s> {
        &self.node
    }
}

impl fmt::Display for Ref<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node.fmt(f)
    }
}

impl fmt::Debug for Ref<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Ref({self})")
    }
}

/// An owned handle on one element, from [`Desktop::resolve`]. It acts as a [`Ref`] does, and is
/// checked in the same way.
#[derive(Clone)]
pub struct Target {
    pub(crate) desktop: Desktop,
    pub(crate) record: Arc<Record>,
    pub(crate) index: usize,
}

impl Target {
    /// Its text form, for a model or another process.
    pub fn id(&self) -> RefId {
        self.node().address()
    }

    /// The element as its snapshot showed it.
    pub fn node(&self) -> Node<'_> {
        self.record.view.node(self.index)
    }

    /// The window that it is in, as it was at the snapshot.
    pub fn window(&self) -> &Window {
        &self.record.origin.window
    }

    /// Drills down: reads its subtree afresh, as a new snapshot. Other refs stay usable.
    pub fn snapshot(&self) -> SnapshotBuilder<'static> {
        SnapshotBuilder::below(&self.desktop, self.origin())
    }

    /// Where a read of its subtree starts.
    pub(crate) fn origin(&self) -> Origin {
        self.record.origin_at(self.index)
    }

    /// Reads cells of this table by position, also those that are not on screen.
    pub fn table(&self) -> TableBuilder<'static> {
        TableBuilder::new(self.clone())
    }

    /// Reads the element as it is now, with its bounds. Its name may have changed; its row may not.
    pub fn read(&self) -> Call<'static, Element> {
        let target = self.clone();
        Call::new(&self.desktop, |desktop, deadline| async move {
            desktop.require_allowed(&target.window().app, deadline).await?;
            let anchor = target.record.anchor(target.index);
            desktop.recognise(target.window(), &anchor, Rigour::ToRead, true, deadline).await
        })
    }

    fn actor(&self) -> (&Desktop, Self) {
        (&self.desktop, self.clone())
    }

    verbs!('static);
}

impl fmt::Display for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.node().fmt(f)
    }
}

impl fmt::Debug for Target {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Target({self})")
    }
}

impl Desktop {
    /// Turns a ref in text form, or a [`RefId`], into something to act on. The last 128 snapshots
    /// are kept for this, within 64 MB.
    ///
    /// ```no_run
    /// # async fn run(desktop: agent_desktop::Desktop, reply: &str) -> agent_desktop::Result<()> {
    /// desktop.resolve(reply)?.click().await?;
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// `INVALID_ARGS`, `SNAPSHOT_NOT_FOUND`, `STALE_REF` if the snapshot has no such number, or
    /// `POLICY_DENIED`.
    pub fn resolve(&self, id: impl fmt::Display) -> Result<Target> {
        let id: RefId = id.to_string().parse()?;
        let record = self.kept_record(id.snapshot)?;
        let index = record.view.nodes().position(|node| node.entry().number == id.number);
        let index = index
            .ok_or_else(|| Error::stale(format!("snapshot {} has no ref {id}", id.snapshot)))?;
        Ok(Target { desktop: self.clone(), record, index })
    }

    /// A snapshot that was taken or [imported](Self::import) earlier.
    ///
    /// # Errors
    /// `SNAPSHOT_NOT_FOUND` or `POLICY_DENIED`.
    pub fn recall(&self, id: SnapshotId) -> Result<Snapshot<'static>> {
        Ok(Snapshot::new(self.clone(), self.kept_record(id)?))
    }

    fn kept_record(&self, id: SnapshotId) -> Result<Arc<Record>> {
        let record = self.store().get(id).ok_or_else(|| {
            Error::new(
                ErrorCode::SnapshotNotFound,
                format!("snapshot {id} is unknown, or no longer kept"),
            )
            .with_suggestion("Take a new snapshot and use a ref from it.")
        })?;
        // No app can be asked here, so it goes by the names that the snapshot recorded.
        let app = &record.origin.window.app;
        if !self.lists(app) {
            return Err(crate::policy::outside_allow_list(&format!("{app} is")));
        }
        Ok(record)
    }
}
