//! One element, and the calls that can be made to it.
//!
//! A read gives `None` for any failure: toolkits use the same errors for an element that has died
//! and for an interface that it lacks.

use std::collections::HashMap;
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::sync::Arc;
use std::time::Duration;

use atspi::{Interface, InterfaceSet, MatchType, RelationType, Role, SortOrder, State, StateSet};
use futures_util::future::join_all;
use serde::Serialize;
use serde::de::DeserializeOwned;
use zbus::Message;
use zbus::zvariant::{DynamicType, Fd, OwnedObjectPath, OwnedValue, Type, Value};

use super::link::Peer;
use super::toolkit::{Toolkit, is_plain_content};
use crate::tree::Key;
use crate::{Delivery, Error, ErrorCode, Result};

pub(super) const ROOT: &str = "/org/a11y/atspi/accessible/root";
const NULL: &str = "/org/a11y/atspi/null";

pub(super) const ACCESSIBLE: &str = "org.a11y.atspi.Accessible";
pub(super) const ACTION: &str = "org.a11y.atspi.Action";
pub(super) const APPLICATION: &str = "org.a11y.atspi.Application";
pub(super) const COLLECTION: &str = "org.a11y.atspi.Collection";
pub(super) const COMPONENT: &str = "org.a11y.atspi.Component";
pub(super) const EDITABLE_TEXT: &str = "org.a11y.atspi.EditableText";
pub(super) const HYPERLINK: &str = "org.a11y.atspi.Hyperlink";
pub(super) const HYPERTEXT: &str = "org.a11y.atspi.Hypertext";
pub(super) const SELECTION: &str = "org.a11y.atspi.Selection";
pub(super) const TABLE: &str = "org.a11y.atspi.Table";
pub(super) const TEXT: &str = "org.a11y.atspi.Text";
pub(super) const VALUE: &str = "org.a11y.atspi.Value";
const PROPERTIES: &str = "org.freedesktop.DBus.Properties";

const MAX_ACTIONS: i32 = 64;
/// How long a write may go unanswered before the app is asked whether it has opened a dialog.
const WRITE_PATIENCE: Duration = Duration::from_millis(300);

/// An element's address on the wire.
pub(super) type Reference = (String, OwnedObjectPath);

#[derive(Clone)]
pub(super) struct Object {
    pub(super) peer: Arc<Peer>,
    pub(super) path: Arc<str>,
    /// For a spreadsheet cell, whose path changes from call to call: its table's path, its row
    /// and its column.
    pub(super) cell_of: Option<(Arc<str>, i32, i32)>,
}

/// What the bulk reply says of an element, or a few calls do.
#[derive(Clone, Debug)]
pub(super) struct Basics {
    pub(super) role: Role,
    pub(super) states: StateSet,
    pub(super) name: String,
    pub(super) description: String,
    pub(super) child_count: i32,
    /// `None` where it was cheaper not to ask.
    pub(super) interfaces: Option<InterfaceSet>,
    /// `None` where it has not been asked for.
    pub(super) id: Option<String>,
}

impl Basics {
    pub(super) fn has(&self, state: State) -> bool {
        self.states.contains(state)
    }

    pub(super) fn may_have(&self, interface: Interface) -> bool {
        self.interfaces.is_none_or(|interfaces| interfaces.contains(interface))
    }
}

/// A newer toolkit may send a role or state that `atspi` would refuse.
pub(super) fn role_from(number: u32) -> Role {
    /// `ATSPI_ROLE_SWITCH`, from version 2.56.
    const SWITCH: u32 = 130;
    Role::try_from(number).unwrap_or(if number == SWITCH {
        Role::ToggleButton
    } else {
        Role::Unknown
    })
}

pub(super) fn states_from(words: &[u32]) -> StateSet {
    let bits = words.iter().take(2).rev().fold(0, |bits, word| bits << 32 | u64::from(*word));
    let known = (State::ReadOnly as u64) * 2 - 1;
    StateSet::from_bits(bits & known).unwrap_or_default()
}

pub(super) fn interfaces_from<'a>(names: impl IntoIterator<Item = &'a str>) -> InterfaceSet {
    let known = |name| match name {
        ACTION => Some(Interface::Action),
        COMPONENT => Some(Interface::Component),
        EDITABLE_TEXT => Some(Interface::EditableText),
        SELECTION => Some(Interface::Selection),
        TABLE => Some(Interface::Table),
        TEXT => Some(Interface::Text),
        VALUE => Some(Interface::Value),
        _ => None,
    };
    names.into_iter().filter_map(known).collect()
}

