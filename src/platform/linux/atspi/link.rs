//! The accessibility bus, and the apps on it.

use std::collections::BTreeMap;
use std::io::Read;
use std::os::unix::net::UnixStream;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use atspi::proxy::bus::BusProxy;
use futures_util::future::join_all;
use tokio::sync::OnceCell;
use zbus::Connection;
use zbus::connection::Builder;
use zbus::proxy::CacheProperties;
use zbus::zvariant::OwnedObjectPath;

use super::object::{ACCESSIBLE, APPLICATION, Object, ROOT};
use super::toolkit::Toolkit;
use crate::desktop::lock;
use crate::platform::linux::bus::SessionBus;
use crate::platform::linux::peer;
use crate::platform::linux::socket::{self, Remote, Wire};
use crate::tree::Key;
use crate::{Error, ErrorCode, Result};

pub(super) const REGISTRY: &str = "org.a11y.atspi.Registry";
/// ATK never frees a connection to its socket, and each one slows its app a little. So a process
/// that asks no more than this, as most runs of a command line do, makes none.
const CALLS_BY_BUS: usize = 160;

/// One connection to the accessibility bus.
pub(super) struct Link {
    pub(super) address: String,
    wire: Arc<Wire>,
    peers: Mutex<BTreeMap<String, Arc<Peer>>>,
}

/// One app's connection to the bus. A bus never gives its name to another.
pub(super) struct Peer {
    pub(super) name: String,
    pub(super) pid: u32,
    bus: Arc<Wire>,
    introduction: OnceCell<Introduction>,
    /// A connection to its own socket, which halves the cost of a call.
    direct: OnceCell<Option<Wire>>,
    calls_by_bus: AtomicUsize,
    /// How long its last bulk reply took. That tells only what the next will cost.
    pub(super) bulk_cost: Mutex<Option<Duration>>,
    /// Kept to be used again, for the reason of [`CALLS_BY_BUS`].
    used_lines: Mutex<Vec<(Line, UnixStream)>>,
}

/// A connection to an app's own socket for one write at a time, which can pass our end of itself.
pub(super) struct Line {
    pub(super) wire: Wire,
    pub(super) own_end: UnixStream,
}

/// What an app says of itself when it is first asked.
struct Introduction {
    toolkit: Toolkit,
    /// The address of its own socket.
    socket: Option<String>,
}

pub(super) fn no_bus(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorCode::PlatformNotSupported, format!("there is no accessibility bus: {cause}"))
        .with_suggestion(
            "Install at-spi2-core, run inside a desktop session, and restart the apps.",
        )
}

impl Link {
    pub(super) async fn open(given_address: Option<&str>, session: &SessionBus) -> Result<Self> {
        let address = match given_address {
            Some(address) => address.to_owned(),
            None => {
                let session = session.get().await?;
                let launcher =
                    BusProxy::builder(&session).cache_properties(CacheProperties::No).build();
                launcher.await.map_err(no_bus)?.get_address().await.map_err(no_bus)?
            }
        };
        let wire = Arc::new(Wire::open(&address, Remote::Bus).await.map_err(no_bus)?);
        Ok(Self { address, wire, peers: Mutex::default() })
    }

    pub(super) fn is_open(&self) -> bool {
        !self.wire.connection.is_closed()
    }

    /// The apps of this process that have been met before. They may have left.
    pub(super) fn known_peers(&self, pid: u32) -> Vec<Arc<Peer>> {
        lock(&self.peers).values().filter(|peer| peer.pid == pid).cloned().collect()
    }

    /// Every app in the registry. None of them is asked anything.
    pub(super) async fn peers(&self) -> Result<Vec<Arc<Peer>>> {
        let reply = self.wire.connection.call_method(
            Some(REGISTRY),
            ROOT,
            Some(ACCESSIBLE),
            "GetChildren",
            &(),
        );
        let roots: Vec<(String, OwnedObjectPath)> =
            reply.await.and_then(|reply| reply.body().deserialize()).map_err(no_bus)?;
        lock(&self.peers).retain(|name, _| roots.iter().any(|(listed, _)| listed == name));
        Ok(join_all(roots.iter().map(|(name, _)| self.peer(name)))
            .await
            .into_iter()
            .flatten()
            .collect())
    }

