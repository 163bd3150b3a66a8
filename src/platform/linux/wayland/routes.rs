//! The ways in which a compositor may offer each capability, and the order in which to try them.
//!
//! A probe looks for its protocol or service, never at the desktop's name. It asks the user
//! nothing and changes nothing, since a query of capabilities runs it too. Its error is the reason
//! that the user reads if no route is found. A route that is found is kept, and connects again by
//! itself if it must.

use std::sync::Arc;

use async_trait::async_trait;
use futures_util::future::BoxFuture;
use futures_util::stream::BoxStream;
use tokio::sync::watch;

use super::Compositor;
use crate::platform::linux::display::Toplevel;
use crate::platform::linux::selection::Offer;
use crate::platform::{Held, InputEvent, WindowControl};
use crate::tree::Key;
use crate::{Button, Display, Error, ErrorCode, Event, Image, Permission, Point, Rect, Result};

pub(super) async fn windows(compositor: &Arc<Compositor>) -> Result<Arc<dyn WindowRoute>> {
    let probes: Vec<Probe<'_, dyn WindowRoute>> = vec![
        Box::pin(super::wlr::sway::probe(compositor)),
        Box::pin(super::kwin::windows(compositor)),
        Box::pin(super::gnome::windows(compositor)),
        Box::pin(super::wlr::foreign::probe(compositor)),
    ];
    first_of("list or control windows", probes).await
}

pub(super) async fn input(compositor: &Arc<Compositor>) -> Result<Arc<dyn InputRoute>> {
    let probes: Vec<Probe<'_, dyn InputRoute>> = vec![
        Box::pin(super::wlr::input::probe(compositor)),
        Box::pin(super::gnome::input(compositor)),
        Box::pin(super::portal::input(compositor)),
    ];
    first_of("move the pointer or press keys", probes).await
}

pub(super) async fn capture(compositor: &Arc<Compositor>) -> Result<Arc<dyn CaptureRoute>> {
    let probes: Vec<Probe<'_, dyn CaptureRoute>> = vec![
        Box::pin(super::wlr::screencopy::probe(compositor)),
        Box::pin(super::portal::capture(compositor)),
    ];
    first_of("take screenshots", probes).await
}

pub(super) async fn clipboard(compositor: &Arc<Compositor>) -> Result<Arc<dyn ClipboardRoute>> {
    let probes: Vec<Probe<'_, dyn ClipboardRoute>> = vec![
        Box::pin(super::wlr::data_control::probe(compositor)),
        Box::pin(super::gnome::clipboard(compositor)),
        Box::pin(super::portal::clipboard(compositor)),
    ];
    first_of("use the clipboard", probes).await
}

type Probe<'c, R> = BoxFuture<'c, Result<Arc<R>>>;

/// The error of a probe, or of a request that this compositor cannot carry out.
pub(super) fn lacking(reason: impl Into<String>) -> Error {
    Error::new(ErrorCode::PlatformNotSupported, reason)
}

/// Without a route, the error has every reason, and the first suggestion.
async fn first_of<R: ?Sized>(purpose: &str, probes: Vec<Probe<'_, R>>) -> Result<Arc<R>> {
    let mut refusals = Vec::new();
    for probe in probes {
        match probe.await {
            Ok(route) => return Ok(route),
            Err(refusal) => refusals.push(refusal),
        }
    }
    let reasons = refusals.iter().map(Error::message).collect::<Vec<_>>().join("; ");
    let error = lacking(format!("this Wayland desktop offers no way to {purpose}: {reasons}"));
    Err(match refusals.iter().find_map(Error::suggestion) {
        Some(suggestion) => error.with_suggestion(suggestion),
        None => error,
    })
}

pub(super) trait Named: Send + Sync {
    /// The protocol or service, as capabilities report it.
    fn name(&self) -> String;
}

/// A window in the compositor's stack. Rectangles are in the logical coordinates of
/// [`Compositor::outputs`].
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Stacked {
    /// `key` is the route's own. `bounds` is the window's xdg geometry, without a frame that the
    /// compositor draws, and `surface` its whole buffer, if the compositor tells. Menus are of the
    /// kind `Popup`, if it tells of them.
    pub(super) toplevel: Toplevel,
    /// `bounds` with the compositor's frame, if it draws one.
    pub(super) frame: Option<Rect>,
    /// Not minimized, on another workspace, or in a tab behind another.
    pub(super) showing: bool,
    /// A panel or the like. It covers windows, but is not listed as one.
    pub(super) of_shell: bool,
    /// Its X11 id, if it is a window of Xwayland.
    pub(super) x11: Option<u32>,
}

#[async_trait]
pub(super) trait WindowRoute: Named {
    /// Every window, bottom first, read now.
    async fn stack(&self) -> Result<Vec<Stacked>>;

    /// Asks for a change, or refuses one that the compositor would ignore.
    async fn control(&self, window: &Key, change: WindowControl) -> Result<()>;

    /// Windows opening, closing, changing and taking the focus.
    async fn watch(&self) -> Result<BoxStream<'static, Event>>;

    /// Where the pointer is, if the compositor tells.
    async fn pointer(&self) -> Result<Option<Point>>;
}

/// As in [`Input`](crate::platform::Input). A call returns once the compositor has the events.
#[async_trait]
pub(super) trait InputRoute: Named {
    async fn send(&self, event: InputEvent) -> Result<()>;

    /// Releases at once, from any thread, without the runtime.
    fn release(&self, held: Held);

    async fn type_text(&self, text: &str) -> Result<()>;

    /// Whether it types each character as a key, and pastes none.
    fn has_every_key(&self) -> bool;

    /// With `request`, lets the desktop ask the user.
    async fn permission(&self, request: bool) -> Permission;
}

/// The kernel's code for a button.
pub(super) fn button_code(button: Button) -> u32 {
    match button {
        Button::Left => 0x110,
        Button::Right => 0x111,
        Button::Middle => 0x112,
    }
}

#[async_trait]
pub(super) trait CaptureRoute: Named {
    /// An upright picture of `output` or of more, and the area that it shows.
    async fn screen(&self, output: &Display) -> Result<(Image, Rect)>;

    /// With `request`, lets the desktop ask the user.
    async fn permission(&self, request: bool) -> Permission;
}

/// The clipboard as bytes under MIME types.
#[async_trait]
pub(super) trait ClipboardRoute: Named {
    /// The types that are on offer.
    async fn types(&self) -> Result<Vec<String>>;

    async fn read(&self, kind: &str) -> Result<Option<Vec<u8>>>;

    /// Takes the clipboard. The future that it returns serves readers, counts each finished
    /// transfer in `served`, and ends when this process is no longer needed.
    async fn offer(
        &self,
        offers: Vec<Offer>,
        served: watch::Sender<usize>,
    ) -> Result<BoxFuture<'static, ()>>;

    async fn clear(&self) -> Result<()>;
}
