//! The trees, apps and windows of a scripted desktop.

use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::stream::{BoxStream, unfold};
use tokio::sync::broadcast::error::RecvError;

use super::world::{Backend, SCREEN};
use super::{Signal, Ui, WidgetId};
use crate::platform::{
    Accessibility, Apps, CellRange, Cells, LaunchRequest, Notice, Operation, Performed,
    ReadRequest, Spawned, Subject, WindowControl, WindowHandle, Windows,
};
use crate::tree::text::fold;
use crate::tree::{Key, ReadNode, Reading};
use crate::{
    App, AppSelector, Error, ErrorCode, EventKind, Mechanism, Point, Process, Rect, Result, Role,
    States, Window, WindowKind,
};

impl Backend {
    /// Asks the app that has the widget `key`. `None` if the widget is gone.
    pub(crate) async fn ask_about<T>(
        &self,
        key: &Key,
        work: impl FnOnce(&mut Ui, WidgetId) -> T,
    ) -> Option<T> {
        let id = WidgetId::of(key)?;
        self.ask(id.pid, |world| Some(work(world.ui_of(id)?, id))).await
    }
}

#[async_trait]
impl Accessibility for Backend {
    async fn read(&self, request: ReadRequest<'_>) -> Result<Option<Reading>> {
        let read = self.ask_about(request.root, |ui, root| ui.reading(root, Some(&request)));
        request.deadline.ask(&request.window.app.name, async { Ok(read.await) }).await
    }

    /// Only a recorded table has cells with no rows around them.
    async fn cells(&self, table: Subject<'_>, range: &CellRange) -> Result<Option<Cells>> {
        let by_position = |ui: &mut Ui, table| {
            let mut cells = Cells::default();
            let mut nodes = vec![ReadNode::from(ui.exposed(table))];
            for cell in ui.children(table).iter().map(|child| ui.exposed(*child)) {
                let Some((row, column)) = cell.cell else { continue };
                cells.row_count = cells.row_count.max(row.saturating_add(1));
                cells.column_count = cells.column_count.max(column.saturating_add(1));
                if range.rows.contains(&row) && range.columns.contains(&column) {
                    nodes.push(cell.into());
                }
            }
            nodes[0].children = (1..nodes.len()).collect();
            cells.reading.nodes = nodes;
            (cells.row_count > 0).then_some(cells)
        };
        Ok(self.ask_about(&table.element.key, by_position).await.flatten())
    }

    async fn ancestry(&self, _: &Window, path: &[Key]) -> Result<Option<States>> {
        let Some(last) = path.last() else { return Ok(None) };
        let holds =
            |ui: &mut Ui, id| ui.lineage(id).map(WidgetId::key).eq(path.iter().rev().cloned());
        Ok((self.ask_about(last, holds).await == Some(true)).then(States::empty))
    }

    async fn perform(&self, subject: Subject<'_>, operation: Operation<'_>) -> Result<Performed> {
        let perform = |ui: &mut Ui, id| {
            if ui.part(id).script.needs_physical_input {
                return Performed::NeedsPhysical;
            }
            ui.apply(id, operation);
            Performed::Sent(Mechanism::SemanticApi)
        };
        let performed = self.ask_about(&subject.element.key, perform).await;
        performed.ok_or_else(|| Error::stale(format!("{} is gone", subject.element)))
    }

    async fn watch(&self, pid: Option<u32>) -> Result<BoxStream<'static, Notice>> {
        let events = unfold(self.events.subscribe(), move |mut events| async move {
            loop {
                match events.recv().await {
                    Ok(event) if pid.is_none() || event.pid == pid => return Some((event, events)),
                    Ok(_) | Err(RecvError::Lagged(_)) => {}
                    Err(RecvError::Closed) => return None,
                }
            }
        });
        Ok(events.map(Notice::from).boxed())
    }
}

#[async_trait]
impl Apps for Backend {
    async fn list(&self) -> Result<Vec<App>> {
        Ok(self.with(|world| world.running().map(|run| run.app.clone()).collect()))
    }

    async fn quickly(&self, pid: u32) -> Option<App> {
        Apps::list(self).await.ok()?.into_iter().find(|app| app.process.pid == pid)
    }

