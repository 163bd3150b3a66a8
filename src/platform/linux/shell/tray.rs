//! The tray as a tree: the items of the StatusNotifierWatcher, each above its menu's entries.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::StreamExt;
use futures_util::future::join_all;
use futures_util::stream::{self, BoxStream};
use serde::{Deserialize, Serialize};
use tokio::time::{Instant, timeout_at};
use zbus::zvariant::{OwnedObjectPath, OwnedValue, Value};

use super::super::bus::SessionBus;
use super::dbusmenu::{self, MenuEntry};
use super::markup;
use crate::app::PATIENCE_PER_APP;
use crate::platform::linux::peer::{Peer, failed, is_unknown, undelivered};
use crate::platform::{
    Accessibility, CellRange, Cells, Notice, Operation, Performed, ReadRequest, Subject, process,
};
use crate::tree::{Key, ReadNode, Reading};
use crate::{Actions, Element, Error, ErrorCode, Mechanism, Result, Role, States, Window};

/// The watcher's name on the bus, which is also its interface.
const WATCHER: &str = "org.kde.StatusNotifierWatcher";
const WATCHER_PATH: &str = "/StatusNotifierWatcher";
const ITEM: &str = "org.kde.StatusNotifierItem";
const ITEM_PATH: &str = "/StatusNotifierItem";
const TITLE: &str = "System tray";
const ROOT: &str = "tray";

/// What the key of an item or a menu entry holds. It means the same in every process.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
struct Address {
    /// A unique name, which the bus never gives out twice.
    connection: String,
    path: String,
    /// The item's own id, since an app may put another item at the same path.
    item: String,
    /// The labels above an entry, since an app that rebuilds its menu may use the ids again.
    under: Vec<String>,
    entry: Option<i32>,
}

impl Address {
    fn key(&self) -> Key {
        Key(serde_json::to_string(self).unwrap_or_default())
    }

    fn of(key: &Key) -> Option<Self> {
        serde_json::from_str(&key.0).ok()
    }
}

/// An element with all that is below it.
#[derive(Debug)]
struct Branch {
    element: Element,
    children: Vec<Self>,
}

impl Branch {
    fn of_entries(entries: Vec<MenuEntry>, above: &Address, inherited: States) -> Vec<Self> {
        let branch = |MenuEntry { id, mut element, children }| {
            let mut address = Address { entry: Some(id), ..above.clone() };
            element.key = address.key();
            element.states |= inherited;
            address.under.push(element.name.clone());
            let children = Self::of_entries(children, &address, element.states & States::DISABLED);
            Self { element, children }
        };
        entries.into_iter().map(branch).collect()
    }

    fn find(self, key: &Key) -> Option<Self> {
        if self.element.key == *key {
            return Some(self);
        }
        self.children.into_iter().find_map(|child| child.find(key))
    }

    fn add_to(self, nodes: &mut Vec<ReadNode>) -> usize {
        let index = nodes.len();
        nodes.push(self.element.into());
        nodes[index].children = self.children.into_iter().map(|it| it.add_to(nodes)).collect();
        index
    }
}

pub(super) struct Tray {
    session: Arc<SessionBus>,
}

impl Tray {
    pub(super) fn new(session: Arc<SessionBus>) -> Self {
        Self { session }
    }

    /// The window that stands for the tray. It belongs to the watcher's process.
    pub(super) async fn window(&self) -> Result<Window> {
        let app = match self.watcher().await? {
            Some(watcher) => watcher.app().await,
            None => None,
        };
        let app = app.ok_or_else(|| {
            let message = "this desktop has no tray: no StatusNotifierWatcher is running";
            Error::new(ErrorCode::PlatformNotSupported, message)
                .with_suggestion("Add a status tray to the panel, or use the app's own window.")
        })?;
        let window = Window::new(&app, Some(Key(ROOT.into())), None);
        Ok(Window { title: TITLE.into(), synthetic: true, ..window })
    }

    async fn watcher(&self) -> Result<Option<Peer>> {
        Peer::owning(&self.session.get().await?, WATCHER, WATCHER_PATH).await
    }

    /// The registered items, none of which is asked anything. `None` once the watcher has gone.
    async fn items(&self, window: &Window) -> Result<Option<Vec<Peer>>> {
        // Unique names start again on a new bus, which also has a new watcher.
        let watcher = self.watcher().await?.filter(|_| process::is_running(window.app.process));
        let Some(watcher) = watcher else { return Ok(None) };
        let listed = watcher.property::<Vec<String>>(WATCHER, "RegisteredStatusNotifierItems");
        let listed = listed.await.map_err(|cause| failed("the tray", &cause))?;
        let mut items: Vec<Peer> = Vec::new();
        for item in join_all(listed.iter().map(|entry| locate(&watcher, entry))).await {
            let is_new = |it: &Peer| !items.iter().any(|k| k.name == it.name && k.path == it.path);
            items.extend(item?.filter(is_new));
        }
        Ok(Some(items))
    }

