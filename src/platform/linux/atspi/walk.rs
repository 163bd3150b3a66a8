//! Reading a subtree: from the bulk reply where it serves, and by pipelined calls elsewhere.

use std::collections::VecDeque;
use std::pin::Pin;
use std::sync::{Arc, Mutex, OnceLock};
use std::time::Duration;

use atspi::RelationType;
use foldhash::HashSet;
use futures_util::stream::FuturesUnordered;
use futures_util::{FutureExt, StreamExt};

use super::Atspi;
use super::bulk::Bulk;
use super::geometry::Projection;
use super::link::Link;
use super::object::Object;
use super::toolkit::Toolkit;
use super::visit::Job;
use super::waking::flush_page;
use crate::desktop::lock;
use crate::platform::ReadRequest;
use crate::tree::{MAX_NODES, ReadNode, Reading};
use crate::{Error, Result, Role, States, WindowKind};

/// Elements being read at once. More gains nothing, and keeps the app's own events waiting.
const IN_FLIGHT: usize = 96;
/// About what it costs to ask about one element, and to get one item of the bulk reply.
const ELEMENT_COST: Duration = Duration::from_micros(80);
const ITEM_COST: Duration = Duration::from_micros(10);
/// The least that an app is taken to hold until a bulk reply has told.
const UNKNOWN_SIZE: u32 = 4_000;

pub(super) struct Walk<'a> {
    pub(super) atspi: &'a Atspi,
    pub(super) link: &'a Link,
    pub(super) request: ReadRequest<'a>,
    root: Object,
    pub(super) projection: Option<Projection>,
    bulk: OnceLock<Bulk>,
    /// The root's children, where the caller has chosen them.
    pub(super) chosen: Mutex<Option<Vec<Job>>>,
}

impl Atspi {
    pub(super) async fn read_subtree(&self, request: ReadRequest<'_>) -> Result<Option<Reading>> {
        let link = self.link().await?;
        let app = &request.window.app.name;
        let prepare = async {
            let Some(root) = link.object(request.root).await else { return Ok(None) };
            if root.toolkit().is_browser() {
                self.wake_page(&link, request.window).await;
            }
            if !(root.toolkit().is_browser() && (request.detailed || request.is_of_window())) {
                self.presses.let_land(&root, request.detailed).await;
            }
            if request.decisive && root.toolkit() == Toolkit::Chromium {
                flush_page(&link, request.window).await;
            }
            if request.bounds {
                self.presses.let_scroll_show(&root).await;
            }
            if let Some(page) = sleeping_page(&root).await {
                // Firefox gathers each kind of property only once it has been asked for, and answers
                // blanks meanwhile. A walk asks for them all, and the extents arrive after them.
                Walk::new(self, &link, request, root.clone()).await.run(None).await?;
                page.action_names().await;
                let patience = request.deadline.within(Duration::from_secs(2));
                while page.extents().await.is_none() && patience.pause().await {}
            }
            Ok(Some(Walk::new(self, &link, request, root).await))
        };
        match request.deadline.ask(app, prepare).await? {
            Some(walk) => walk.run(None).await,
            None => Ok(None),
        }
    }
}

impl<'a> Walk<'a> {
    pub(super) async fn new(
        atspi: &'a Atspi,
        link: &'a Link,
        request: ReadRequest<'a>,
        root: Object,
    ) -> Self {
        let projection =
            if request.bounds { atspi.projection(link, request.window).await } else { None };
        Self {
            atspi,
            link,
            request,
            root,
            projection,
            bulk: OnceLock::new(),
            chosen: Default::default(),
        }
    }

    pub(super) async fn load_bulk(&self) {
        if self.bulk.get().is_none() {
            let _ = self.bulk.set(Bulk::fetch(&self.root.peer).await);
        }
    }

    pub(super) fn bulk_for(&self, object: &Object) -> Option<&Bulk> {
        self.bulk
            .get()
            .filter(|_| object.peer.name == self.root.peer.name && object.cell_of.is_none())
    }

    pub(super) async fn run(self, chosen: Option<Vec<Job>>) -> Result<Option<Reading>> {
        let may_load_bulk = chosen.is_none();
        *lock(&self.chosen) = chosen;
        let mut progress = Progress::default();
        let finished = self
            .request
            .deadline
            .bound(self.visit_all(&mut progress, may_load_bulk))
            .await
            .is_some();
        let Progress { mut nodes, parents, read, lost_one, .. } = progress;
        if read.first() != Some(&true) {
            return if finished {
                Ok(None)
            } else {
                Err(Error::unresponsive(&self.request.window.app.name))
            };
        }
        // Calls fail alike for one element that died and for all when the app exits.
        if finished && lost_one && self.request.deadline.bound(self.root.role()).await == Some(None)
        {
            return Ok(None);
        }
        if read.contains(&false) {
            for (parent, _) in parents.iter().zip(&read).filter(|(_, read)| !finished && !**read) {
                nodes[*parent].element.truncated = true;
            }
            nodes.iter_mut().for_each(|node| node.children.retain(|child| read[*child]));
        }
        let filling = self.request.is_of_window() && self.is_filling(&nodes);
        Ok(Some(Reading { nodes, timed_out: !finished, filling }))
    }

