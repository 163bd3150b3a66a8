//! Windows, by sway's IPC.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream, StreamExt};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::UnixStream;

use crate::platform::WindowControl;
use crate::platform::linux::display::{Toplevel, closed};
use crate::platform::linux::wayland::Compositor;
use crate::platform::linux::wayland::link::{lost, socket_of};
use crate::platform::linux::wayland::routes::{Named, Stacked, WindowRoute, lacking};
use crate::tree::Key;
use crate::{Error, ErrorCode, Event, EventKind, Point, Rect, Result};

const MAGIC: &[u8] = b"i3-ipc";
const RUN_COMMAND: u32 = 0;
const SUBSCRIBE: u32 = 2;
const GET_TREE: u32 = 4;
/// The output that holds the scratchpad's hidden windows.
const SCRATCHPAD: &str = "__i3";

struct Sway(PathBuf);

/// `SWAYSOCK` may be stale, or that of a sway in which this compositor is nested.
pub(in super::super) async fn probe(compositor: &Arc<Compositor>) -> Result<Arc<dyn WindowRoute>> {
    let owner = async |path: &Path| UnixStream::connect(path).await.ok()?.peer_cred().ok();
    let environment = &compositor.environment;
    let missing = || lacking("the compositor has no sway IPC socket");
    let display = socket_of(environment).ok_or_else(missing)?;
    let server = owner(&display).await.ok_or_else(missing)?;
    // Its name holds sway's user id and pid as sway sees them, which a namespace changes.
    let beside = display.parent().and_then(|it| it.read_dir().ok()).into_iter().flatten().flatten();
    let usual = beside.filter(|it| it.file_name().as_encoded_bytes().starts_with(b"sway-ipc."));
    let named = environment.get("SWAYSOCK").map(PathBuf::from);
    let paths: Vec<_> = named.into_iter().chain(usual.map(|it| it.path())).collect();
    for path in paths {
        if owner(&path).await.is_some_and(|it| it.pid() == server.pid()) {
            return Ok(Arc::new(Sway(path)));
        }
    }
    Err(missing())
}

async fn receive<T: DeserializeOwned>(socket: &mut UnixStream) -> io::Result<T> {
    let mut header = [0; MAGIC.len() + 8];
    socket.read_exact(&mut header).await?;
    let [.., a, b, c, d, _, _, _, _] = header;
    let mut body = Vec::new();
    socket.take(u32::from_ne_bytes([a, b, c, d]).into()).read_to_end(&mut body).await?;
    // A title is whatever bytes its app gave.
    Ok(serde_json::from_str(&String::from_utf8_lossy(&body))?)
}

#[derive(Deserialize)]
struct Verdict {
    error: Option<String>,
}

#[derive(Deserialize)]
struct Change {
    change: String,
}

impl Sway {
    async fn ask<T: DeserializeOwned>(&self, kind: u32, body: &str) -> Result<(T, UnixStream)> {
        let exchange = async {
            let mut socket = UnixStream::connect(&self.0).await?;
            let length = (body.len() as u32).to_ne_bytes();
            let message = [MAGIC, &length, &kind.to_ne_bytes(), body.as_bytes()].concat();
            socket.write_all(&message).await?;
            io::Result::Ok((receive(&mut socket).await?, socket))
        };
        exchange.await.map_err(lost)
    }

    async fn tree(&self) -> Result<Node> {
        Ok(self.ask(GET_TREE, "").await?.0)
    }
}

/// The root, an output, a workspace, a container or a window.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Node {
    id: u64,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    /// With its borders, and without its title bar.
    rect: Rect,
    /// What the app draws, within `rect`.
    window_rect: Rect,
    deco_rect: Rect,
    focused: bool,
    fullscreen_mode: u8,
    /// Only windows have it.
    visible: Option<bool>,
    pid: Option<u32>,
    window: Option<u32>,
    nodes: Vec<Node>,
    floating_nodes: Vec<Node>,
}

/// What a window has from the nodes above it.
#[derive(Clone, Copy, Default)]
struct Setting {
    /// Tiled, floating, full screen on an output, or on all.
    layer: u8,
    hidden: bool,
}

impl Node {
    fn gather<'n>(&'n self, above: Setting, windows: &mut Vec<(&'n Self, Setting)>) {
        let layer = match self.kind.as_str() {
            "con" | "floating_con" if self.fullscreen_mode > 0 => 1 + self.fullscreen_mode.min(2),
            "floating_con" => 1,
            _ => 0,
        };
        let hidden = self.kind == "output" && self.name.as_deref() == Some(SCRATCHPAD);
        let setting = Setting { layer: layer.max(above.layer), hidden: hidden || above.hidden };
        windows.extend(self.visible.map(|_| (self, setting)));
        self.nodes.iter().chain(&self.floating_nodes).for_each(|it| it.gather(setting, windows));
    }

