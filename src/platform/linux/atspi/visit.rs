//! One element of a walk: what it is, where it is, and which of its children are read.

use std::sync::Arc;

use atspi::{Interface, Role as Native, State};
use futures_util::future::join_all;

use super::bulk::Bulk;
use super::geometry;
use super::meaning::{self, Context};
use super::object::{Basics, Object};
use super::select::GTK4_BUILT_ROWS;
use super::table::Grid;
use super::toolkit::Toolkit;
use super::walk::Walk;
use crate::desktop::lock;
use crate::platform::ReadRequest;
use crate::tree::{Key, MAX_NESTING, ReadNode};
use crate::{Actions, Element, Rect, Role, States};

/// A table with more cells than this, each of which costs several calls, gives those on screen.
const MAX_CELLS: i32 = 1_000;
const MAX_CELLS_FOR_VISIBLE: i32 = 200;

/// An element that is yet to be read.
pub(super) struct Job {
    pub(super) object: Object,
    pub(super) cell: Option<(u32, u32)>,
    context: Option<Context>,
    clip: Option<Rect>,
    /// The level and nesting of its parent, unless it is the root.
    below: Option<(u32, usize)>,
    /// What is known of a page that the bulk reply lacks.
    outline: Option<Arc<Bulk>>,
}

impl Job {
    pub(super) fn new(object: Object, cell: Option<(u32, u32)>) -> Self {
        Self { object, cell, context: None, clip: None, below: None, outline: None }
    }

    fn outlined(&self) -> Option<&Basics> {
        self.outline.as_ref()?.basics(&self.object)
    }

    /// Asks for what the bulk reply lacks: all, or the child count of what it has `listed`. Gives
    /// the children too, if they came with that.
    async fn ask_basics(&self, listed: Option<&Basics>) -> Option<(Basics, Option<Vec<Object>>)> {
        let object = &self.object;
        Some(match (self.outlined(), listed) {
            (Some(outlined), _) => (object.basics_from(outlined).await?, None),
            (None, None) => (object.basics().await?, None),
            // A menu's items are all there already, so listing them is as quick as counting.
            (None, Some(menu))
                if menu.role == Native::Menu && !menu.has(State::ManagesDescendants) =>
            {
                let items = object.child_references().await?;
                let items: Vec<_> =
                    items.into_iter().filter_map(|it| object.relative(it)).collect();
                (Basics { child_count: items.len() as i32, ..menu.clone() }, Some(items))
            }
            (None, Some(listed)) => {
                (Basics { child_count: object.child_count().await?, ..listed.clone() }, None)
            }
        })
    }
}

