//! An app's whole tree in one reply, `Cache.GetItems`.
//!
//! The app computes each item as it answers, so none is stale. But items can be missing: ATK
//! leaves out table cells, GTK4 whatever nobody has asked about, and Chromium each page that it has
//! loaded since the first reply. The child counts show where. For a page, `Collection.GetTree` then
//! gives all but the roles and states.

use std::ops::Range;
use std::sync::Arc;

use atspi::{Interface, InterfaceSet, Role, State, StateSet};
use foldhash::HashMap;
use serde::{Deserialize, Deserializer};
use tokio::time::Instant;
use zbus::zvariant::{Signature, Type, as_value};

use super::link::Peer;
use super::object::{
    Basics, COLLECTION, Object, interfaces_from, match_rule, role_from, states_from,
};
use super::toolkit::Toolkit;
use crate::desktop::lock;

/// An object path that is not checked, since most are only compared.
#[derive(Deserialize, Type)]
#[serde(transparent)]
#[zvariant(signature = "o", crate = "zbus::zvariant")]
struct Path<'m>(&'m str);

type Reference<'m> = (&'m str, Path<'m>);
/// Itself, its app, its parent, index, child count, interfaces, name, role, description, states.
type WireItem<'m> = (
    Reference<'m>,
    Reference<'m>,
    Reference<'m>,
    i32,
    i32,
    Vec<&'m str>,
    &'m str,
    u32,
    &'m str,
    Vec<u32>,
);

#[derive(Default)]
pub(super) struct Bulk {
    by_path: HashMap<Arc<str>, usize>,
    items: Vec<Item>,
    /// A parent, the index that a child claims in it, and that child. Sorted.
    links: Vec<(usize, i32, usize)>,
}

struct Item {
    path: Arc<str>,
    basics: Basics,
    /// Its part of the links.
    children: Range<usize>,
}

/// An item, its parent's path and its index there.
struct Listed<'m>(Item, &'m str, i32);

impl Type for Listed<'_> {
    const SIGNATURE: &'static Signature = WireItem::SIGNATURE;
}

impl<'m> Deserialize<'m> for Listed<'m> {
    fn deserialize<D: Deserializer<'m>>(wire: D) -> Result<Self, D::Error> {
        let (own, _, parent, index, child_count, interfaces, name, role, description, states) =
            WireItem::deserialize(wire)?;
        let basics = Basics {
            role: role_from(role),
            states: states_from(&states),
            name: name.to_owned(),
            description: description.to_owned(),
            child_count,
            interfaces: Some(interfaces_from(interfaces)),
            id: None,
        };
        Ok(Self(Item { path: own.1.0.into(), basics, children: 0..0 }, parent.1.0, index))
    }
}

/// The properties of one element in the reply to `GetTree`.
#[derive(Deserialize, Type)]
#[serde(rename_all = "PascalCase")]
#[zvariant(signature = "a{sv}", crate = "zbus::zvariant")]
struct Outlined<'m> {
    #[serde(with = "as_value")]
    name: &'m str,
    #[serde(with = "as_value")]
    description: &'m str,
    #[serde(with = "as_value")]
    child_count: i32,
    #[serde(with = "as_value", borrow)]
    parent: Reference<'m>,
    #[serde(with = "as_value::optional", default, rename = "Text.CharacterCount")]
    characters: Option<i32>,
    #[serde(with = "as_value::optional", default, rename = "Action.NActions")]
    actions: Option<i32>,
}

impl Outlined<'_> {
    const PROPERTIES: [&'static str; 6] =
        ["Name", "Description", "ChildCount", "Parent", "Text.CharacterCount", "Action.NActions"];

    fn interfaces(&self) -> InterfaceSet {
        let text = self.characters.map(|_| Interface::Text);
        let action = self.actions.filter(|count| *count > 0).map(|_| Interface::Action);
        [Interface::Component].into_iter().chain(text).chain(action).collect()
    }
}