    /// Bottom first.
    fn windows(&self) -> Vec<(&Self, Setting)> {
        let mut windows = Vec::new();
        self.gather(Setting::default(), &mut windows);
        windows.sort_by_key(|(_, setting)| setting.layer);
        windows
    }

    fn key(&self) -> Key {
        Key(self.id.to_string())
    }

    fn bounds(&self) -> Rect {
        let Self { rect, window_rect: inner, .. } = *self;
        Rect { x: rect.x + inner.x, y: rect.y + inner.y, ..inner }
    }

    fn frame(&self) -> Rect {
        let (rect, bar) = (self.rect, self.deco_rect.height);
        Rect { y: rect.y - bar, height: rect.height + bar, ..rect }
    }

    fn stacked(&self, setting: Setting) -> Stacked {
        let toplevel = Toplevel {
            key: self.key(),
            pid: self.pid,
            title: self.name.clone().unwrap_or_default(),
            bounds: Some(self.bounds()).filter(|_| !setting.hidden),
            focused: self.focused,
            minimized: setting.hidden,
            maximized: self.fullscreen_mode > 0,
            ..Toplevel::default()
        };
        let (showing, x11) = (self.visible == Some(true), self.window);
        Stacked { toplevel, frame: Some(self.frame()), showing, of_shell: false, x11 }
    }

    /// Sway places and sizes a window's frame, and resizes it about its middle.
    fn command(&self, setting: Setting, change: WindowControl) -> Result<String> {
        let (bounds, frame) = (self.bounds(), self.frame());
        let place = |x: f64, y: f64| format!("move absolute position {x:.0} {y:.0}");
        let refused = |reason: &str, suggestion: &str| {
            Err(Error::new(ErrorCode::ActionNotSupported, reason).with_suggestion(suggestion))
        };
        Ok(match change {
            WindowControl::Focus => "focus".to_owned(),
            WindowControl::Close => "kill".to_owned(),
            WindowControl::Restore if setting.hidden => "scratchpad show".to_owned(),
            WindowControl::Restore => "fullscreen disable".to_owned(),
            WindowControl::Minimize | WindowControl::Maximize => {
                return Err(lacking("sway neither minimizes nor maximizes windows")
                    .with_suggestion("Use its scratchpad or its full screen mode, with swaymsg."));
            }
            _ if self.kind != "floating_con" => {
                let advice =
                    format!("Float it first: swaymsg '[con_id={}] floating enable'", self.id);
                return refused("the window is tiled, so sway decides its place and size", &advice);
            }
            WindowControl::Move(to) => place(to.x + frame.x - bounds.x, to.y + frame.y - bounds.y),
            WindowControl::Resize { width, height } => format!(
                "resize set {} px {} px, {}",
                f64::from(width) + frame.width - bounds.width,
                f64::from(height) + frame.height - bounds.height,
                place(frame.x, frame.y)
            ),
        })
    }
}

impl Named for Sway {
    fn name(&self) -> String {
        "sway IPC".to_owned()
    }
}

#[async_trait]
impl WindowRoute for Sway {
    async fn stack(&self) -> Result<Vec<Stacked>> {
        Ok(self
            .tree()
            .await?
            .windows()
            .into_iter()
            .map(|(it, setting)| it.stacked(setting))
            .collect())
    }

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()> {
        let tree = self.tree().await?;
        let found = tree.windows().into_iter().find(|(it, _)| it.key() == *window);
        let (node, setting) = found.ok_or_else(closed)?;
        let command = format!("[con_id={}] {}", node.id, node.command(setting, change)?);
        let verdicts: Vec<Verdict> = self.ask(RUN_COMMAND, &command).await?.0;
        match verdicts.into_iter().find_map(|it| it.error) {
            Some(cause) => {
                Err(Error::new(ErrorCode::ActionFailed, format!("sway refused: {cause}")))
            }
            None => Ok(()),
        }
    }

    async fn watch(&self) -> Result<BoxStream<'static, Event>> {
        let (_, socket) = self.ask::<Verdict>(SUBSCRIBE, r#"["window","workspace"]"#).await?;
        let events = stream::unfold(socket, |mut socket| async move {
            let kind = match receive::<Change>(&mut socket).await.ok()?.change.as_str() {
                "focus" => EventKind::FocusChanged,
                _ => EventKind::WindowsChanged,
            };
            Some((Event { kind, pid: None }, socket))
        });
        Ok(events.boxed())
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        Ok(None)
    }
}
