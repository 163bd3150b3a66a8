//! Top-level windows: AT-SPI's frames joined with the display server's windows.

use std::sync::Arc;

use async_trait::async_trait;

use super::atspi::Atspi;
use super::display::{DisplayServer, Toplevel};
use crate::platform::{WindowControl, WindowHandle, Windows};
use crate::tree::Key;
use crate::{App, Point, Rect, Result, Window, WindowKind};

/// A top-level window as AT-SPI knows it.
#[derive(Clone, Debug, Default)]
pub(super) struct Frame {
    pub(super) key: Key,
    pub(super) title: String,
    pub(super) kind: WindowKind,
    /// The size is right on every toolkit, the position only on some.
    pub(super) extents: Option<Rect>,
    pub(super) active: bool,
    pub(super) minimized: bool,
    pub(super) modal: bool,
    /// It counts as open only if the display server has a window for it.
    pub(super) may_be_closed: bool,
}

pub(super) struct LinuxWindows {
    atspi: Arc<Atspi>,
    display: Arc<dyn DisplayServer>,
}

impl LinuxWindows {
    pub(super) fn new(atspi: Arc<Atspi>, display: Arc<dyn DisplayServer>) -> Self {
        Self { atspi, display }
    }
}

#[async_trait]
impl Windows for LinuxWindows {
    async fn list(&self, app: &App) -> Result<Vec<Window>> {
        // X11 blocks, so the app's questions are sent off first.
        let toplevels = async {
            tokio::task::yield_now().await;
            self.display.toplevels().await
        };
        let (frames, toplevels) = tokio::join!(self.atspi.frames(app.process.pid), toplevels);
        let (frames, mut toplevels) = (frames?, toplevels.unwrap_or_default());
        if frames.iter().any(|frame| frame.kind == WindowKind::Popup || frame.title.is_empty()) {
            toplevels.extend(self.display.popups().await.unwrap_or_default());
        }
        let toplevels = own(app.process.pid, &frames, toplevels);
        Ok(pair(frames, toplevels)
            .into_iter()
            .map(|(frame, toplevel)| window(app, frame, toplevel))
            .collect())
    }

    async fn active(&self) -> Result<Option<WindowHandle>> {
        self.display.active().await
    }

    async fn at(&self, point: Point) -> Result<Option<WindowHandle>> {
        self.display.at(point).await
    }

    async fn control(&self, window: &Key, change: WindowControl) -> Result<()> {
        self.display.control(window, change).await
    }
}

/// The windows of one process. One whose process the server does not tell counts only if its title
/// is that of one of the process's frames, and of no other frame or window.
fn own(pid: u32, frames: &[Frame], toplevels: Vec<Toplevel>) -> Vec<Toplevel> {
    let is_own = |toplevel: &Toplevel| match toplevel.pid {
        Some(owner) => owner == pid,
        None => {
            let title = &toplevel.title;
            toplevel.native
                && !title.is_empty()
                && frames.iter().filter(|it| it.title == *title).count() == 1
                && toplevels.iter().filter(|it| it.title == *title).count() == 1
        }
    };
    toplevels.iter().filter(|it| is_own(it)).cloned().collect()
}

