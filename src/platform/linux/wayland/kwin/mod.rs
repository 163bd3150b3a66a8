//! KDE's windows, by a script that KWin runs for as long as it is in use.

mod script;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use futures_util::future::join_all;
use futures_util::stream::{self, BoxStream, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio::sync::{Mutex, broadcast};
use tokio::time::{Instant, timeout_at};
use zbus::Connection;

use self::script::Script;
use super::Compositor;
use super::routes::{Named, Stacked, WindowRoute, lacking};
use crate::platform::WindowControl;
use crate::platform::linux::bus::SessionBus;
use crate::platform::linux::display::{Toplevel, closed};
use crate::platform::linux::peer::{Fields, Peer};
use crate::platform::linux::x11::X11;
use crate::tree::Key;
use crate::{Error, ErrorCode, Event, EventKind, Point, Rect, Result, WindowKind};

const WHO: &str = "KWin";
/// Its name on the bus, which is also its interface.
const SERVICE: &str = "org.kde.KWin";
/// How often a watch is renewed. The script lets one lapse after ten seconds.
const RENEWAL: Duration = Duration::from_secs(4);
const EVENT_BACKLOG: usize = 16;

pub(super) async fn windows(compositor: &Arc<Compositor>) -> Result<Arc<dyn WindowRoute>> {
    find(&compositor.session.get().await?).await?;
    // A compositor that runs in a window of Plasma shares its bus.
    if !compositor.connect().await?.offers("org_kde_plasma_shell") {
        return Err(lacking("the KWin on the session bus is not this display's compositor"));
    }
    let folder = compositor.environment.get("XDG_RUNTIME_DIR");
    // Input asks for the pointer by a route of its own, and one script serves both.
    Ok(Arc::new(Kwin(compositor.shared(|| Host {
        xwayland: X11::new(compositor.environment.clone()),
        session: compositor.session.clone(),
        folder: folder.map_or_else(std::env::temp_dir, PathBuf::from),
        script: Mutex::default(),
        events: broadcast::Sender::new(EVENT_BACKLOG),
    }))))
}

async fn find(bus: &Connection) -> Result<Peer> {
    Peer::owning(bus, SERVICE, "/KWin").await?.ok_or_else(|| lacking("KWin is not running"))
}

/// Keeps a script running on demand.
struct Host {
    xwayland: X11,
    session: Arc<SessionBus>,
    folder: PathBuf,
    script: Mutex<Option<Arc<Script>>>,
    events: broadcast::Sender<EventKind>,
}

impl Host {
    async fn script(&self) -> Result<Arc<Script>> {
        let mut script = self.script.lock().await;
        if let Some(running) = script.as_ref().filter(|it| !it.has_ended()) {
            return Ok(running.clone());
        }
        let kwin = find(&self.session.open().await?).await?;
        let started = Script::start(kwin, &self.folder, self.events.clone()).await?;
        Ok(script.insert(Arc::new(started)).clone())
    }

    async fn ask<T: DeserializeOwned>(&self, request: Value) -> Result<T> {
        let answer = loop {
            if let Some(answer) = self.script().await?.ask(request.to_string()).await {
                break answer;
            }
        };
        let answer = serde_json::from_str::<Result<T, String>>(&answer);
        answer.unwrap_or_else(|cause| Err(cause.to_string())).map_err(|cause| {
            lacking(format!("the window script failed in this version of KWin: {cause}"))
        })
    }

    async fn renew_watch(&self) -> Result<Instant> {
        self.ask::<()>(json!({ "ask": "watch" })).await?;
        Ok(Instant::now() + RENEWAL)
    }
}

/// A window as the script describes it.
#[derive(Debug, Deserialize)]
struct Described {
    id: String,
    order: i64,
    pid: i64,
    x11: Option<u32>,
    title: String,
    frame: Rect,
    bounds: Rect,
    buffer: Rect,
    popup: bool,
    shell: bool,
    dialog: bool,
    modal: bool,
    focused: bool,
    minimized: bool,
    maximized: bool,
    showing: bool,
    /// `title` or `maximized` may be wrong, and KWin's own interface knows better.
    in_doubt: bool,
}

impl Described {
    async fn settle(&mut self, kwin: &Peer) {
        let info = kwin.ask::<Fields>(SERVICE, "getWindowInfo", &self.id).await;
        let info = info.unwrap_or_default();
        let is_set = |name| info.get::<i32>(name).is_some_and(|mode| mode != 0);
        self.maximized = is_set("maximizeHorizontal") && is_set("maximizeVertical");
        if let Some(title) = info.get::<&str>("caption") {
            title.clone_into(&mut self.title);
        }
    }

    /// For an X11 window that KWin 5 decorates, all that a script is told is the frame.
    fn leave_out_decoration(&mut self, xwayland: &X11) {
        let Some(x11) = self.x11.filter(|_| self.buffer == self.frame) else { return };
        if let Ok(inside) = xwayland.inside(x11, self.frame) {
            (self.bounds, self.buffer) = (inside, inside);
        }
    }

    fn stacked(self) -> Stacked {
        let toplevel = Toplevel {
            key: Key(self.id),
            pid: u32::try_from(self.pid).ok().filter(|pid| *pid != 0),
            title: self.title,
            kind: match (self.popup, self.dialog) {
                (true, _) => WindowKind::Popup,
                (false, true) => WindowKind::Dialog,
                (false, false) => WindowKind::Normal,
            },
            bounds: Some(self.bounds),
            surface: Some(self.buffer),
            focused: self.focused,
            minimized: self.minimized,
            maximized: self.maximized,
            modal: self.modal,
            ..Toplevel::default()
        };
        let (frame, showing, of_shell, x11) =
            (Some(self.frame), self.showing, self.shell, self.x11);
        Stacked { toplevel, frame, showing, of_shell, x11 }
    }
}

struct Kwin(Arc<Host>);

impl Kwin {
    /// How the window's bounds differ from its frame, where the script cannot tell.
    async fn inset_of(&self, window: &Key) -> Result<Option<Rect>> {
        let stack = self.stack().await?;
        let found = stack.iter().find(|it| it.toplevel.key == *window && it.x11.is_some());
        Ok(found.and_then(|it| it.toplevel.bounds.zip(it.frame)).map(|(it, frame)| {
            let (width, height) = (it.width - frame.width, it.height - frame.height);
            Rect::new(it.x - frame.x, it.y - frame.y, width, height)
        }))
    }
}

impl Named for Kwin {
    fn name(&self) -> String {
        "KWin scripting".into()
    }
}

#[async_trait]
impl WindowRoute for Kwin {
    async fn stack(&self) -> Result<Vec<Stacked>> {
        let mut all: Vec<Described> = self.0.ask(json!({ "ask": "stack" })).await?;
        let script = self.0.script().await?;
        join_all(all.iter_mut().filter(|it| it.in_doubt).map(|it| it.settle(&script.kwin))).await;
        all.iter_mut().for_each(|it| it.leave_out_decoration(&self.0.xwayland));
        all.sort_by_key(|it| it.order);
        Ok(all.into_iter().map(Described::stacked).collect())
    }

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()> {
        let inset = match change {
            WindowControl::Move(_) | WindowControl::Resize { .. } => self.inset_of(window).await?,
            _ => None,
        };
        let (verb, mut change) = match change {
            WindowControl::Focus => ("focus", json!({})),
            WindowControl::Move(to) => ("move", json!({ "x": to.x.round(), "y": to.y.round() })),
            WindowControl::Resize { width, height } => {
                ("resize", json!({ "width": width, "height": height }))
            }
            WindowControl::Minimize => ("minimize", json!({})),
            WindowControl::Maximize => ("maximize", json!({})),
            WindowControl::Restore => ("restore", json!({})),
            WindowControl::Close => ("close", json!({})),
        };
        change["do"] = verb.into();
        let request = json!({ "ask": "control", "id": window.0, "change": change, "inset": inset });
        match self.0.ask(request).await? {
            Some(true) => Ok(()),
            Some(false) => Err(Error::new(
                ErrorCode::ActionNotSupported,
                format!("KWin does not {verb} this window"),
            )
            .with_suggestion("The app or a window rule forbids it, or the window is full screen.")),
            None => Err(closed()),
        }
    }

    async fn watch(&self) -> Result<BoxStream<'static, Event>> {
        let start = (self.0.clone(), self.0.events.subscribe(), self.0.renew_watch().await?);
        let events = stream::unfold(start, |(host, mut events, mut renewal)| async move {
            let kind = loop {
                if Instant::now() >= renewal {
                    renewal = host.renew_watch().await.ok()?;
                }
                if let Ok(kind) = timeout_at(renewal, events.recv()).await {
                    break kind.unwrap_or(EventKind::WindowsChanged);
                }
            };
            Some((Event { kind, pid: None }, (host, events, renewal)))
        });
        Ok(events.boxed())
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        self.0.ask(json!({ "ask": "pointer" })).await
    }
}