/// The argument of a search for what has all of `states`.
pub(super) fn match_rule(states: StateSet) -> impl Serialize + Type + Send + Sync {
    const ALL: i32 = MatchType::All as i32;
    let (states, no_roles) =
        (vec![states.bits() as i32, (states.bits() >> 32) as i32], vec![0_i32; 4]);
    let (no_attributes, no_interfaces) = (HashMap::<&str, &str>::new(), Vec::<&str>::new());
    (states, ALL, no_attributes, ALL, no_roles, ALL, no_interfaces, ALL, false)
}

impl Object {
    pub(super) fn new(peer: Arc<Peer>, path: impl Into<Arc<str>>) -> Self {
        Self { peer, path: path.into(), cell_of: None }
    }

    /// The element at the path part of a key.
    pub(super) async fn at(peer: Arc<Peer>, path: &str) -> Option<Self> {
        let Some((table, position)) = path.split_once('#') else {
            return Some(Self::new(peer, path));
        };
        let (row, column) = position.split_once(',')?;
        Self::new(peer, table).cell(row.parse().ok()?, column.parse().ok()?, true).await
    }

    pub(super) fn key(&self) -> Key {
        Key(match &self.cell_of {
            Some((table, row, column)) => format!("{}{table}#{row},{column}", self.peer.name),
            None => [&*self.peer.name, &self.path].concat(),
        })
    }

    pub(super) fn toolkit(&self) -> Toolkit {
        self.peer.toolkit()
    }

    pub(super) fn is(&self, reference: &Reference) -> bool {
        *self.path == *reference.1.as_str() && self.peer.name == reference.0
    }

    /// Another element of the same app. `None` for the null reference.
    pub(super) fn relative(&self, (name, path): Reference) -> Option<Self> {
        (path.as_str() != NULL && name == self.peer.name)
            .then(|| Self::new(self.peer.clone(), path.as_str()))
    }

