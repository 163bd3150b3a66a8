//! The desktop portals: RemoteDesktop for input and the clipboard, and Screenshot.
//!
//! Mutter's own remote desktop has nearly the same calls, and uses the same [`Session`].

mod clipboard;
mod input;
mod keeper;
mod layout;
mod paste;
mod remote;
mod screenshot;
mod session;
mod token;

use std::collections::HashMap;
use std::time::Duration;

use futures_util::stream::{BoxStream, StreamExt};
use serde::Serialize;
use zbus::zvariant::{DynamicType, Value};
use zbus::{Connection, Message, MessageStream};

pub(super) use self::clipboard::RemoteClipboard;
pub(super) use self::input::RemoteInput;
pub(super) use self::keeper::{Keeper, Manner};
pub(super) use self::remote::{clipboard, has_clipboard, input, remembers_consent};
pub(super) use self::screenshot::capture;
pub(super) use self::session::{MUTTER_SESSION, Screen, Session};
use super::routes::lacking;
use crate::platform::linux::bus::SessionBus;
use crate::platform::linux::peer::{Fields, PROPERTIES, Peer, failed};
use crate::{Error, ErrorCode, Permission, PermissionState, Result};

const SERVICE: &str = "org.freedesktop.portal.Desktop";
const PATH: &str = "/org/freedesktop/portal/desktop";
const WHO: &str = "the desktop portal";

/// How long a call waits for the user. It ends within the default deadline, so that the caller
/// learns why and that nothing was sent.
const CONSENT_TIME: Duration = Duration::from_secs(3);

pub(super) type Options<'v> = HashMap<&'static str, Value<'v>>;

/// The portal, on a connection of one's own: its dialogs and sessions end with that.
struct Portal(Peer);

/// How a request ended.
enum Response {
    Done(Fields),
    Cancelled,
    Failed,
}

/// The version of `interface`, if it is offered. A portal that is there and does not answer is an
/// error, and no reason to go around it.
async fn version(bus: &SessionBus, interface: &str) -> Result<Option<u32>> {
    const ABSENT: [&str; 3] = ["Unknown", "InvalidArgs", "NameHasNoOwner"];
    match Peer::new(&bus.get().await?, SERVICE, PATH).property(interface, "version").await {
        Ok(version) => Ok(Some(version)),
        Err(zbus::Error::MethodError(name, ..)) if ABSENT.iter().any(|it| name.contains(it)) => {
            Ok(None)
        }
        Err(cause) => Err(failed(WHO, &cause)),
    }
}

async fn require(bus: &SessionBus, interface: &str) -> Result<u32> {
    version(bus, interface).await?.ok_or_else(|| {
        lacking(format!("there is no {interface}"))
            .with_suggestion("Install xdg-desktop-portal, with the backend for this desktop.")
    })
}

/// The signals of `peer` and of the objects below it, until it leaves the bus. They must be drained.
pub(super) async fn signals(peer: &Peer) -> zbus::Result<BoxStream<'static, Message>> {
    let Peer { bus, name, path } = peer;
    let own = format!("type='signal',sender='{name}',path_namespace='{path}'");
    let gone = format!(
        "type='signal',sender='org.freedesktop.DBus',member='NameOwnerChanged',arg0='{name}'"
    );
    let (own, gone) = tokio::try_join!(
        MessageStream::for_match_rule(own.as_str(), bus, None),
        MessageStream::for_match_rule(gone.as_str(), bus, None)
    )?;
    Ok(own.take_until(gone.into_future()).filter_map(|it| async { it.ok() }).boxed())
}

fn new_token() -> String {
    format!("agent_desktop_{:x}", fastrand::u64(..))
}

impl Portal {
    /// This starts the portal if the bus does that.
    async fn on(bus: Connection, interface: &str) -> zbus::Result<Self> {
        let known = Peer::new(&bus, SERVICE, PATH);
        let reply = known.call(PROPERTIES, "Get", &(interface, "version")).await?;
        let header = reply.header();
        Ok(Self(Peer::new(&bus, header.sender().ok_or(zbus::Error::MissingField)?, PATH)))
    }

    /// Makes a request, and waits for as long as its dialog is open. `arguments` puts `options`
    /// among the others.
    async fn request<'v, A: Serialize + DynamicType>(
        &self,
        (interface, method): (&str, &str),
        mut options: Options<'v>,
        arguments: impl FnOnce(Options<'v>) -> A,
    ) -> zbus::Result<Response> {
        let (portal, token) = (&self.0, new_token());
        let caller = portal.bus.unique_name().ok_or(zbus::Error::MissingField)?;
        let caller = caller.trim_start_matches(':').replace('.', "_");
        // The response can come before the reply that names the request.
        let mut responses =
            signals(&portal.at(&format!("{PATH}/request/{caller}/{token}"))).await?;
        options.insert("handle_token", token.into());
        portal.call(interface, method, &arguments(options)).await?;
        let response = responses.next().await;
        let response = response.ok_or_else(|| zbus::Error::Failure("it has ended".into()))?;
        Ok(match response.body().deserialize::<(u32, Fields)>()? {
            (0, results) => Response::Done(results),
            (1, _) => Response::Cancelled,
            _ => Response::Failed,
        })
    }
}

const PENDING: &str = "consent_pending";

fn pending(purpose: &str) -> Error {
    Error::new(ErrorCode::PermDenied, format!("the desktop is asking the user to allow {purpose}"))
        .with_detail("kind", PENDING)
        .with_suggestion("Have the user answer the dialog, then try again.")
}

fn denied(purpose: &str) -> Error {
    Error::new(ErrorCode::PermDenied, format!("the user has not allowed {purpose}"))
        .with_detail("kind", "consent_denied")
        .with_suggestion(
            "Do not retry. If the user wants to be asked again, request the permissions: \
             agent-desktop permissions --request",
        )
}

fn is_denial(error: &Error) -> bool {
    error.details().get("kind").is_some_and(|kind| kind == "consent_denied")
}

fn unasked() -> Permission {
    let suggestion = "The desktop may ask the user on first use. To ask now, run: \
                      agent-desktop permissions --request";
    Permission { state: PermissionState::Unknown, suggestion: Some(suggestion.into()) }
}

/// What an attempt shows of its permission.
fn permission_after<T>(attempt: Result<T>) -> Permission {
    let Err(error) = attempt else { return PermissionState::Granted.into() };
    let state = if is_denial(&error) { PermissionState::Denied } else { PermissionState::Unknown };
    Permission { state, suggestion: Some(super::explain(&error)) }
}