/// AT-SPI names no native window, so the two are matched by what they have in common. A frame
/// that could be either of two windows is matched with neither: keys sent there could go astray.
fn pair(
    frames: Vec<Frame>,
    mut toplevels: Vec<Toplevel>,
) -> Vec<(Option<Frame>, Option<Toplevel>)> {
    type Rule = fn(&Frame, &Toplevel) -> bool;
    fn titled(frame: &Frame, toplevel: &Toplevel) -> bool {
        frame.title.trim() == toplevel.title.trim()
    }
    fn sized(frame: &Frame, toplevel: &Toplevel) -> bool {
        let mut sizes = toplevel.bounds.iter().chain(&toplevel.surface);
        frame.extents.is_some_and(|it| {
            sizes.any(|other| (other.width, other.height) == (it.width, it.height))
        })
    }
    fn placed(frame: &Frame, toplevel: &Toplevel) -> bool {
        // GTK3's extents take in the window manager's frame.
        const DECORATION: f64 = 60.0;
        frame.extents.zip(toplevel.bounds).is_some_and(|(outer, inner)| {
            outer.intersection(inner) == Some(inner)
                && outer.width - inner.width < DECORATION
                && outer.height - inner.height < DECORATION
        })
    }
    let rules: [Rule; 6] = [
        titled,
        |frame, toplevel| titled(frame, toplevel) && placed(frame, toplevel),
        |frame, toplevel| titled(frame, toplevel) && frame.active && toplevel.focused,
        placed,
        sized,
        |_, _| true,
    ];
    let mut pairs: Vec<(Frame, Option<Toplevel>)> =
        frames.into_iter().map(|frame| (frame, None)).collect();
    for rule in rules {
        let fits = |frame: &Frame, toplevel: &Toplevel| {
            let is_alike =
                (frame.kind == WindowKind::Popup) == (toplevel.kind == WindowKind::Popup);
            // A notification's bubble is a nameless frame to AT-SPI and a popup to the server.
            let is_bubble = toplevel.kind == WindowKind::Popup
                && frame.title.is_empty()
                && frame.extents.is_some_and(|extents| toplevel.bounds == Some(extents));
            (is_alike || is_bubble) && rule(frame, toplevel)
        };
        for index in 0..pairs.len() {
            let (frame, None) = &pairs[index] else { continue };
            let mut fitting = (0..toplevels.len()).filter(|other| fits(frame, &toplevels[*other]));
            let (Some(only), None) = (fitting.next(), fitting.next()) else { continue };
            let rivals = pairs
                .iter()
                .filter(|(frame, paired)| paired.is_none() && fits(frame, &toplevels[only]));
            if rivals.count() == 1 {
                pairs[index].1 = Some(toplevels.remove(only));
            }
        }
    }
    pairs.retain(|(frame, toplevel)| toplevel.is_some() || !frame.may_be_closed);
    toplevels.retain(|toplevel| toplevel.kind != WindowKind::Popup);
    let framed = pairs.into_iter().map(|(frame, toplevel)| (Some(frame), toplevel));
    framed.chain(toplevels.into_iter().map(|toplevel| (None, Some(toplevel)))).collect()
}

fn window(app: &App, frame: Option<Frame>, toplevel: Option<Toplevel>) -> Window {
    let root = frame.as_ref().map(|frame| frame.key.clone());
    let base = Window::new(app, root, toplevel.as_ref().map(|toplevel| toplevel.key.clone()));
    let Frame { title, kind, active, minimized, modal, .. } = frame.unwrap_or_default();
    let Some(toplevel) = toplevel else {
        return Window { title, kind, focused: active, minimized, modal, ..base };
    };
    Window {
        title: if toplevel.title.is_empty() { title } else { toplevel.title },
        kind: match kind {
            _ if toplevel.splash => WindowKind::Popup,
            WindowKind::Normal => toplevel.kind,
            _ => kind,
        },
        bounds: toplevel.bounds,
        focused: toplevel.focused,
        minimized: toplevel.minimized,
        maximized: toplevel.maximized,
        modal: modal || toplevel.modal,
        ..base
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn frame(title: &str, x: i32) -> Frame {
        Frame { title: title.into(), extents: Some(Rect::new(x, 0, 300, 200)), ..Frame::default() }
    }

    fn toplevel(key: &str, title: &str, x: i32) -> Toplevel {
        let bounds = Some(Rect::new(x, 0, 300, 200));
        Toplevel { key: Key(key.into()), title: title.into(), bounds, ..Toplevel::default() }
    }

    fn partners(frames: Vec<Frame>, toplevels: Vec<Toplevel>) -> Vec<Option<String>> {
        let framed = pair(frames, toplevels).into_iter().filter(|(frame, _)| frame.is_some());
        framed.map(|(_, toplevel)| toplevel.map(|toplevel| toplevel.key.0)).collect()
    }

    #[test]
    fn windows_with_one_title_are_told_apart_by_place() {
        let toplevels = vec![toplevel("right", "Untitled", 400), toplevel("left", "Untitled", 0)];
        let found = partners(vec![frame("Untitled", 0), frame("Untitled", 400)], toplevels);
        assert_eq!(found, [Some("left".into()), Some("right".into())]);
    }

    #[test]
    fn a_window_with_no_process_is_claimed_only_by_a_title_of_its_own() {
        let all = [("a", "Notes"), ("b", "Untitled"), ("c", "Untitled"), ("d", "Other"), ("e", "")];
        let all = all.map(|(key, title)| Toplevel { native: true, ..toplevel(key, title, 0) });
        let frames = ["Notes", "Untitled", ""].map(|title| frame(title, 0));
        assert_eq!(own(7, &frames, all.to_vec()), all[..1]);
    }

    #[test]
    fn windows_that_nothing_tells_apart_are_not_guessed() {
        let toplevels = vec![toplevel("a", "Untitled", 0), toplevel("b", "Untitled", 0)];
        assert_eq!(
            partners(vec![frame("Untitled", 0), frame("Untitled", 0)], toplevels),
            [None, None]
        );
    }
}
