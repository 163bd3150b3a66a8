//! The status items of the menu bar. Each app has a bar of its own, and these are shown as one.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::join_all;
use futures_util::stream::BoxStream;

use super::os::{Attr, Os};
use super::retained::owner_of;
use super::windows::named_window;
use super::{Mac, apps, off_thread, system};
use crate::app::PATIENCE_PER_APP;
use crate::call::Deadline;
use crate::platform::{
    Accessibility, CellRange, Cells, Notice, Operation, Performed, ReadRequest, Subject,
};
use crate::tree::{Key, ReadNode, Reading};
use crate::{App, Element, Error, Result, Role, States, Window};

const ROOT: &str = "status items";

/// A made-up root, above the real bar of each app.
pub(super) struct StatusItems<O: Os>(pub(super) Arc<Mac<O>>);

pub(super) fn window(host: &App) -> Window {
    Window { synthetic: true, ..named_window(host, ROOT, Key(ROOT.into())) }
}

impl<O: Os> StatusItems<O> {
    /// A window of the app that `key` belongs to, unless that has exited.
    fn window_of(&self, key: &Key) -> Option<Window> {
        let app = self.0.os.programs(vec![owner_of(key)?]).pop()?;
        Some(Window::new(&app, None, None))
    }

    async fn read_bar(&self, app: &App, request: ReadRequest<'_>) -> Result<Option<Reading>> {
        let find = self.0.ask(app, |session| {
            let bar = session.related(&session.app, Attr::ExtrasMenuBar)?;
            Ok(bar.map(|bar| session.kept.key_of(&bar)))
        });
        // Many a process in the background never answers.
        let found = Deadline::after(PATIENCE_PER_APP).ask(&app.name, find).await;
        let Ok(Some(bar)) = found else { return Ok(None) };
        let window = Window::new(app, Some(bar.clone()), None);
        self.0.read(ReadRequest { window: &window, root: &bar, ..request }).await
    }

    async fn read_all(&self, request: ReadRequest<'_>) -> Result<Reading> {
        let apps = off_thread(&self.0.os, |os| {
            system::require_trust(os)?;
            Ok(apps::registered(os, os.pids(), |_, app| !app.background_only))
        });
        let apps = apps.await?;
        let root = Element { role: Role::Group, key: request.root.clone(), ..Element::default() };
        let mut all = Reading { nodes: vec![ReadNode::from(root)], ..Reading::default() };
        let bars = join_all(apps.iter().map(|app| self.read_bar(app, request))).await;
        for (app, bar) in apps.iter().zip(bars) {
            all.nodes[0].element.truncated |= bar.is_err();
            let Ok(Some(mut bar)) = bar else { continue };
            // Most items are an icon with no name, and only their app tells them apart.
            bar.nodes[0].element.description.clone_from(&app.name);
            let offset = all.nodes.len();
            all.nodes[0].children.push(offset);
            all.timed_out |= bar.timed_out;
            for mut node in bar.nodes {
                node.children.iter_mut().for_each(|child| *child += offset);
                all.nodes.push(node);
            }
        }
        Ok(all)
    }
}

fn below_root(path: &[Key]) -> &[Key] {
    path.get(1..).unwrap_or_default()
}

#[async_trait]
impl<O: Os> Accessibility for StatusItems<O> {
    async fn read(&self, request: ReadRequest<'_>) -> Result<Option<Reading>> {
        if request.root.0 == ROOT {
            return self.read_all(request).await.map(Some);
        }
        let Some(window) = self.window_of(request.root) else { return Ok(None) };
        self.0.read(ReadRequest { window: &window, ..request }).await
    }

    async fn cells(&self, table: Subject<'_>, range: &CellRange) -> Result<Option<Cells>> {
        let Some(window) = self.window_of(&table.element.key) else { return Ok(None) };
        self.0.cells(Subject { window: &window, ..table }, range).await
    }

    async fn ancestry(&self, _: &Window, path: &[Key]) -> Result<Option<States>> {
        let Some(bar) = below_root(path).first() else { return Ok(Some(States::empty())) };
        let Some(window) = self.window_of(bar) else { return Ok(None) };
        self.0.ancestry(&window, below_root(path)).await
    }

    async fn perform(&self, subject: Subject<'_>, operation: Operation<'_>) -> Result<Performed> {
        let window = self.window_of(&subject.element.key);
        let window = &window.ok_or_else(|| Error::stale("no running app has this status item"))?;
        let operation = match operation {
            Operation::Choose(option) => {
                Operation::Choose(Subject { window, path: below_root(option.path), ..option })
            }
            other => other,
        };
        self.0
            .perform(Subject { window, path: below_root(subject.path), ..subject }, operation)
            .await
    }

    async fn watch(&self, _: Option<u32>) -> Result<BoxStream<'static, Notice>> {
        self.0.watch(None).await
    }
}
