//! AT-SPI, the accessibility protocol of GTK, Qt, browsers and LibreOffice.
//!
//! The cost of a read is its number of calls. So a tree comes from the app's bulk reply where it
//! has one, only what that lacks is asked per element, and those calls are pipelined.

mod act;
mod ancestry;
mod bulk;
mod details;
mod events;
mod frames;
mod geometry;
mod link;
mod meaning;
mod object;
mod presses;
mod scroll;
mod select;
mod table;
mod text;
mod toolkit;
mod visit;
mod waking;
mod walk;

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::sync::Mutex;

use self::link::Link;
use self::presses::Presses;
use super::bus::SessionBus;
use super::display::DisplayServer;
use crate::platform::{
    Accessibility, CellRange, Cells, Environment, Notice, Operation, Performed, ReadRequest,
    Subject,
};
use crate::tree::{Key, Reading};
use crate::{Event, Result, States, Window};

pub(super) struct Atspi {
    session: Arc<SessionBus>,
    display: Arc<dyn DisplayServer>,
    /// From `AT_SPI_BUS_ADDRESS`, which toolkits also obey.
    given_address: Option<String>,
    link: Mutex<Option<Arc<Link>>>,
    presses: Presses,
}

impl Atspi {
    pub(super) fn new(
        environment: &Environment,
        session: Arc<SessionBus>,
        display: Arc<dyn DisplayServer>,
    ) -> Self {
        Self {
            session,
            display,
            given_address: environment.get("AT_SPI_BUS_ADDRESS").map(str::to_owned),
            link: Mutex::default(),
            presses: Presses::new(environment),
        }
    }

    /// The accessibility bus, connected on first use and again after it restarts.
    async fn link(&self) -> Result<Arc<Link>> {
        let mut link = self.link.lock().await;
        if let Some(open) = link.as_ref().filter(|link| link.is_open()) {
            return Ok(open.clone());
        }
        let opened = Link::open(self.given_address.as_deref(), &self.session).await?;
        Ok(link.insert(Arc::new(opened)).clone())
    }

    /// Whether this process has been seen on the bus. Nothing is asked.
    pub(super) async fn has_met(&self, pid: u32) -> bool {
        self.link.lock().await.as_ref().is_some_and(|link| !link.known_peers(pid).is_empty())
    }

    /// The processes on the bus.
    pub(super) async fn pids(&self) -> Result<Vec<u32>> {
        Ok(self.peers().await?.iter().map(|peer| peer.pid).collect())
    }

    async fn peers(&self) -> Result<Vec<Arc<link::Peer>>> {
        let link = self.link().await?;
        match link.peers().await {
            // A bus that has gone is only noticed when it is next used.
            Err(_) if !link.is_open() => self.link().await?.peers().await,
            peers => peers,
        }
    }
}

#[async_trait]
impl Accessibility for Atspi {
    async fn read(&self, request: ReadRequest<'_>) -> Result<Option<Reading>> {
        self.read_subtree(request).await
    }

    async fn cells(&self, table: Subject<'_>, range: &CellRange) -> Result<Option<Cells>> {
        self.read_cells(table, range).await
    }

    async fn ancestry(&self, window: &Window, path: &[Key]) -> Result<Option<States>> {
        self.check_ancestry(window, path).await
    }

    async fn perform(&self, subject: Subject<'_>, operation: Operation<'_>) -> Result<Performed> {
        act::Actor::new(self, subject).await?.perform(operation).await
    }

    async fn watch(&self, pid: Option<u32>) -> Result<BoxStream<'static, Notice>> {
        let (of_apps, of_windows) =
            tokio::join!(events::watch(self.link().await?, pid), self.display.watch());
        let concerns_it = move |event: &Event| {
            std::future::ready(pid.is_none() || event.pid.is_none() || event.pid == pid)
        };
        let of_windows = stream::iter(of_windows).flatten().filter(concerns_it).map(Notice::from);
        Ok(stream::select(of_apps?, of_windows).boxed())
    }
}
