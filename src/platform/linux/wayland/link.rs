//! A connection to the compositor, whose events wait by object until they are asked for.

use std::collections::VecDeque;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use tokio::io::Interest;
use wayland_client::backend::protocol::{Argument, Message};
use wayland_client::backend::{Backend, ObjectData, ObjectId, WaylandError};
use wayland_client::protocol::wl_callback::WlCallback;
use wayland_client::protocol::wl_display;
use wayland_client::protocol::wl_registry::{self, WlRegistry};
use wayland_client::protocol::wl_seat::{self, Capability, WlSeat};
use wayland_client::{Connection, Proxy, WEnum};

use super::routes::lacking;
use crate::desktop::lock;
use crate::platform::Environment;
use crate::{Error, Result};

/// The socket that toolkits would use.
pub(super) fn socket_of(environment: &Environment) -> Option<PathBuf> {
    let directory = environment.get("XDG_RUNTIME_DIR").unwrap_or_default();
    Some(Path::new(directory).join(environment.get("WAYLAND_DISPLAY")?))
        .filter(|it| it.is_absolute())
}

pub(super) fn lost(cause: impl std::fmt::Display) -> Error {
    lacking(format!("the Wayland compositor cannot be used: {cause}"))
}

#[derive(Default)]
struct Inbox(Mutex<VecDeque<Message<ObjectId, OwnedFd>>>);

impl ObjectData for Inbox {
    fn event(
        self: Arc<Self>,
        _: &Backend,
        message: Message<ObjectId, OwnedFd>,
    ) -> Option<Arc<dyn ObjectData>> {
        let has_child = message.args.iter().any(|it| matches!(it, Argument::NewId(_)));
        lock(&self.0).push_back(message);
        has_child.then_some(self)
    }

    fn destroyed(&self, _: ObjectId) {}
}

struct Global {
    name: u32,
    interface: String,
    version: u32,
}

/// One task at a time may await its events.
pub(super) struct Link {
    conn: Connection,
    inbox: Arc<Inbox>,
    /// The same socket, never read: it only tells the runtime when there is something to read.
    bell: tokio::net::UnixStream,
    registry: WlRegistry,
    globals: Vec<Global>,
}

impl Link {
    pub(super) async fn open(environment: &Environment) -> Result<Self> {
        let path = socket_of(environment).ok_or_else(|| lost("WAYLAND_DISPLAY is not set"))?;
        let dial = async {
            let socket: UnixStream = tokio::net::UnixStream::connect(&path).await?.into_std()?;
            io::Result::Ok((tokio::net::UnixStream::from_std(socket.try_clone()?)?, socket))
        };
        let (bell, socket) = dial.await.map_err(|it| lost(format!("{}: {it}", path.display())))?;
        let conn = Connection::from_socket(socket).map_err(lost)?;
        let inbox = Arc::new(Inbox::default());
        let request = wl_display::Request::GetRegistry {};
        let registry = conn.display().send_constructor(request, inbox.clone()).map_err(lost)?;
        let mut link = Self { conn, inbox, bell, registry, globals: Vec::new() };
        link.sync().await?;
        for event in link.events(&link.registry) {
            if let wl_registry::Event::Global { name, interface, version } = event {
                link.globals.push(Global { name, interface, version });
            }
        }
        Ok(link)
    }

    pub(super) fn offers(&self, interface: &str) -> bool {
        self.globals.iter().any(|global| global.interface == interface)
    }

