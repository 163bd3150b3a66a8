//! Making a browser's tree catch up with its page.
//!
//! Chromium holds back changes that come in a row. Once nobody sees a page it leaves the tree as it
//! was, with no sign of that, and Firefox calls the page hidden.

use std::time::Duration;

use atspi::{RelationType, State};

use super::Atspi;
use super::link::Link;
use super::object::Object;
use super::toolkit::Toolkit;
use crate::{Point, Window};

/// A hit test takes about 3 ms to reach a page and come back, and its end cannot be seen.
const FLUSH_DELAY: Duration = Duration::from_millis(50);

/// Has Chromium hand over the changes that it is holding back, as it does for each hit test.
pub(super) async fn flush_page(link: &Link, window: &Window) -> Option<()> {
    let frame = link.object(window.root.as_ref()?).await?;
    frame.related(RelationType::Embeds).await.pop()?.child_at(Point::new(0, 0)).await;
    tokio::time::sleep(FLUSH_DELAY).await;
    Some(())
}

impl Atspi {
    /// Returns once the tree of a browser's `window` follows its page.
    pub(super) async fn wake_page(&self, link: &Link, window: &Window) -> Option<()> {
        let frame = link.object(window.root.as_ref()?).await?;
        if frame.is_minimized_chromium().await {
            // It cannot be woken.
            flush_page(link, window).await;
        } else if self.display.reveal(window.handle.as_ref()?).await.ok()? {
            self.presses.let_wake(&frame).await;
        }
        Some(())
    }
}

impl Object {
    pub(super) async fn is_minimized_chromium(&self) -> bool {
        self.toolkit() == Toolkit::Chromium && self.has(State::Iconified).await
    }
}