impl Walk<'_> {
    /// Reads one element and lists its children. `None` if it is gone.
    pub(super) async fn visit(&self, job: Job) -> Option<(ReadNode, Vec<Job>)> {
        let (object, request) = (&job.object, &self.request);
        let toolkit = object.toolkit();
        let listed = self.bulk_for(object).and_then(|bulk| bulk.basics(object));
        // Most of an ATK app is in closed menus, which one call tells.
        let may_skip = request.visible && job.below.is_some() && toolkit == Toolkit::Gtk3;
        if may_skip && listed.is_none() && !object.has(State::Showing).await {
            let hidden = Element { states: States::HIDDEN, ..Element::default() };
            return Some((hidden.into(), Vec::new()));
        }
        let (asked, items);
        let basics = match listed {
            Some(basics) if basics.child_count >= 0 => {
                items = None;
                basics
            }
            _ => {
                (asked, items) = Box::pin(job.ask_basics(listed)).await?;
                &asked
            }
        };
        let (mut context, clip) = match job.context {
            Some(context) => (context, job.clip),
            None => Box::pin(self.surroundings(object, basics)).await,
        };
        let mut element = Element {
            key: object.key(),
            cell: job.cell,
            ..meaning::element(toolkit, basics, context)
        };
        let extents = self.place(object, basics, &mut element, clip).await;
        if self.projection.is_some_and(|it| it.misplaces_popovers) {
            context.in_popover |= match job.context {
                Some(_) => Box::pin(object.is_popover(basics.role, context.parent)).await,
                None => Box::pin(object.is_in_popover()).await,
            };
            element.bounds = element.bounds.filter(|_| !context.in_popover);
        }
        if toolkit.is_gtk4()
            && is_stack_page(basics)
            && element.is_visible()
            && Box::pin(is_other_page(object)).await
        {
            element.states |= States::HIDDEN;
        }
        let will_be_dropped = request.visible && !element.is_visible() && job.below.is_some();
        if !will_be_dropped {
            object.complete(&mut element, basics, request).await;
            if element.role == Role::ComboBox
                && !toolkit.is_browser()
                && Box::pin(object.shows_its_list(&*self.atspi.display)).await
            {
                element.states |= States::EXPANDED;
                element.actions = (element.actions - Actions::EXPAND) | Actions::COLLAPSE;
            }
        }

        let (level, nesting) = job.below.map_or((0, 0), |(level, nesting)| {
            (ReadRequest::level_of(&element, level), nesting + 1)
        });
        let holds_no_label = toolkit == Toolkit::Gtk3 && basics.role == Native::PageTab;
        let mut node = ReadNode { holds_no_label, ..element.into() };
        let is_closed =
            matches!(basics.role, Native::Menu) && node.element.actions.contains(Actions::EXPAND);
        if basics.child_count <= 0
            || (request.visible && is_closed)
            || (will_be_dropped && !self.may_hold_visible(object, &node.element).await)
        {
            return Some((node, Vec::new()));
        }
        if !request.descends(level) || nesting >= MAX_NESTING {
            node.unread_children = basics.child_count as u32;
            return Some((node, Vec::new()));
        }
        let outline = match job.outlined() {
            Some(_) => job.outline.clone(),
            None if listed.is_none() && self.is_worth_outlining(object) => {
                Some(Arc::new(Box::pin(Bulk::outline_below(object)).await))
            }
            None => None,
        };
        let mut sources = self.bulk_for(object).into_iter().chain(outline.as_deref());
        let known = sources.find_map(|source| source.children(object));
        let needs_listing = job.below.is_none()
            || is_flat_table(toolkit, basics)
            || (basics.role == Native::List && !toolkit.is_browser());
        let plain = |child| Job::new(child, None);
        let mut children = match (known, items) {
            (Some(known), _) if !needs_listing => known.map(plain).collect(),
            (_, Some(items)) => items.into_iter().map(plain).collect(),
            _ => Box::pin(self.list_children(object, basics, &mut node.element)).await,
        };
        let in_closed_combo =
            basics.role == Native::ComboBox && !node.element.states.contains(States::EXPANDED);
        let below =
            Context { in_closed_combo, ..context.below(toolkit, basics.role, node.element.states) };
        let clip = match basics.role {
            Native::Menu | Native::PopupMenu | Native::ComboBox => None,
            role if geometry::clips(toolkit, role) => geometry::narrow(clip, extents),
            _ => clip,
        };
        for child in &mut children {
            (child.context, child.clip, child.below) = (Some(below), clip, Some((level, nesting)));
            child.outline.clone_from(&outline);
        }
        Some((node, children))
    }

    /// Whether all below `object`, which the bulk reply lacks, is wanted from a page.
    fn is_worth_outlining(&self, object: &Object) -> bool {
        object.toolkit().is_browser()
            && self.bulk_for(object).is_some()
            && !self.request.visible
            && self.request.max_depth.is_none()
    }

    /// On a page, what has a fixed position can be on screen in a container that is not. Firefox
    /// also leaves some containers unmarked that are.
    async fn may_hold_visible(&self, object: &Object, element: &Element) -> bool {
        let is_free = || self.bulk_for(object).is_some_and(|bulk| bulk.children(object).is_some());
        object.toolkit().is_browser()
            && !element.states.contains(States::HIDDEN)
            && (is_free() || Box::pin(object.holds_showing()).await)
    }

    /// As much of the root's ancestors as this read depends on.
    async fn surroundings(&self, root: &Object, basics: &Basics) -> (Context, Option<Rect>) {
        let toolkit = root.toolkit();
        if self.request.is_of_window() {
            // Chromium builds its tree only once something asks for more than children.
            if toolkit == Toolkit::Chromium && basics.child_count == 0 {
                root.attributes().await;
            }
            return (Context { scrolls: basics.has(State::Iconified), ..Context::default() }, None);
        }
        let mut context = Context { scrolls: true, ..Context::default() };
        if meaning::depends_on_context(basics.role)
            && let Some(parent) = root.parent().await
        {
            let (own, grandparent) = tokio::join!(parent.role(), parent.parent());
            let above = async { grandparent.as_ref()?.role().await };
            // A page's option may be in a group, which puts its combo box one level higher.
            let third = async {
                let is_grouped = toolkit.is_browser() && own == Some(Native::Panel);
                grandparent.as_ref().filter(|_| is_grouped)?.parent().await?.role().await
            };
            let (third, above) = tokio::join!(third, above);
            for role in [third, above, own].into_iter().flatten() {
                context = context.below(toolkit, role, States::empty());
            }
        }
        let is_placed =
            (self.request.bounds || self.request.visible) && geometry::needs_clipping(toolkit);
        (context, if is_placed { root.clip_above().await } else { None })
    }

    /// Sets the bounds and `OFFSCREEN`, as far as they were asked for, and returns the extents.
    async fn place(
        &self,
        object: &Object,
        basics: &Basics,
        element: &mut Element,
        clip: Option<Rect>,
    ) -> Option<Rect> {
        let toolkit = object.toolkit();
        let to_clip = geometry::needs_clipping(toolkit)
            && (clip.is_some() || geometry::clips(toolkit, basics.role));
        // Whether a row is scrolled out matters in every snapshot, and GTK has no state for it.
        let is_row = match toolkit {
            Toolkit::Gtk3 => basics.role == Native::TableCell && object.cell_of.is_none(),
            Toolkit::Gtk4 { .. } => {
                to_clip
                    && matches!(
                        basics.role,
                        Native::ListItem | Native::TableRow | Native::ScrollPane
                    )
            }
            _ => false,
        };
        let wanted = match self.request.visible {
            true => element.is_visible() && (to_clip || is_row || self.request.bounds),
            false => is_row || self.request.bounds,
        };
        if !wanted
            || element.states.contains(States::HIDDEN)
            || !basics.may_have(Interface::Component)
        {
            return None;
        }
        let Some(extents) = Box::pin(object.extents()).await else {
            element.states.set(States::OFFSCREEN, is_row || !element.is_visible());
            return None;
        };
        if to_clip && clip.is_some_and(|clip| clip.intersection(extents).is_none()) {
            element.states |= States::OFFSCREEN;
        }
        if let Some(projection) = self.projection {
            element.bounds = Some(Box::pin(projection.place(object, extents)).await);
        }
        Some(extents)
    }

    async fn list_children(
        &self,
        object: &Object,
        basics: &Basics,
        element: &mut Element,
    ) -> Vec<Job> {
        if let Some(chosen) = lock(&self.chosen).take() {
            return chosen;
        }
        let count = basics.child_count;
        let grid = if is_flat_table(object.toolkit(), basics) {
            Grid::of(object, count).await
        } else {
            None
        };
        let limit = match self.request {
            ReadRequest { visible: true, .. } => MAX_CELLS_FOR_VISIBLE,
            ReadRequest { all_rows: true, .. } => ReadRequest::MAX_CHILDREN as i32,
            _ => MAX_CELLS,
        };
        if let Some(grid) = grid.filter(|_| count > limit) {
            element.truncated = true;
            element.actions |= Actions::SCROLL;
            return grid.cells_on_screen(object).await;
        }
        if object.toolkit().is_gtk4() && count >= GTK4_BUILT_ROWS {
            // A list view, which has this action, has built only some of its rows. A list box has all.
            element.truncated =
                object.action_names().await.iter().any(|name| name == "list.select-all");
        }

        let is_too_long = count as usize > ReadRequest::MAX_CHILDREN;
        if is_too_long && !basics.has(State::ManagesDescendants) {
            self.load_bulk().await;
        }
        let listed = match self.bulk_for(object).and_then(|bulk| bulk.children(object)) {
            Some(children) => children.collect(),
            None if is_too_long => {
                element.truncated = true;
                object.children_on_screen(count).await
            }
            None if object.toolkit().is_gtk4() && is_plain_panel(basics) => {
                object.children_by_index(count).await
            }
            None => self.children_in_any_app(object).await,
        };
        let is_complete = listed.len() == count as usize;
        let position = |index| grid.filter(|_| is_complete).and_then(|grid| grid.position(index));
        (0..).zip(listed).map(|(index, child)| Job::new(child, position(index))).collect()
    }

    /// A WebKit page is in another process than its window.
    async fn children_in_any_app(&self, object: &Object) -> Vec<Object> {
        let references = object.child_references().await.unwrap_or_default();
        if references.iter().all(|(name, _)| *name == object.peer.name) {
            return references.into_iter().filter_map(|child| object.relative(child)).collect();
        }
        let keys: Vec<_> =
            references.iter().map(|(name, path)| Key(format!("{name}{}", path.as_str()))).collect();
        join_all(keys.iter().map(|key| self.link.object(key))).await.into_iter().flatten().collect()
    }
}