    /// Binds each global of this interface, at `version` or as near below as it is offered.
    pub(super) fn bind_all<I: Proxy + 'static>(&self, version: u32) -> Result<Vec<I>> {
        let offered = self.globals.iter().filter(|it| it.interface == I::interface().name);
        let bind = |global: &Global| {
            let id = (I::interface(), version.min(global.version));
            self.make(&self.registry, wl_registry::Request::Bind { name: global.name, id })
        };
        offered.map(bind).collect()
    }

    pub(super) fn bind<I: Proxy + 'static>(&self, version: u32) -> Result<I> {
        let first = self.bind_all(version)?.into_iter().next();
        first.ok_or_else(|| lacking(format!("the compositor lacks {}", I::interface().name)))
    }

    /// Sends a request that makes an object.
    pub(super) fn make<P: Proxy, I: Proxy>(
        &self,
        parent: &P,
        request: P::Request<'_>,
    ) -> Result<I> {
        parent.send_constructor(request, self.inbox.clone()).map_err(lost)
    }

    fn take<I: Proxy>(&self, object: &I) -> Option<I::Event> {
        let id = object.id();
        let mut inbox = lock(&self.inbox.0);
        let index = inbox.iter().position(|message| message.sender_id == id)?;
        I::parse_event(&self.conn, inbox.remove(index)?).ok().map(|(_, event)| event)
    }

    /// The events of `object` that have arrived.
    pub(super) fn events<I: Proxy>(&self, object: &I) -> Vec<I::Event> {
        std::iter::from_fn(|| self.take(object)).collect()
    }

    /// Throws away the events that have arrived. `false` if the compositor has gone.
    pub(super) fn drain(&self) -> bool {
        let is_open = self.read().is_ok();
        lock(&self.inbox.0).clear();
        is_open
    }

    /// Sends what is queued, as far as the socket takes it.
    pub(super) fn flush(&self) -> Result<()> {
        is_done(self.conn.flush()).map(drop)
    }

    pub(super) async fn next<I: Proxy>(&self, object: &I) -> Result<I::Event> {
        loop {
            match self.take(object) {
                Some(event) => return Ok(event),
                None => self.receive().await?,
            }
        }
    }

    /// Whether `seat` had such a device when it was bound. Each further call waits for its next
    /// change.
    pub(super) async fn seat_has(&self, seat: &WlSeat, device: Capability) -> Result<bool> {
        loop {
            if let wl_seat::Event::Capabilities { capabilities } = self.next(seat).await? {
                return Ok(matches!(capabilities, WEnum::Value(it) if it.contains(device)));
            }
        }
    }

    /// Sends what is queued, and waits for any event.
    pub(super) async fn receive(&self) -> Result<()> {
        loop {
            let interest = match is_done(self.conn.flush())? {
                true => Interest::READABLE,
                false => Interest::READABLE | Interest::WRITABLE,
            };
            if self.read()? {
                return Ok(());
            }
            self.bell.ready(interest).await.map_err(lost)?;
            let _ = self.bell.try_io(interest, || Err::<(), _>(io::ErrorKind::WouldBlock.into()));
        }
    }

    /// Whether there was anything to read.
    fn read(&self) -> Result<bool> {
        match self.conn.prepare_read() {
            Some(guard) => is_done(guard.read()),
            // Another crate in the program has switched wayland-client to the C library.
            None => is_done(self.conn.backend().dispatch_inner_queue()),
        }
    }

    fn mark(&self) -> Result<WlCallback> {
        self.make(&self.conn.display(), wl_display::Request::Sync {})
    }

    /// Returns once the compositor has carried out every request so far.
    pub(super) async fn sync(&self) -> Result<()> {
        self.next(&self.mark()?).await.map(drop)
    }

    /// The same without the runtime. A compositor drops what a client sent just before it left.
    pub(super) fn sync_blocking(&self) -> Result<()> {
        const PATIENCE: Timespec = Timespec { tv_sec: 1, tv_nsec: 0 };
        let mark = self.mark()?;
        self.flush()?;
        while self.take(&mark).is_none() {
            let mut socket = [PollFd::new(&self.bell, PollFlags::IN)];
            if !self.read()? && poll(&mut socket, Some(&PATIENCE)).map_err(lost)? == 0 {
                return Err(lost("it does not answer"));
            }
        }
        Ok(())
    }
}

/// `false` if the socket is not ready.
fn is_done<T>(result: Result<T, WaylandError>) -> Result<bool> {
    match result {
        Err(WaylandError::Io(cause)) if cause.kind() == io::ErrorKind::WouldBlock => Ok(false),
        other => other.map(|_| true).map_err(lost),
    }
}
