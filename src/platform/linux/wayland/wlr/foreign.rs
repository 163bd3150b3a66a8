//! Windows, by wlr-foreign-toplevel-management, which tells neither their process nor their place.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::stream::{self, BoxStream, StreamExt};
use wayland_client::protocol::wl_seat::WlSeat;
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_handle_v1::{
    Event as Told, State, ZwlrForeignToplevelHandleV1,
};
use wayland_protocols_wlr::foreign_toplevel::v1::client::zwlr_foreign_toplevel_manager_v1::{
    Event as Announced, ZwlrForeignToplevelManagerV1,
};

use crate::platform::WindowControl;
use crate::platform::linux::display::Toplevel;
use crate::platform::linux::wayland::Compositor;
use crate::platform::linux::wayland::link::Link;
use crate::platform::linux::wayland::routes::{Named, Stacked, WindowRoute, lacking};
use crate::tree::Key;
use crate::{Error, ErrorCode, Event, EventKind, Point, Result, WindowKind};

struct Foreign(Arc<Compositor>);

pub(in super::super) async fn probe(compositor: &Arc<Compositor>) -> Result<Arc<dyn WindowRoute>> {
    let route = Foreign(compositor.clone());
    route.read().await?;
    Ok(Arc::new(route))
}

impl Foreign {
    /// A handle means nothing on another connection, so a window's key is its app's id, and its
    /// title too where the app has several. Windows that share both have the same key.
    async fn read(&self) -> Result<(Link, Vec<(ZwlrForeignToplevelHandleV1, Toplevel)>)> {
        let link = self.0.connect().await?;
        let manager: ZwlrForeignToplevelManagerV1 = link.bind(3)?;
        link.sync().await?;
        let described = link.events(&manager).into_iter().filter_map(|event| match event {
            Announced::Toplevel { toplevel } => describe(&link, &toplevel).map(|it| (toplevel, it)),
            _ => None,
        });
        let mut windows: Vec<_> = described.collect();
        let apps: Vec<_> = windows.iter().map(|(_, it)| it.key.clone()).collect();
        for (_, window) in &mut windows {
            if apps.iter().filter(|app| **app == window.key).count() > 1 {
                window.key = Key(format!("{}\n{}", window.key.0, window.title));
            }
        }
        Ok((link, windows))
    }
}

fn describe(link: &Link, handle: &ZwlrForeignToplevelHandleV1) -> Option<Toplevel> {
    let mut window = Toplevel::default();
    for event in link.events(handle) {
        match event {
            Told::Title { title } => window.title = title,
            Told::AppId { app_id } => window.key = Key(app_id),
            Told::Parent { parent: Some(_) } => window.kind = WindowKind::Dialog,
            Told::State { state } => {
                let has = |it: State| state.as_chunks().0.contains(&(it as u32).to_ne_bytes());
                window.focused = has(State::Activated);
                window.minimized = has(State::Minimized);
                window.maximized = has(State::Maximized);
            }
            Told::Closed => return None,
            _ => {}
        }
    }
    Some(window)
}

impl Named for Foreign {
    fn name(&self) -> String {
        "wlr-foreign-toplevel-management".to_owned()
    }
}

#[async_trait]
impl WindowRoute for Foreign {
    async fn stack(&self) -> Result<Vec<Stacked>> {
        let stacked = |(_, toplevel): (_, Toplevel)| Stacked {
            showing: !toplevel.minimized,
            toplevel,
            ..Stacked::default()
        };
        Ok(self.read().await?.1.into_iter().map(stacked).collect())
    }

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()> {
        let (link, mut windows) = self.read().await?;
        windows.retain(|(_, it)| it.key == *window);
        let [(handle, now)] = &windows[..] else {
            let message = "the window has closed, or cannot be told from another";
            return Err(Error::new(ErrorCode::WindowNotFound, message)
                .with_suggestion("List the windows again."));
        };
        match change {
            WindowControl::Focus => handle.activate(&link.bind::<WlSeat>(1)?),
            WindowControl::Close => handle.close(),
            WindowControl::Minimize => handle.set_minimized(),
            WindowControl::Maximize => handle.set_maximized(),
            WindowControl::Restore if now.minimized => handle.unset_minimized(),
            WindowControl::Restore => handle.unset_maximized(),
            WindowControl::Move(_) | WindowControl::Resize { .. } => {
                return Err(lacking("this compositor offers no way to move or resize a window"));
            }
        }
        link.sync().await
    }

    /// What changed is not worked out, so each change may also be one of the focus.
    async fn watch(&self) -> Result<BoxStream<'static, Event>> {
        let changes = stream::unfold(self.read().await?.0, |link| async move {
            link.receive().await.ok()?;
            link.drain();
            let kinds = [EventKind::WindowsChanged, EventKind::FocusChanged];
            Some((stream::iter(kinds.map(|kind| Event { kind, pid: None })), link))
        });
        Ok(changes.flatten().boxed())
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        Ok(None)
    }
}