/// A table whose children are its cells, with no rows between.
fn is_flat_table(toolkit: Toolkit, basics: &Basics) -> bool {
    matches!(basics.role, Native::Table | Native::TreeTable | Native::Tree | Native::List)
        && matches!(toolkit, Toolkit::Gtk3 | Toolkit::Qt)
        && basics.may_have(Interface::Table)
}

/// A GTK4 group that is not a box, and so may be a stack or one of its pages.
fn is_plain_panel(basics: &Basics) -> bool {
    basics.role == Native::Panel && !basics.has(State::Horizontal) && !basics.has(State::Vertical)
}

/// A page of a GTK4 stack is a group that is not a widget, with the page's widget inside.
fn is_stack_page(basics: &Basics) -> bool {
    is_plain_panel(basics)
        && basics.child_count == 1
        && basics.interfaces.is_none_or(|interfaces| !interfaces.contains(Interface::Component))
}

/// GTK 4.8 keeps the pages that are not shown in the tree, with no state to tell them by.
pub(super) async fn is_other_page(page: &Object) -> bool {
    match tokio::join!(page.interfaces(), page.child(0)) {
        (Some(interfaces), Some(content)) if !interfaces.contains(Interface::Component) => {
            !content.is_mapped().await
        }
        _ => false,
    }
}
