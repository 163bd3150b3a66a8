//! Browsers that have stopped work on a page because nobody sees it.
//!
//! Chromium then leaves its tree as it was, with no sign of that, and Firefox calls the page hidden.

use atspi::{RelationType, State};

use super::Atspi;
use super::link::Link;
use super::object::Object;
use super::presses::TREE_DELAY;
use super::toolkit::Toolkit;
use crate::{Point, Window};

impl Atspi {
    /// Returns once the tree of a browser's `window` follows its page.
    pub(super) async fn wake_page(&self, link: &Link, window: &Window) -> Option<()> {
        let frame = link.object(window.root.as_ref()?).await?;
        if frame.is_minimized_chromium().await {
            // It cannot be woken, but it brings its tree up to date for each hit test.
            frame.related(RelationType::Embeds).await.pop()?.child_at(Point::new(0, 0)).await;
            tokio::time::sleep(TREE_DELAY).await;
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
