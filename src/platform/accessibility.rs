//! Reading and operating an app's tree.

use std::ops::Range;

use async_trait::async_trait;
use futures_util::stream::BoxStream;

use crate::call::Deadline;
use crate::tree::{Key, Reading};
use crate::{Direction, Element, Event, Mechanism, Result, States, Window};

/// One subtree to read.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReadRequest<'a> {
    pub(crate) window: &'a Window,
    pub(crate) root: &'a Key,
    /// Levels below the root, not counting wrappers. Reading more is allowed.
    pub(crate) max_depth: Option<u32>,
    /// What is off screen will be dropped, so it must be marked and need not be descended into.
    pub(crate) visible: bool,
    pub(crate) bounds: bool,
    /// `native_id` is wanted even where it costs a call per element.
    pub(crate) ids: bool,
    /// A table's rows that are off screen are wanted even where they cost calls for each cell.
    pub(crate) all_rows: bool,
    /// The root is about to be acted on or reported: its whole text and its range are wanted.
    pub(crate) detailed: bool,
    /// It decides whether an action is sent, so a tree that trails its app must catch up first.
    pub(crate) decisive: bool,
    /// When to give up and return what has been read.
    pub(crate) deadline: Deadline,
}

impl<'a> ReadRequest<'a> {
    /// A list or table with more children than this gives those on screen and is `truncated`.
    pub(crate) const MAX_CHILDREN: usize = 20_000;

    /// Everything below `root`.
    pub(crate) fn subtree(window: &'a Window, root: &'a Key, deadline: Deadline) -> Self {
        Self {
            window,
            root,
            max_depth: None,
            visible: false,
            bounds: false,
            ids: false,
            all_rows: false,
            detailed: false,
            decisive: false,
            deadline,
        }
    }

    /// Makes the same request from another thread's copies of its window and root.
    #[cfg(any(target_os = "windows", target_os = "macos", test))]
    pub(crate) fn detached(
        self,
    ) -> impl for<'b> Fn(&'b Window, &'b Key) -> ReadRequest<'b> + use<> {
        let Self {
            max_depth, visible, bounds, ids, all_rows, detailed, decisive, deadline, ..
        } = self;
        move |window, root| ReadRequest {
            window,
            root,
            max_depth,
            visible,
            bounds,
            ids,
            all_rows,
            detailed,
            decisive,
            deadline,
        }
    }

    /// Whether it starts at the window's root.
    pub(crate) fn is_of_window(&self) -> bool {
        self.window.root.as_ref() == Some(self.root)
    }

    /// The level of `child`, whose parent is at `parent_level`. The root is at 0.
    pub(crate) fn level_of(child: &Element, parent_level: u32) -> u32 {
        parent_level + u32::from(!child.is_wrapper())
    }

    /// Whether the children of an element at `level` are wanted.
    pub(crate) fn descends(&self, level: u32) -> bool {
        self.max_depth.is_none_or(|limit| level < limit)
    }

    /// The most characters of one value to read. A longer one is cut and marked `truncated`.
    pub(crate) fn max_text(&self) -> usize {
        if self.detailed { 16_000_000 } else { 20_000 }
    }
}

/// An element that has just passed the identity check.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Subject<'a> {
    pub(crate) window: &'a Window,
    /// From the window's root down to the element itself.
    pub(crate) path: &'a [Key],
    /// As it was read a moment ago.
    pub(crate) element: &'a Element,
    /// What must still be beside it when real input reaches it.
    pub(crate) witnesses: &'a [crate::snapshot::Witness],
}

/// One thing to do to an element, without moving the pointer or the desktop's focus.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Operation<'a> {
    /// What one click does: press a button, flip a check box, select a radio button, tab or row.
    Activate,
    /// What a double click does: open a file or row.
    Open,
    /// What a triple click does.
    SelectText,
    ContextMenu,
    /// Insert at the caret.
    InsertText(&'a str),
    ReplaceText(&'a str),
    SetNumber(f64),
    /// Make it the focused element of its own window.
    Focus,
    Toggle,
    Expand,
    Collapse,
    /// Choose and commit this option of a combo box, list, tab list or menu.
    Choose(Subject<'a>),
    /// Scroll its content by this many wheel clicks.
    Scroll(Direction, u32),
    ScrollIntoView,
}

impl PartialEq for Subject<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

/// What came of an [`Operation`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Performed {
    Sent(Mechanism),
    /// Nothing was sent, because only the real pointer or keyboard can do it.
    NeedsPhysical,
}

/// Rows and columns from 0. They may reach past the table's end.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct CellRange {
    pub(crate) rows: Range<u32>,
    pub(crate) columns: Range<u32>,
}

/// A part of a table.
#[derive(Debug, Default)]
pub(crate) struct Cells {
    /// The size of the whole table.
    pub(crate) row_count: u32,
    pub(crate) column_count: u32,
    /// The table, whose children are the cells in row order, each with [`Element::cell`] set.
    pub(crate) reading: Reading,
}

/// An event, and the element that it is about where the OS tells that at no cost.
#[derive(Clone, Debug)]
pub(crate) struct Notice {
    pub(crate) event: Event,
    pub(crate) element: Option<Key>,
}

impl From<Event> for Notice {
    fn from(event: Event) -> Self {
        Self { event, element: None }
    }
}

/// An accessibility API.
#[async_trait]
pub(crate) trait Accessibility: Send + Sync {
    /// Reads a subtree in as few calls as the OS allows. `None` if its root is gone.
    ///
    /// Elements that die meanwhile are left out. Masked text is not returned. If not even the
    /// root was read by the deadline, the error is `APP_UNRESPONSIVE`.
    async fn read(&self, request: ReadRequest<'_>) -> Result<Option<Reading>>;

    /// Reads cells by position. `None` if the element has no such interface.
    async fn cells(&self, table: Subject<'_>, range: &CellRange) -> Result<Option<Cells>>;

    /// `None` unless each element of `path` still lists the next, in the same process. Otherwise
    /// the `HIDDEN` and `DISABLED` that the last one inherits without showing them itself.
    async fn ancestry(&self, window: &Window, path: &[Key]) -> Result<Option<States>>;

    /// Sends one operation, once. `ACTION_NOT_SUPPORTED` if not even a person could do it.
    async fn perform(&self, subject: Subject<'_>, operation: Operation<'_>) -> Result<Performed>;

    /// Events from one process or from all, from the moment this returns until the stream is
    /// dropped. They may be coalesced or missed, and never block the app when nobody reads them.
    async fn watch(&self, pid: Option<u32>) -> Result<BoxStream<'static, Notice>>;
}