    async fn peer(&self, address: &Address) -> Result<Peer> {
        Ok(Peer::new(&self.session.get().await?, &address.connection, &address.path))
    }

    async fn whole(&self, request: ReadRequest<'_>) -> Result<Option<Branch>> {
        let items = request.deadline.ask(&request.window.app.name, self.items(request.window));
        let Some(items) = items.await? else { return Ok(None) };
        let patience = request.deadline.end().min(Instant::now() + PATIENCE_PER_APP);
        let read = async |item: &Peer| match timeout_at(patience, read_item(item, true)).await {
            Ok(branch) => branch,
            Err(_) => silent_item(item).await,
        };
        let children = join_all(items.iter().map(read)).await.into_iter().flatten().collect();
        let (name, key) = (TITLE.into(), Key(ROOT.into()));
        let element = Element { role: Role::Toolbar, name, key, ..Element::default() };
        Ok(Some(Branch { element, children }))
    }
}

/// The item that an entry of the watcher's list means.
async fn locate(watcher: &Peer, entry: &str) -> Result<Option<Peer>> {
    let (name, path) = split_entry(entry);
    let path = match path {
        Some(path) => path.to_owned(),
        // One watcher lists bare names whatever the path, and has this method to tell it.
        None => {
            let told = watcher.ask::<String>(WATCHER, "GetObjectPathForItemName", &name).await;
            told.unwrap_or_else(|_| ITEM_PATH.to_owned())
        }
    };
    Peer::owning(&watcher.bus, name, &path).await
}

/// Watchers write `name`, `name/path` or `name@/path`.
fn split_entry(entry: &str) -> (&str, Option<&str>) {
    match entry.find('/') {
        Some(slash) => (entry[..slash].trim_end_matches('@'), Some(&entry[slash..])),
        None => (entry, None),
    }
}

async fn menu_of(item: &Peer) -> Option<Peer> {
    let path: OwnedObjectPath = item.property(ITEM, "Menu").await.ok()?;
    Some(item.at(path.as_str()))
}

/// `None` if it is gone. Properties are read one by one, since all of them include the icons.
async fn read_item(item: &Peer, fill: bool) -> Option<Branch> {
    let text = async |name| item.property::<String>(ITEM, name).await.ok();
    let menu = async { dbusmenu::read(&menu_of(item).await?, fill).await };
    let (id, title, status, label, (tip_title, tip), menu) = tokio::join!(
        text("Id"),
        text("Title"),
        text("Status"),
        text("XAyatanaLabel"),
        tooltip(item),
        menu
    );
    let id = id.or_else(|| status.as_ref().map(|_| String::new()))?;
    let address = Address { item: id.clone(), ..address_of(item) };
    let names = [title.unwrap_or_default(), tip_title.clone(), id.clone()];
    let name = names.into_iter().find(|name| !name.trim().is_empty()).unwrap_or_default();
    let tips: Vec<_> = [tip_title, tip].into_iter().filter(|it| *it != name).collect();
    let mut element = Element {
        role: Role::Button,
        description: tips.join("\n"),
        name,
        value: label.filter(|label| !label.is_empty()),
        native_id: id,
        actions: Actions::CLICK | Actions::RIGHT_CLICK,
        key: address.key(),
        ..Element::default()
    };
    let mut children = Vec::new();
    if status.as_deref() == Some("Passive") {
        element.states |= States::HIDDEN;
    } else if let Some(menu) = menu {
        element.role = Role::MenuButton;
        element.states |= States::HASPOPUP;
        element.actions |= Actions::SELECT;
        children = Branch::of_entries(menu.children, &address, States::empty());
    }
    Some(Branch { element, children })
}

async fn tooltip(item: &Peer) -> (String, String) {
    let tip = item.property::<OwnedValue>(ITEM, "ToolTip").await;
    match tip.as_deref() {
        Ok(Value::Structure(tip))
            if let [_, _, Value::Str(title), Value::Str(text)] = tip.fields() =>
        {
            (title.to_string(), markup::plain(text))
        }
        _ => Default::default(),
    }
}

fn address_of(item: &Peer) -> Address {
    Address { connection: item.name.clone(), path: item.path.clone(), ..Address::default() }
}

/// What can be said of an item whose app does not answer.
async fn silent_item(item: &Peer) -> Option<Branch> {
    let element = Element {
        role: Role::Button,
        name: item.app().await?.name,
        description: "The app does not answer.".into(),
        states: States::BUSY,
        truncated: true,
        key: address_of(item).key(),
        ..Element::default()
    };
    Some(Branch { element, children: Vec::new() })
}

