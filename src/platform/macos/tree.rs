//! The accessibility trait, as jobs for each app's session.

use std::time::Duration;

use async_trait::async_trait;
use futures_util::stream::{BoxStream, StreamExt};

use super::Mac;
use super::os::Os;
use super::session::{Answer, Fault, Session};
use super::windows::is_listed;
use crate::call::Deadline;
use crate::platform::common::order::Order;
use crate::platform::{
    Accessibility, CellRange, Cells, Notice, Operation, Performed, ReadRequest, Subject,
};
use crate::tree::{Key, Reading};
use crate::{Error, ErrorCode, Result, States, Window};

/// How long a walk has, past its deadline, to hand over what it read.
const HANDOVER: Duration = Duration::from_millis(250);
/// The caller of `cells` has a deadline of its own, and ends the job by leaving.
const UNTIL_DROPPED: Duration = Duration::MAX;

impl<O: Os> Mac<O> {
    /// Like [`ask`](Self::ask), with `None` if the element or its app is gone.
    async fn unless_gone<T: Send + 'static>(
        &self,
        window: &Window,
        job: impl FnOnce(&mut Session<O>) -> Answer<T> + Send + 'static,
    ) -> Result<Option<T>> {
        let asked = self.ask(&window.app, |session| match job(session) {
            Err(Fault::Unreachable) if !session.is_running() => Err(Fault::Gone.into()),
            answer => Ok(answer?),
        });
        match asked.await {
            Err(error) if error.code() == ErrorCode::StaleRef => Ok(None),
            answer => answer.map(Some),
        }
    }
}

#[async_trait]
impl<O: Os> Accessibility for Mac<O> {
    async fn read(&self, request: ReadRequest<'_>) -> Result<Option<Reading>> {
        // The window was listed without the permission.
        if request.window.handle.as_ref() == Some(request.root) {
            return Err(super::system::not_trusted());
        }
        let (window, root) = (request.window.clone(), request.root.clone());
        let (again, deadline) = (request.detached(), request.deadline);
        let read = self.unless_gone(request.window, move |session| {
            session.stop_at(deadline.end().into_std());
            session.read(again(&window, &root))
        });
        // The session may be waiting on the app for an earlier job.
        let read = tokio::time::timeout_at(deadline.end() + HANDOVER, read).await;
        read.unwrap_or_else(|_| Err(Error::unresponsive(&request.window.app.name)))
    }

    async fn cells(&self, table: Subject<'_>, range: &CellRange) -> Result<Option<Cells>> {
        let (window, root, range) =
            (table.window.clone(), table.element.key.clone(), range.clone());
        let deadline = Deadline::after(UNTIL_DROPPED);
        self.ask(&table.window.app, move |session| {
            Ok(session.cells(ReadRequest::subtree(&window, &root, deadline), &range)?)
        })
        .await
    }

    async fn ancestry(&self, window: &Window, path: &[Key]) -> Result<Option<States>> {
        let (path, in_window) = (path.to_vec(), is_listed(window));
        self.unless_gone(window, move |session| session.ancestry(&path, in_window)).await
    }

    async fn perform(&self, subject: Subject<'_>, operation: Operation<'_>) -> Result<Performed> {
        let order = Order::new(subject, operation);
        let job =
            move |session: &mut Session<O>| session.operate(order.subject(), order.operation());
        self.ask(&subject.window.app, job).await
    }

    async fn watch(&self, pid: Option<u32>) -> Result<BoxStream<'static, Notice>> {
        Ok(super::events::watch(&self.os, pid).await?.map(Notice::from).boxed())
    }
}
