//! Windows, as the Shell's extension tells of them.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::stream::{BoxStream, StreamExt};
use serde::Deserialize;

use super::super::Compositor;
use super::super::portal::signals;
use super::super::routes::{Named, Stacked, WindowRoute};
use super::{EXTENSION, extension, missing};
use crate::platform::WindowControl;
use crate::platform::linux::display::{Toplevel, closed};
use crate::platform::linux::peer::{Peer, failed, is_unknown, undelivered};
use crate::tree::Key;
use crate::{Error, ErrorCode, Event, EventKind, Point, Rect, Result, WindowKind};

const WHO: &str = "GNOME Shell";

pub(in super::super) async fn windows(
    compositor: &Arc<Compositor>,
) -> Result<Arc<dyn WindowRoute>> {
    Ok(Arc::new(ShellWindows(extension(&compositor.session.get().await?).await?)))
}

/// The Shell is the compositor, and does not restart without its session.
struct ShellWindows(Peer);

#[derive(Deserialize)]
struct Listing {
    windows: Vec<Described>,
    covers: Vec<Rect>,
}

#[derive(Deserialize)]
struct Described {
    id: u64,
    pid: Option<u32>,
    x11: Option<u32>,
    title: String,
    r#type: String,
    bounds: Rect,
    frame: Rect,
    buffer: Rect,
    scale: f64,
    focused: bool,
    minimized: bool,
    maximized: bool,
    showing: bool,
}

impl From<Described> for Stacked {
    fn from(it: Described) -> Self {
        let (kind, of_shell) = match it.r#type.as_str() {
            "DIALOG" | "MODAL_DIALOG" => (WindowKind::Dialog, false),
            "DROPDOWN_MENU" | "POPUP_MENU" | "COMBO" | "OVERRIDE_OTHER" => {
                (WindowKind::Popup, false)
            }
            "DESKTOP" | "DOCK" | "TOOLTIP" | "NOTIFICATION" | "DND" => (WindowKind::Normal, true),
            _ => (WindowKind::Normal, false),
        };
        let toplevel = Toplevel {
            key: Key(it.id.to_string()),
            pid: it.pid,
            title: it.title,
            kind,
            bounds: Some(it.bounds),
            surface: Some(it.buffer),
            zoom: Some(it.scale),
            focused: it.focused,
            minimized: it.minimized,
            maximized: it.maximized,
            modal: it.r#type == "MODAL_DIALOG",
            ..Toplevel::default()
        };
        Self { toplevel, frame: Some(it.frame), showing: it.showing, of_shell, x11: it.x11 }
    }
}

fn unanswered(cause: zbus::Error) -> Error {
    if is_unknown(&cause) { missing("is not running") } else { failed(WHO, &cause) }
}

impl Named for ShellWindows {
    fn name(&self) -> String {
        "GNOME Shell extension".into()
    }
}

#[async_trait]
impl WindowRoute for ShellWindows {
    async fn stack(&self) -> Result<Vec<Stacked>> {
        let json: String = self.0.ask(EXTENSION, "ListWindows", &()).await.map_err(unanswered)?;
        let Listing { windows, covers } = serde_json::from_str(&json)
            .map_err(|cause| failed(WHO, &zbus::Error::Failure(cause.to_string())))?;
        let cover = |area| Stacked {
            frame: Some(area),
            showing: true,
            of_shell: true,
            ..Stacked::default()
        };
        Ok(windows.into_iter().map(Stacked::from).chain(covers.into_iter().map(cover)).collect())
    }

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()> {
        let (verb, a, b) = match change {
            WindowControl::Focus => ("focus", 0, 0),
            WindowControl::Move(to) => ("move", to.x.round() as i32, to.y.round() as i32),
            WindowControl::Resize { width, height } => ("resize", width as i32, height as i32),
            WindowControl::Minimize => ("minimize", 0, 0),
            WindowControl::Maximize => ("maximize", 0, 0),
            WindowControl::Restore => ("restore", 0, 0),
            WindowControl::Close => ("close", 0, 0),
        };
        let id = window.0.parse::<u64>().unwrap_or_default();
        let Err(cause) = self.0.call(EXTENSION, "Control", &(id, verb, a, b)).await else {
            return Ok(());
        };
        Err(match zbus::fdo::Error::from(cause.clone()) {
            zbus::fdo::Error::InvalidArgs(_) => closed(),
            zbus::fdo::Error::NotSupported(_) => Error::new(
                ErrorCode::ActionNotSupported,
                format!("GNOME will not {verb} this window"),
            )
            .with_suggestion("If it is maximized or fills the screen, restore it first."),
            _ if is_unknown(&cause) => unanswered(cause),
            _ => undelivered(WHO, &cause),
        })
    }

    async fn watch(&self) -> Result<BoxStream<'static, Event>> {
        let event = |signal: zbus::Message| {
            let is_focus = signal.body().deserialize().unwrap_or(false);
            let kind = if is_focus { EventKind::FocusChanged } else { EventKind::WindowsChanged };
            Event { kind, pid: None }
        };
        Ok(signals(&self.0).await.map_err(unanswered)?.map(event).boxed())
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        match self.0.ask::<(i32, i32)>(EXTENSION, "GetPointer", &()).await {
            Ok((x, y)) => Ok(Some(Point::new(x, y))),
            Err(cause) if is_unknown(&cause) => Ok(None),
            Err(cause) => Err(unanswered(cause)),
        }
    }
}