    fn is_filling(&self, nodes: &[ReadNode]) -> bool {
        let is_empty = |node: &ReadNode| node.children.is_empty() && node.unread_children == 0;
        let mut pages = nodes.iter().filter(|node| node.element.role == Role::WebArea).peekable();
        let is_browser_window = self.root.toolkit() == Toolkit::Chromium
            || self.request.window.title.contains("Mozilla Firefox");
        let expects_page = is_browser_window
            && self.root.toolkit().is_browser()
            && self.request.window.kind == WindowKind::Normal
            && self.request.max_depth.is_none();
        let is_loading = |page: &ReadNode| {
            is_empty(page)
                && page.element.is_visible()
                && page.element.states.contains(States::BUSY)
        };
        is_empty(&nodes[0]) || (expects_page && pages.peek().is_none()) || pages.any(is_loading)
    }

    /// Whether the bulk reply, which holds the whole app, is the cheaper way to this read.
    fn is_worth_bulk(&self, progress: &Progress) -> bool {
        let (request, toolkit) = (&self.request, self.root.toolkit());
        // What is on screen is a small part of an ATK app. GTK4 marks nothing as off it, and a
        // page may have something on screen anywhere.
        let wants_everything = request.max_depth.is_none()
            && (!request.visible || toolkit.is_gtk4() || toolkit.is_browser())
            && request.is_of_window()
            && request.window.kind == WindowKind::Normal;
        let guess = ITEM_COST * progress.highest_id.max(UNKNOWN_SIZE);

        let cost = lock(&self.root.peer.bulk_cost).unwrap_or(guess);
        wants_everything || ELEMENT_COST * (progress.nodes.len() - 1) as u32 > cost
    }

    async fn visit_all(&self, progress: &mut Progress, may_load_bulk: bool) {
        let mut queue = VecDeque::from([(progress.add(0), Job::new(self.root.clone(), None))]);
        progress.meet(&self.root);
        let visit = |(slot, job)| async move { (slot, self.visit(job).await) };
        let mut running = FuturesUnordered::new();
        // Most visits need no call, and so share one allocation.
        let mut spare = None;
        loop {
            if may_load_bulk && self.bulk.get().is_none() && self.is_worth_bulk(progress) {
                self.load_bulk().await;
            }
            let next = if running.len() < IN_FLIGHT { queue.pop_front() } else { None };
            let (slot, visited) = if let Some(next) = next {
                let mut started = match spare.take() {
                    Some(mut reused) => {
                        Pin::set(&mut reused, visit(next));
                        reused
                    }
                    None => Box::pin(visit(next)),
                };
                let Some(done) = started.as_mut().now_or_never() else {
                    running.push(started);
                    continue;
                };
                spare = Some(started);
                done
            } else {
                let Some(done) = running.next().await else { return };
                done
            };
            let Some((mut node, children)) = visited else {
                progress.lost_one = true;
                continue;
            };
            for child in children {
                if progress.nodes.len() >= MAX_NODES {
                    node.element.truncated = true;
                } else if progress.meet(&child.object) {
                    node.children.push(progress.nodes.len());
                    queue.push_back((progress.add(slot), child));
                }
            }
            (progress.nodes[slot], progress.read[slot]) = (node, true);
        }
    }
}

#[derive(Default)]
struct Progress {
    nodes: Vec<ReadNode>,
    parents: Vec<usize>,
    read: Vec<bool>,
    /// By process and path.
    seen: HashSet<(u32, Arc<str>)>,
    /// ATK numbers its paths in order, so this hints at the size of the app.
    highest_id: u32,
    lost_one: bool,
}

impl Progress {
    /// Whether `object` is new to this walk.
    fn meet(&mut self, object: &Object) -> bool {
        let id = object.path.rsplit('/').next().and_then(|last| last.parse().ok());
        self.highest_id = self.highest_id.max(id.unwrap_or(0));
        self.seen.insert((object.peer.pid, object.path.clone()))
    }

    fn add(&mut self, parent: usize) -> usize {
        self.nodes.push(ReadNode::default());
        self.parents.push(parent);
        self.read.push(false);
        self.nodes.len() - 1
    }
}

/// The page in a Firefox window, if nobody has read it yet.
async fn sleeping_page(root: &Object) -> Option<Object> {
    if root.toolkit() != Toolkit::Gecko {
        return None;
    }
    let page = root.related(RelationType::Embeds).await.pop()?;
    page.attributes().await.is_empty().then_some(page)
}