    /// `None` if nobody has this name.
    pub(super) async fn peer(&self, name: &str) -> Option<Arc<Peer>> {
        if let Some(known) = lock(&self.peers).get(name) {
            return Some(known.clone());
        }
        // `Application.Id` is not the pid, whatever it looks like.
        let pid = peer::Peer::pid_of(&self.wire.connection, name).await?;
        let peer = Peer {
            name: name.to_owned(),
            pid,
            bus: self.wire.clone(),
            introduction: OnceCell::new(),
            direct: OnceCell::new(),
            calls_by_bus: AtomicUsize::new(0),
            bulk_cost: Mutex::default(),
            used_lines: Mutex::default(),
        };
        Some(lock(&self.peers).entry(name.to_owned()).or_insert(Arc::new(peer)).clone())
    }

    /// The element that `key` names, ready to be asked. `None` if its app has left the bus.
    pub(super) async fn object(&self, key: &Key) -> Option<Object> {
        let (name, path) = key.0.split_at(key.0.find('/')?);
        let peer = self.peer(name).await?;
        peer.introduce().await;
        Object::at(peer, path).await
    }
}

impl Peer {
    pub(super) fn root(self: &Arc<Self>) -> Object {
        Object::new(self.clone(), ROOT)
    }

    /// Learns its toolkit and the address of its own socket. ATK apps also start keeping their bulk
    /// reply when they are asked for that address.
    pub(super) async fn introduce(self: &Arc<Self>) {
        let introduce = || async {
            let root = self.root();
            let (name, version, socket) = tokio::join!(
                root.property::<String>(APPLICATION, "ToolkitName"),
                root.property::<String>(APPLICATION, "Version"),
                root.call::<String>(APPLICATION, "GetApplicationBusAddress", &()),
            );
            let toolkit = Toolkit::identify(&name.ok_or(())?, &version.unwrap_or_default());
            Ok::<_, ()>(Introduction { toolkit, socket: socket.filter(|it| !it.is_empty()) })
        };
        let _ = self.introduction.get_or_try_init(introduce).await;
    }

    pub(super) fn toolkit(&self) -> Toolkit {
        self.introduction.get().map_or(Toolkit::Other, |known| known.toolkit)
    }

    fn socket(&self) -> Option<&str> {
        self.introduction.get()?.socket.as_deref()
    }

    /// Makes later calls go to its own socket, if it has one.
    pub(super) async fn connect_directly(&self) {
        if let Some(address) = self.socket() {
            self.direct.get_or_init(async || Wire::open(address, Remote::App).await.ok()).await;
        }
    }

    /// `None` if it has no socket, or that cannot be reached.
    pub(super) async fn take_line(&self) -> Option<Line> {
        let is_idle =
            |(_, receipt): &mut (Line, UnixStream)| matches!(receipt.read(&mut [0]), Ok(0));
        lock(&self.used_lines).retain(|(line, _)| !line.wire.connection.is_closed());
        if let Some((idle, _)) = lock(&self.used_lines).extract_if(.., is_idle).next() {
            return Some(idle);
        }
        let stream = socket::dial(self.socket()?).await.ok()?.into_std().ok()?;
        let own_end = stream.try_clone().ok()?;
        let wire = Wire::over(Builder::async_io_unix_stream(stream), Remote::App).await.ok()?;
        Some(Line { wire, own_end })
    }

    /// Whether it has no socket, or lives and has one that is out of reach, as in a sandbox.
    pub(super) async fn is_only_on_bus(self: &Arc<Self>) -> bool {
        self.connect_directly().await;
        match self.direct.get() {
            None => true,
            Some(None) => self.root().role().await.is_some(),
            Some(Some(_)) => false,
        }
    }

    /// ATK answers an action before it runs it, so the line is idle only once the app has dropped
    /// the message, and with it the other end of `receipt`.
    pub(super) fn keep_line(&self, line: Line, receipt: UnixStream) {
        if receipt.set_nonblocking(true).is_ok() {
            lock(&self.used_lines).push((line, receipt));
        }
    }

    /// The connection for one call, and the destination to name there.
    pub(super) async fn route(&self) -> (&Connection, Option<&str>) {
        if !self.direct.initialized()
            && self.socket().is_some()
            && self.calls_by_bus.fetch_add(1, Ordering::Relaxed) >= CALLS_BY_BUS
        {
            Box::pin(self.connect_directly()).await;
        }
        match self.direct.get() {
            Some(Some(wire)) if !wire.connection.is_closed() => (&wire.connection, None),
            _ => (&self.bus.connection, Some(&self.name)),
        }
    }
}
