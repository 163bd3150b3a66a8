//! Trees, by UI Automation, with a worker thread for each app.

mod events;
pub(super) mod keys;
mod perform;
mod read;
mod session;
mod translate;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream::{BoxStream, StreamExt};

pub(super) use session::PATIENCE;
pub(super) use translate::Classic;

use super::api::{Fault, Win32, unless_gone};
use super::{dpi, system, toplevel};
use crate::call::Deadline;
use crate::platform::common::order::Order;
use crate::platform::worker::Workers;
use crate::platform::{
    Accessibility, CellRange, Cells, Notice, Operation, Performed, ReadRequest, Subject,
};
use crate::tree::Reading;
use crate::{Error, ErrorCode, Result, States, Window};
use session::Session;

/// How long past its deadline a worker has to hand over a part of a tree.
const HAND_OVER: Duration = Duration::from_millis(250);

pub(super) struct Trees {
    os: Arc<dyn Win32>,
    workers: Workers<Session>,
}

fn unavailable(fault: Fault) -> Error {
    let message = format!("UI Automation is not available ({:#010x})", fault.0);
    Error::new(ErrorCode::PlatformNotSupported, message)
        .with_suggestion("Use Windows 10 or later, in a session that has a desktop.")
}

impl Trees {
    pub(super) fn new(os: Arc<dyn Win32>) -> Self {
        let shared = os.clone();
        let start = move |_| {
            Ok(Session::new(shared.clone(), dpi::automation(&*shared).map_err(unavailable)?))
        };
        Self { os, workers: Workers::new(start) }
    }

    /// Whether a client can be made.
    pub(super) async fn probe(&self) -> Result<()> {
        self.workers.run(0, |_| Ok(())).await
    }

    /// Runs `job` on the worker of the window's app. `None` if the window has closed.
    async fn in_window<T: Send + 'static>(
        &self,
        window: &Window,
        job: impl FnOnce(&mut Session, &Window) -> Result<Option<T>> + Send + 'static,
    ) -> Result<Option<T>> {
        let Some(info) = toplevel::still_open(&*self.os, window) else { return Ok(None) };
        let pid = window.app.process.pid;
        system::require_reach(&*self.os, pid, &window.app.name)?;
        let waiting = Arc::new(());
        let (caller, window) = (Arc::downgrade(&waiting), window.clone());
        let job = move |session: &mut Session| {
            (session.window, session.caller, session.until) = (info.hwnd, caller, None);
            job(session, &window)
        };
        self.workers.run(pid, job).await
    }
}

#[async_trait]
impl Accessibility for Trees {
    async fn read(&self, request: ReadRequest<'_>) -> Result<Option<Reading>> {
        let (again, deadline) = (request.detached(), request.deadline);
        if request.bounds {
            dpi::require_true_bounds(&*self.os)?;
        }
        let root = request.root.clone();
        let read = self.in_window(request.window, move |session, window| {
            session.until = Some(deadline.end().into_std());

            unless_gone(session.read(again(window, &root)))
                .map_err(|fault| fault.asking(&window.app.name))
        });
        let answer = tokio::time::timeout_at(deadline.end() + HAND_OVER, read).await;
        answer.unwrap_or_else(|_| Err(Error::unresponsive(&request.window.app.name)))
    }

    async fn cells(&self, table: Subject<'_>, range: &CellRange) -> Result<Option<Cells>> {
        let (key, range) = (table.element.key.clone(), range.clone());
        let deadline = Deadline::after(PATIENCE);
        self.in_window(table.window, move |session, window| {
            let request = ReadRequest::subtree(window, &key, deadline);
            session.cells(request, &range).map_err(|fault| fault.asking(&window.app.name))
        })
        .await
    }

    async fn ancestry(&self, window: &Window, path: &[crate::tree::Key]) -> Result<Option<States>> {
        let path = path.to_vec();
        self.in_window(window, move |session, window| {
            unless_gone(session.ancestry(&path)).map_err(|fault| fault.asking(&window.app.name))
        })
        .await
    }

    async fn perform(&self, subject: Subject<'_>, operation: Operation<'_>) -> Result<Performed> {
        let order = Order::new(subject, operation);
        let performed = self.in_window(subject.window, move |session, _| {
            session.perform(order.subject(), order.operation()).map(Some)
        });
        performed.await?.ok_or_else(|| Error::stale(format!("{} has closed", subject.window)))
    }

    async fn watch(&self, pid: Option<u32>) -> Result<BoxStream<'static, Notice>> {
        Ok(events::watch(&self.os, pid).await?.map(Notice::from).boxed())
    }
}
