//! AT-SPI's signals as our events.

use std::sync::Arc;

use atspi::proxy::registry::RegistryProxy;
use futures_util::future::try_join_all;
use futures_util::stream::{self, BoxStream, StreamExt};
use tokio::sync::mpsc;
use zbus::proxy::CacheProperties;
use zbus::zvariant::Structure;
use zbus::{Message, MessageStream};

use super::link::{Link, no_bus};
use super::object::{Object, ROOT};
use crate::platform::Notice;
use crate::platform::linux::peer::Peer;
use crate::platform::linux::socket::{Remote, Wire};
use crate::runtime::AbortOnDrop;
use crate::{Event, EventKind, Result};

/// Events past this many unread are dropped: the reader has plenty of reason to look already.
const BACKLOG: usize = 256;

/// What ATK and Qt are asked to send. Bounds and carets change too often to be worth it.
const WANTED: [&str; 7] = [
    "object:children-changed",
    "object:state-changed",
    "object:property-change",
    "object:text-changed",
    "object:selection-changed",
    "window:",
    "document:load-complete",
];

const SIGNALS: [&str; 4] = [
    "type='signal',interface='org.a11y.atspi.Event.Object'",
    "type='signal',interface='org.a11y.atspi.Event.Window'",
    "type='signal',interface='org.a11y.atspi.Event.Document'",
    "type='signal',interface='org.freedesktop.DBus',member='NameOwnerChanged'",
];

/// Listens on a connection of its own: closing that ends the registration, and a flood on it
/// delays no reply.
pub(super) async fn watch(link: Arc<Link>, pid: Option<u32>) -> Result<BoxStream<'static, Notice>> {
    let wire = Wire::open(&link.address, Remote::Bus).await.map_err(no_bus)?;
    let (sender, mut receiver) = mpsc::channel(BACKLOG);
    let mut messages = MessageStream::from(&wire.connection);
    let drain = tokio::spawn(async move {
        while let Some(Ok(message)) = messages.next().await {
            let Some(kind) = kind_of(&message) else { continue };
            let header = message.header();
            let peer = match header.sender() {
                Some(name) if kind != EventKind::AppsChanged => link.peer(name).await,
                _ => None,
            };
            let source = peer.as_ref().map(|peer| peer.pid);
            if pid.is_none() || source == pid || kind == EventKind::AppsChanged {
                let about = peer.zip(header.path()).filter(|_| kind != EventKind::WindowsChanged);
                let element = about.map(|(peer, path)| Object::new(peer, path.as_str()).key());
                let _ = sender.try_send(Notice { event: Event { kind, pid: source }, element });
            }
        }
    });
    let drain = AbortOnDrop(drain.abort_handle());

    let connection = &wire.connection;
    let registry = RegistryProxy::builder(connection)
        .cache_properties(CacheProperties::No)
        .build()
        .await
        .map_err(no_bus)?;
    let subscribe = try_join_all(SIGNALS.map(|rule| Peer::add_match(connection, rule)));
    tokio::try_join!(subscribe, try_join_all(WANTED.map(|event| registry.register_event(event))))
        .map_err(no_bus)?;

    let kept_alive = (wire, drain);
    Ok(stream::poll_fn(move |context| {
        let _ = &kept_alive;
        receiver.poll_recv(context)
    })
    .boxed())
}

fn kind_of(message: &Message) -> Option<EventKind> {
    let header = message.header();
    let body = message.body();
    let is_about_root = header.path()?.as_str() == ROOT;
    Some(match (header.interface()?.rsplit('.').next()?, header.member()?.as_str()) {
        ("DBus", "NameOwnerChanged") => {
            // An app that joins is announced by the registry, once it can be listed.
            let (_, _, new_owner): (&str, &str, &str) = body.deserialize().ok()?;
            new_owner.is_empty().then_some(EventKind::AppsChanged)?
        }
        // The display server reports a window's focus, so only an element's is reported here.
        ("Window", _) => EventKind::WindowsChanged,
        ("Object", "ChildrenChanged") if is_about_root => EventKind::WindowsChanged,
        ("Object", "ChildrenChanged" | "RowInserted" | "RowDeleted" | "ModelChanged")
        | ("Document", _) => EventKind::ChildrenChanged,
        ("Object", "StateChanged") => {
            let fields: Structure<'_> = body.deserialize().ok()?;
            match fields.fields().first()?.downcast_ref::<&str>() {
                Ok("focused") => EventKind::FocusChanged,
                _ => EventKind::StateChanged,
            }
        }
        ("Object", "PropertyChange" | "TextChanged" | "SelectionChanged") => {
            EventKind::ContentChanged
        }
        _ => return None,
    })
}