/// Sends what a tray sends for `operation`. `None` if that is nothing.
async fn operate_item(item: &Peer, operation: Operation<'_>) -> Option<zbus::Result<()>> {
    let call = async |method| item.call(ITEM, method, &(0, 0)).await.map(drop);
    let open_menu = async || match menu_of(item).await {
        Some(menu) => match dbusmenu::announce(&menu, dbusmenu::ROOT).await {
            Err(cause) if is_unknown(&cause) => call("ContextMenu").await,
            announced => announced,
        },
        None => call("ContextMenu").await,
    };
    Some(match operation {
        Operation::ContextMenu => open_menu().await,
        Operation::Activate if item.property(ITEM, "ItemIsMenu").await == Ok(true) => {
            open_menu().await
        }
        Operation::Activate => match call("Activate").await {
            // Ayatana items have only their menu.
            Err(cause) if is_unknown(&cause) => open_menu().await,
            activated => activated,
        },
        _ => return None,
    })
}

async fn operate_entry(
    menu: &Peer,
    id: i32,
    entry: &Element,
    operation: Operation<'_>,
) -> Option<zbus::Result<()>> {
    Some(match operation {
        Operation::Activate if entry.states.contains(States::HASPOPUP) => {
            dbusmenu::announce(menu, id).await
        }
        Operation::Activate | Operation::Toggle if entry.actions.contains(Actions::CLICK) => {
            dbusmenu::click(menu, id).await
        }
        _ => return None,
    })
}

#[async_trait]
impl Accessibility for Tray {
    async fn read(&self, request: ReadRequest<'_>) -> Result<Option<Reading>> {
        let branch = match Address::of(request.root) {
            None => self.whole(request).await?,
            Some(address) => {
                let item = self.peer(&address).await?;
                let read = request.deadline.bound(read_item(&item, false)).await;
                let read = read.ok_or_else(|| Error::unresponsive("the tray item's app"))?;
                read.and_then(|item| item.find(request.root))
            }
        };
        Ok(branch.map(|branch| {
            let mut reading = Reading::default();
            branch.add_to(&mut reading.nodes);
            reading
        }))
    }

    async fn cells(&self, _: Subject<'_>, _: &CellRange) -> Result<Option<Cells>> {
        Ok(None)
    }

    /// An entry is found only under the labels in its key, so reading it checks the rest.
    async fn ancestry(&self, window: &Window, path: &[Key]) -> Result<Option<States>> {
        let Some(items) = self.items(window).await? else { return Ok(None) };
        let is_listed = path.last().and_then(Address::of).is_none_or(|address| {
            items.iter().any(|item| item.name == address.connection && item.path == address.path)
        });
        Ok(is_listed.then(States::empty))
    }

    async fn perform(&self, subject: Subject<'_>, operation: Operation<'_>) -> Result<Performed> {
        let (element, operation) = match operation {
            Operation::Choose(option) => (option.element, Operation::Activate),
            other => (subject.element, other),
        };
        let unsupported = || {
            Error::new(ErrorCode::ActionNotSupported, format!("{element} does not take that"))
                .with_suggestion("Click an item of the tray, or an entry of its menu.")
        };
        let address = Address::of(&element.key).ok_or_else(unsupported)?;
        let item = self.peer(&address).await?;
        let sent = match address.entry {
            None => operate_item(&item, operation).await,
            Some(id) => {
                let gone = || Error::stale(format!("the menu of {element} is gone"));
                operate_entry(&menu_of(&item).await.ok_or_else(gone)?, id, element, operation).await
            }
        };
        match sent.ok_or_else(unsupported)? {
            Ok(()) => Ok(Performed::Sent(Mechanism::SemanticApi)),
            Err(cause) if is_unknown(&cause) => Err(unsupported()),
            Err(cause) => Err(undelivered(&format!("the app of {element}"), &cause)),
        }
    }

    /// The tray reports nothing, so a wait on it polls.
    async fn watch(&self, _: Option<u32>) -> Result<BoxStream<'static, Notice>> {
        Ok(stream::pending().boxed())
    }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    #[rstest]
    #[case(":1.39/org/item", ":1.39", Some("/org/item"))]
    #[case(":1.28@/org/item", ":1.28", Some("/org/item"))]
    #[case("org.kde.StatusNotifierItem-7-1", "org.kde.StatusNotifierItem-7-1", None)]
    fn each_spelling_of_an_item(
        #[case] entry: &str,
        #[case] name: &str,
        #[case] path: Option<&str>,
    ) {
        assert_eq!(super::split_entry(entry), (name, path));
    }
}
