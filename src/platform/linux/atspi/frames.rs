//! An app's name and top-level windows, as AT-SPI has them.

use std::sync::Arc;

use atspi::{Role as Native, State};
use futures_util::future::join_all;

use super::Atspi;
use super::link::Peer;
use super::object::Object;
use super::toolkit::Toolkit;
use crate::platform::linux::windows::Frame;
use crate::{Result, WindowKind};

impl Atspi {
    /// A Qt process can be on the bus twice, once with nothing in it.
    async fn peers_of(&self, pid: u32) -> Result<Vec<Arc<Peer>>> {
        Ok(self.peers().await?.into_iter().filter(|peer| peer.pid == pid).collect())
    }

    pub(in crate::platform::linux) async fn name_of(&self, pid: u32) -> Result<Option<String>> {
        let peers = self.peers_of(pid).await?;
        let names = join_all(peers.iter().map(async |peer| peer.root().name().await)).await;
        Ok(names.into_iter().flatten().find(|name| !name.is_empty()))
    }

    pub(in crate::platform::linux) async fn frames(&self, pid: u32) -> Result<Vec<Frame>> {
        let of_peer = async |peer: &Arc<Peer>| {
            let root = peer.root();
            let ((), children) = tokio::join!(peer.introduce(), root.children());
            join_all(children.iter().map(frame)).await
        };
        // The registry nearly always confirms what is known, so that is asked meanwhile.
        let known = self.link().await?.known_peers(pid);
        let (listed, mut all) =
            tokio::join!(self.peers_of(pid), join_all(known.iter().map(of_peer)));
        let listed = listed?;
        let is_known = |peer| known.iter().any(|other| Arc::ptr_eq(peer, other));
        if listed.len() != known.len() || !listed.iter().all(is_known) {
            all = join_all(listed.iter().map(of_peer)).await;
        }
        Ok(all.into_iter().flatten().flatten().collect())
    }
}

async fn frame(object: &Object) -> Option<Frame> {
    let (role, states, title, extents, is_splash) = tokio::join!(
        object.role(),
        object.states(),
        object.name(),
        object.extents(),
        is_splash(object)
    );
    let (role, states, title) = (role?, states?, title.unwrap_or_default());
    let minimized = states.contains(State::Iconified);
    // Qt keeps closed dialogs, and GTK3 closed menus. GTK4 does not call a dialog showing.
    let is_open = states.contains(State::Showing) || minimized || object.toolkit().is_gtk4();
    if !is_open || role == Native::ToolTip {
        return None;
    }
    let kind = match role {
        _ if is_splash => WindowKind::Popup,
        Native::Dialog
        | Native::Alert
        | Native::FileChooser
        | Native::ColorChooser
        | Native::FontChooser => WindowKind::Dialog,
        Native::Menu | Native::PopupMenu => WindowKind::Popup,
        Native::Window if title.is_empty() => WindowKind::Popup,
        // Chromium's menus and bubbles are frames without a name.
        _ if title.is_empty() && object.toolkit() == Toolkit::Chromium => WindowKind::Popup,
        _ => WindowKind::Normal,
    };
    let (active, modal) = (states.contains(State::Active), states.contains(State::Modal));
    let may_be_closed = kind == WindowKind::Popup && is_suggestion_list(object).await;
    Some(Frame { key: object.key(), title, kind, extents, active, minimized, modal, may_be_closed })
}

/// GTK3 says so itself, before the display server can.
async fn is_splash(frame: &Object) -> bool {
    frame.toolkit() == Toolkit::Gtk3
        && frame.attributes().await.get("window-type").is_some_and(|it| it == "splashscreen")
}

/// Chromium calls the lists under its address bar showing from the start.
async fn is_suggestion_list(frame: &Object) -> bool {
    let class = async { frame.child(0).await?.attributes().await.remove("class") };
    frame.toolkit() == Toolkit::Chromium && class.await.is_some_and(|it| it.contains("Omnibox"))
}