    pub(super) async fn reply(
        &self,
        interface: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> zbus::Result<Message> {
        let (connection, destination) = self.peer.route().await;
        connection.call_method(destination, &*self.path, Some(interface), method, body).await
    }

    pub(super) async fn call<R: DeserializeOwned + Type>(
        &self,
        interface: &str,
        method: &str,
        body: &(impl Serialize + DynamicType),
    ) -> Option<R> {
        self.reply(interface, method, body).await.ok()?.body().deserialize().ok()
    }

    pub(super) async fn property<R: TryFrom<OwnedValue>>(
        &self,
        interface: &str,
        name: &str,
    ) -> Option<R> {
        self.call::<OwnedValue>(PROPERTIES, "Get", &(interface, name)).await?.try_into().ok()
    }

    /// `None` if it is gone.
    pub(super) async fn role(&self) -> Option<Role> {
        self.call(ACCESSIBLE, "GetRole", &())
            .await
            .map(role_from)
            .filter(|role| *role != Role::Invalid)
    }

    pub(super) async fn states(&self) -> Option<StateSet> {
        Some(states_from(&self.call::<Vec<u32>>(ACCESSIBLE, "GetState", &()).await?))
    }

    pub(super) async fn has(&self, state: State) -> bool {
        self.states().await.is_some_and(|states| states.contains(state))
    }

    pub(super) async fn name(&self) -> Option<String> {
        self.property(ACCESSIBLE, "Name").await
    }

    pub(super) async fn child_count(&self) -> Option<i32> {
        self.property(ACCESSIBLE, "ChildCount").await
    }

    pub(super) async fn interfaces(&self) -> Option<InterfaceSet> {
        let names: Vec<String> = self.call(ACCESSIBLE, "GetInterfaces", &()).await?;
        Some(interfaces_from(names.iter().map(String::as_str)))
    }

    pub(super) async fn implements(&self, interface: Interface) -> bool {
        self.interfaces().await.is_some_and(|interfaces| interfaces.contains(interface))
    }

    /// `None` if it is gone.
    pub(super) async fn basics(&self) -> Option<Basics> {
        let toolkit = self.toolkit();
        // Its role says which further calls can be saved.
        let by_role = async {
            let role = self.role().await?;
            let interfaces = async {
                toolkit.asks_interfaces(role).then_some(())?;
                self.interfaces().await
            };
            let (interfaces, properties) = tokio::join!(interfaces, self.properties(role));
            Some((role, interfaces, properties?))
        };
        let (by_role, states) = tokio::join!(by_role, self.states());
        let (role, interfaces, (name, description, child_count, id)) = by_role?;
        let states = states.filter(|states| !states.contains(State::Defunct))?;
        let child_count = child_count.unwrap_or(0);
        Some(Basics { role, states, name, description, child_count, interfaces, id })
    }

    /// Adds what an [outline](super::bulk::Bulk::outline_below) lacks. `None` if it is gone.
    pub(super) async fn basics_from(&self, outlined: &Basics) -> Option<Basics> {
        let (role, states) = tokio::join!(self.role(), self.states());
        let (role, states) = (role?, states.filter(|states| !states.contains(State::Defunct))?);
        let interfaces = match is_plain_content(role) {
            true => outlined.interfaces,
            false if self.toolkit().asks_interfaces(role) => self.interfaces().await,
            false => None,
        };
        Some(Basics { role, states, interfaces, ..outlined.clone() })
    }

    /// Name, description and child count, and the id where it comes in the same call.
    async fn properties(
        &self,
        role: Role,
    ) -> Option<(String, String, Option<i32>, Option<String>)> {
        let toolkit = self.toolkit();
        // A run of text on a page has nothing else.
        if toolkit == Toolkit::Chromium && role == Role::Static {
            return Some((self.name().await?, String::new(), None, None));
        }
        if !toolkit.survives_get_all() {
            let count =
                async { if toolkit.is_leaf(role) { None } else { self.child_count().await } };
            let (name, description, count) =
                tokio::join!(self.name(), self.property(ACCESSIBLE, "Description"), count);
            return Some((name?, description.unwrap_or_default(), count, None));
        }
        let body = self.reply(PROPERTIES, "GetAll", &ACCESSIBLE).await.ok()?.body();
        let all: foldhash::HashMap<&str, Value<'_>> = body.deserialize().ok()?;
        let text = |name| {
            all.get(name).and_then(|value| value.downcast_ref::<&str>().ok()).map(str::to_owned)
        };
        let count = all.get("ChildCount").and_then(|value| value.downcast_ref().ok());
        Some((text("Name")?, text("Description").unwrap_or_default(), count, text("AccessibleId")))
    }

    /// Ask only once the count is known to be modest: toolkits build every child to answer.
    pub(super) async fn child_references(&self) -> Option<Vec<Reference>> {
        let mut children: Vec<Reference> = self.call(ACCESSIBLE, "GetChildren", &()).await?;
        children.retain(|(_, path)| path.as_str() != NULL);
        Some(children)
    }

    /// Its children in the same app, under the same condition.
    pub(super) async fn children(&self) -> Vec<Self> {
        let references = self.child_references().await.unwrap_or_default();
        references.into_iter().filter_map(|child| self.relative(child)).collect()
    }

    /// The same, asked for one by one. For a stack, GTK 4.8 gives its pages this way and in the bulk
    /// reply, but their contents when asked for all at once.
    pub(super) async fn children_by_index(&self, count: i32) -> Vec<Self> {
        join_all((0..count).map(|index| self.child(index))).await.into_iter().flatten().collect()
    }

    pub(super) async fn child(&self, index: i32) -> Option<Self> {
        self.relative(self.call(ACCESSIBLE, "GetChildAtIndex", &index).await?)
    }

    pub(super) async fn index_in_parent(&self) -> Option<i32> {
        self.call(ACCESSIBLE, "GetIndexInParent", &()).await.filter(|index| *index >= 0)
    }

    /// Whether two items of one Qt view are the same. A tree makes a new object for an item each
    /// time that it is asked, and each goes on following that item.
    pub(super) async fn is_same_item(&self, other: &Self) -> bool {
        let describe = async |item: &Self| tokio::join!(item.index_in_parent(), item.name());
        self.path == other.path || {
            let (ours, theirs) = tokio::join!(describe(self), describe(other));
            ours.0.is_some() && ours == theirs
        }
    }

    pub(super) async fn parent(&self) -> Option<Self> {
        self.relative(self.property(ACCESSIBLE, "Parent").await?)
            .filter(|parent| *parent.path != *ROOT)
    }

    /// The cell of this table at a row and column. `by_position` makes that its identity.
    pub(super) async fn cell(&self, row: i32, column: i32, by_position: bool) -> Option<Self> {
        let cell = self.relative(self.call(TABLE, "GetAccessibleAt", &(row, column)).await?)?;
        Some(Self { cell_of: by_position.then(|| (self.path.clone(), row, column)), ..cell })
    }

    /// Whether anything below it is on screen. The app searches, far quicker than a walk.
    pub(super) async fn holds_showing(&self) -> bool {
        let rule = match_rule(State::Showing.into());

        let first_at_any_depth = (rule, SortOrder::Canonical as u32, 1_i32, true);
        let found = self.call::<Vec<Reference>>(COLLECTION, "GetMatches", &first_at_any_depth);
        found.await.is_none_or(|found| !found.is_empty())
    }

    pub(super) async fn attributes(&self) -> foldhash::HashMap<String, String> {
        self.call(ACCESSIBLE, "GetAttributes", &()).await.unwrap_or_default()
    }

    pub(super) async fn related(&self, relation: RelationType) -> Vec<Self> {
        let all: Vec<(u32, Vec<Reference>)> =
            self.call(ACCESSIBLE, "GetRelationSet", &()).await.unwrap_or_default();
        let targets = all
            .into_iter()
            .filter(|(kind, _)| *kind == relation as u32)
            .flat_map(|(_, targets)| targets);
        targets.filter_map(|target| self.relative(target)).collect()
    }

    /// In index order. `GetActions` would be one call, but its names are translated, blank or
    /// junk, and it aborts apps on Ubuntu 22.04.
    pub(super) async fn action_names(&self) -> Vec<String> {
        if self.toolkit().needs_interface_check() && !self.implements(Interface::Action).await {
            return Vec::new();
        }
        let count = self.property(ACTION, "NActions").await.unwrap_or(0).min(MAX_ACTIONS);
        let name = |index: i32| async move {
            self.call(ACTION, "GetName", &index).await.unwrap_or_default()
        };
        join_all((0..count).map(name)).await
    }

    pub(super) async fn set_number(&self, number: f64) -> Result<()> {
        // Always a variant: a bare double can kill a GTK3 app.
        self.write(PROPERTIES, "Set", (VALUE, "CurrentValue", Value::F64(number))).await.map(drop)
    }

    /// Makes a call that runs the app's own code, and tells whether the app accepted it.
    ///
    /// An ATK app runs that code while it dispatches the call, and a modal dialog opened there
    /// blocks the connection until it closes. So each call has a connection to itself. That
    /// connection must stay open and silent meanwhile, or the next key press deadlocks the app;
    /// the message therefore carries our own end of it, which the app holds for exactly as long
    /// as it handles the message, also if this process exits.
    pub(super) async fn write(
        &self,
        interface: &str,
        method: &str,
        arguments: impl Arguments,
    ) -> Result<bool> {
        let in_a_dialog = async {
            tokio::time::sleep(WRITE_PATIENCE).await;
            self.role().await;
            // An app that was merely busy answers both at once.
            tokio::time::sleep(WRITE_PATIENCE).await;
        };
        let line = self.peer.take_line().await;
        if line.is_none() && !self.peer.is_only_on_bus().await {
            return Err(Error::stale("the app has closed its socket"));
        }
        let reply = match line {
            // Qt too holds its reply until the dialog closes, but answers other calls meanwhile.
            None => tokio::select! {
                reply = self.reply(interface, method, &arguments) => reply,
                () = in_a_dialog => return Ok(true),
            },
            Some(line) => {
                let (receipt, token) = UnixStream::pair().map_err(|cause| {
                    Error::new(ErrorCode::Internal, format!("no socket can be made: {cause}"))
                })?;
                let body =
                    arguments.and(vec![Fd::from(line.own_end.as_fd()), Fd::from(token.as_fd())]);
                let call = line.wire.connection.call_method(
                    None::<&str>,
                    &*self.path,
                    Some(interface),
                    method,
                    &body,
                );
                let reply = tokio::select! {
                    reply = call => reply,
                    () = in_a_dialog => return Ok(true),
                };
                drop(body);
                self.peer.keep_line(line, receipt);
                reply
            }
        };
        match reply {
            Ok(reply) => Ok(reply.body().deserialize().unwrap_or(true)),
            Err(zbus::Error::MethodError(name, ..)) if !name.ends_with("NoReply") => Ok(false),
            // It may have exited because it did what it was asked.
            Err(cause) => Err(Error::new(
                ErrorCode::AppUnresponsive,
                format!("the app left without answering: {cause}"),
            )
            .with_delivery(Delivery::DeliveryUncertain)
            .with_suggestion("See whether it still runs, and what state it is in.")),
        }
    }
}

/// The arguments of a [`write`](Object::write). ATK ignores one more after them.
pub(super) trait Arguments: Serialize + DynamicType + Send + Sync {
    fn and(self, descriptors: Vec<Fd<'_>>) -> impl Serialize + DynamicType + Send + Sync;
}

impl Arguments for () {
    fn and(self, descriptors: Vec<Fd<'_>>) -> impl Serialize + DynamicType + Send + Sync {
        (descriptors,)
    }
}

macro_rules! arguments {
    ($($kind:ident $index:tt),+) => {
        impl<$($kind: Serialize + Type + Send + Sync),+> Arguments for ($($kind,)+) {
            fn and(self, descriptors: Vec<Fd<'_>>) -> impl Serialize + DynamicType + Send + Sync {
                ($(self.$index,)+ descriptors)
            }
        }
    };
}

arguments!(A 0);
arguments!(A 0, B 1);
arguments!(A 0, B 1, C 2);