    async fn own_name(&self, _: &App) -> Result<Option<String>> {
        Ok(None)
    }

    async fn display_names(&self, _: &App) -> Vec<String> {
        Vec::new()
    }

    async fn unlisted(&self, _: &AppSelector) -> Option<Process> {
        None
    }

    async fn is_running(&self, process: Process) -> bool {
        self.with(|world| world.running().any(|run| run.app.process == process))
    }

    async fn spawn(&self, request: &LaunchRequest) -> Result<Spawned> {
        self.with(|world| {
            let names: Vec<_> = world.programs.iter().map(|it| it.name.clone()).collect();
            let Some(index) = names.iter().position(|name| fold(name) == fold(&request.app)) else {
                let message = format!("the scripted desktop has no program {:?}", request.app);
                return Err(Error::new(ErrorCode::AppNotFound, message)
                    .with_candidates(names)
                    .with_suggestion("Add it with ScriptedDesktop::install."));
            };
            Ok(Spawned { process: Some(world.start(index)), names: vec![names[index].clone()] })
        })
    }

    async fn quit(&self, app: &App, force: bool) -> Result<()> {
        self.with(|world| {
            if force || !world.is_frozen(app.process.pid) {
                world.exit(app.process.pid);
            }
        });
        Ok(())
    }
}

fn handle(window: WidgetId) -> WindowHandle {
    WindowHandle { key: window.key(), pid: Some(window.pid) }
}

#[async_trait]
impl Windows for Backend {
    async fn list(&self, app: &App) -> Result<Vec<Window>> {
        let windows = self.ask(app.process.pid, |world| {
            let ui = &world.runs.get(&app.process.pid)?.ui;
            let describe = |frame: &super::ui::Frame| {
                let root = ui.element(frame.root);
                let kind = match root.role {
                    Role::Dialog | Role::AlertDialog | Role::Alert => WindowKind::Dialog,
                    _ => WindowKind::Normal,
                };
                Window {
                    title: root.name.clone(),
                    kind,
                    bounds: Some(frame.bounds),
                    focused: world.active() == Some(frame.root),
                    minimized: frame.minimized,
                    maximized: frame.restored.is_some(),
                    modal: root.states.contains(States::MODAL),
                    ..Window::new(app, Some(frame.root.key()), Some(frame.root.key()))
                }
            };
            Some(ui.frames.iter().map(describe).collect())
        });
        Ok(windows.await.unwrap_or_default())
    }

    async fn active(&self) -> Result<Option<WindowHandle>> {
        Ok(self.with(|world| world.active()).map(handle))
    }

    async fn at(&self, point: Point) -> Result<Option<WindowHandle>> {
        Ok(self.with(|world| world.window_at(point)).map(handle))
    }

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()> {
        let changed = self.with(|world| {
            let window = WidgetId::of(window)?;
            let is_frozen = world.is_frozen(window.pid);
            let ui = world.ui_of(window)?;
            ui.announce(EventKind::WindowsChanged);
            let frame = ui.frames.iter_mut().find(|frame| frame.root == window)?;
            match change {
                WindowControl::Focus => {
                    frame.minimized = false;
                    world.raise(window);
                }
                WindowControl::Move(Point { x, y }) => frame.bounds = Rect { x, y, ..frame.bounds },
                WindowControl::Resize { width, height } => {
                    frame.bounds = Rect::new(frame.bounds.x, frame.bounds.y, width, height);
                }
                WindowControl::Minimize => frame.minimized = true,
                WindowControl::Maximize => {
                    frame.restored.get_or_insert(frame.bounds);
                    (frame.bounds, frame.minimized) = (SCREEN, false);
                }
                WindowControl::Restore => {
                    frame.bounds = frame.restored.take().unwrap_or(frame.bounds);
                    frame.minimized = false;
                }
                WindowControl::Close if is_frozen => {}
                WindowControl::Close => {
                    ui.emit(window, Signal::Closed);
                    if ui.contains(window) {
                        ui.remove(window);
                    }
                    if ui.frames.is_empty() {
                        world.exit(window.pid);
                    }
                }
            }
            Some(())
        });
        changed.ok_or_else(closed)
    }
}

pub(crate) fn closed() -> Error {
    Error::new(ErrorCode::WindowNotFound, "the window has closed")
}