impl Bulk {
    /// Empty if the app has no such reply, or one of an older shape.
    pub(super) async fn fetch(peer: &Arc<Peer>) -> Self {
        if !peer.toolkit().has_bulk_reply() {
            return Self::default();
        }
        // A page's reply is megabytes, which the bus is slow to pass on.
        if peer.toolkit().is_browser() {
            peer.connect_directly().await;
        }
        let (cache, asked) = (Object::new(peer.clone(), "/org/a11y/atspi/cache"), Instant::now());
        let Ok(reply) = cache.reply("org.a11y.atspi.Cache", "GetItems", &()).await else {
            return Self::default();
        };
        let bulk = Self::index(reply.body().deserialize().unwrap_or_default());
        *lock(&peer.bulk_cost) = Some(asked.elapsed());
        bulk
    }

    /// The subtree of `root`, without roles and states. Empty if the app has no such reply.
    pub(super) async fn outline_below(root: &Object) -> Self {
        // Chromium gives every element text and actions, so there they tell nothing.
        let has_interfaces = root.toolkit() == Toolkit::Gecko;
        let wanted = &Outlined::PROPERTIES[..if has_interfaces { 6 } else { 4 }];
        let arguments = (match_rule(StateSet::empty()), wanted);
        let Ok(reply) = root.reply(COLLECTION, "GetTree", &arguments).await else {
            return Self::default();
        };
        let body = reply.body();
        let elements: Vec<(Reference<'_>, Outlined<'_>)> = body.deserialize().unwrap_or_default();
        // They come in pre-order, so each is the next child of its parent.
        let mut counts = HashMap::<&str, i32>::default();
        let listed = elements.iter().map(|((_, path), it)| {
            let basics = Basics {
                role: Role::Unknown,
                states: StateSet::empty(),
                name: it.name.to_owned(),
                description: it.description.to_owned(),
                child_count: it.child_count,
                interfaces: has_interfaces.then(|| it.interfaces()),
                id: None,
            };
            let count = counts.entry(it.parent.1.0).or_default();
            *count += 1;
            Listed(Item { path: path.0.into(), basics, children: 0..0 }, it.parent.1.0, *count - 1)
        });
        Self::index(listed.collect())
    }

    fn index(listed: Vec<Listed<'_>>) -> Self {
        let paths = listed.iter().enumerate().map(|(position, it)| (it.0.path.clone(), position));
        let by_path: HashMap<_, _> = paths.collect();
        let link = |(position, Listed(_, parent, index)): (usize, &Listed<'_>)| {
            Some((*by_path.get(*parent).filter(|_| *index >= 0)?, *index, position))
        };
        let mut links: Vec<_> = listed.iter().enumerate().filter_map(link).collect();
        links.sort_unstable();
        let mut items: Vec<_> = listed.into_iter().map(|it| it.0).collect();
        let mut start = 0;
        for siblings in links.chunk_by(|a, b| a.0 == b.0) {
            items[siblings[0].0].children = start..start + siblings.len();
            start += siblings.len();
        }
        Self { by_path, items, links }
    }

    fn item(&self, object: &Object) -> Option<&Item> {
        Some(&self.items[*self.by_path.get(&object.path)?])
    }

    /// ATK gives -1 for the child count of a menu, and of what manages its own children.
    pub(super) fn basics(&self, object: &Object) -> Option<&Basics> {
        let basics = &self.item(object)?.basics;
        (!basics.has(State::Defunct)).then_some(basics)
    }

    /// Its children, if the reply has exactly one for each index below its child count.
    pub(super) fn children(&self, object: &Object) -> Option<impl Iterator<Item = Object>> {
        let item = self.item(object)?;
        let links = &self.links[item.children.clone()];
        let indexes = links.iter().map(|(_, index, _)| *index);
        let child = |(.., position): &(usize, i32, usize)| {
            Object::new(object.peer.clone(), self.items[*position].path.clone())
        };
        (item.basics.child_count >= 0 && indexes.eq(0..item.basics.child_count))
            .then(|| links.iter().map(child))
    }
}
