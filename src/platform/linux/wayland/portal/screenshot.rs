//! Pictures from the Screenshot portal.

use std::collections::HashMap;
use std::sync::Arc;
use std::{fs, io};

use async_trait::async_trait;
use tokio::sync::{Mutex, OwnedMutexGuard};
use tokio::time::timeout;
use url::Url;

use super::super::Compositor;
use super::super::routes::{CaptureRoute, Named, lacking};
use super::{
    CONSENT_TIME, Options, Portal, Response, WHO, denied, pending, permission_after, require,
    unasked,
};
use crate::platform::linux::bus::SessionBus;
use crate::platform::linux::display::span;
use crate::platform::linux::peer::{Peer, failed};
use crate::{Display, Error, ErrorCode, Image, Permission, Rect, Result};

const SCREENSHOT: &str = "org.freedesktop.portal.Screenshot";
const STORE: &str = "org.freedesktop.impl.portal.PermissionStore";
const PURPOSE: &str = "screenshots";

pub(in super::super) async fn capture(
    compositor: &Arc<Compositor>,
) -> Result<Arc<dyn CaptureRoute>> {
    require(&compositor.session, SCREENSHOT).await?;
    Ok(Arc::new(Screenshots { compositor: compositor.clone(), turn: Arc::default() }))
}

struct Screenshots {
    compositor: Arc<Compositor>,
    /// Held while a request is open, so that there is one dialog at most.
    turn: Arc<Mutex<()>>,
}

/// The answer that the user gave for good, if any. The portal knows a program by the systemd unit
/// that it runs in, and all others as one.
async fn standing_answer(bus: &SessionBus) -> Option<bool> {
    let store =
        Peer::new(&bus.get().await.ok()?, STORE, "/org/freedesktop/impl/portal/PermissionStore");
    let found = store.ask(STORE, "Lookup", &("screenshot", "screenshot")).await;
    let (answers, _): (HashMap<String, Vec<String>>, zbus::zvariant::OwnedValue) = found.ok()?;
    let groups = fs::read_to_string("/proc/self/cgroup").unwrap_or_default().replace("\\x2d", "-");
    let unit =
        groups.lines().filter_map(|it| it.rsplit('/').next()).find(|it| it.starts_with("app-"));
    let ours = answers.iter().filter(|(app, _)| match unit {
        Some(unit) => !app.is_empty() && unit.contains(&format!("-{app}")),
        None => app.is_empty(),
    });
    match ours.max_by_key(|(app, _)| app.len())?.1.first()?.as_str() {
        "yes" => Some(true),
        "no" => Some(false),
        _ => None,
    }
}

fn forbidden() -> Error {
    denied(PURPOSE).with_suggestion(
        "Do not retry. The user can allow them in the desktop's privacy settings, or with: \
         flatpak permission-remove screenshot screenshot",
    )
}

/// The portal saves a file among the user's pictures, and this takes it away again.
async fn shoot(bus: Arc<SessionBus>, _turn: OwnedMutexGuard<()>) -> Result<Vec<u8>> {
    let own = bus.open().await?;
    let asked = async {
        let options = Options::from([("interactive", false.into())]);
        let portal = Portal::on(own, SCREENSHOT).await?;
        portal.request((SCREENSHOT, "Screenshot"), options, |it| ("", it)).await
    };
    let Response::Done(results) = asked.await.map_err(|cause| failed(WHO, &cause))? else {
        return Err(match standing_answer(&bus).await {
            Some(false) => forbidden(),
            _ => Error::new(ErrorCode::ActionFailed, "the portal gave no screenshot")
                .with_suggestion(
                    "The user may have cancelled it. On KDE the user's Pictures folder must exist.",
                ),
        });
    };
    let take = || {
        let path = Url::parse(results.text("uri")).ok().and_then(|it| it.to_file_path().ok());
        let path = path.ok_or(io::ErrorKind::InvalidFilename)?;
        let png = fs::read(&path);
        fs::remove_file(&path).and(png)
    };
    take().map_err(|cause| {
        Error::new(ErrorCode::ActionFailed, format!("the portal's file cannot be taken: {cause}"))
            .with_suggestion("Another program may have taken a screenshot just then. Try again.")
    })
}

impl Screenshots {
    /// A picture that comes after its call has ended is old, and is thrown away.
    async fn png(&self) -> Result<Vec<u8>> {
        let bus = &self.compositor.session;
        let fresh = async {
            // It goes on if the call is cancelled, to keep the dialog open and remove the file.
            let shot = tokio::spawn(shoot(bus.clone(), self.turn.clone().lock_owned().await)).await;
            shot.map_err(|cause| Error::new(ErrorCode::Internal, cause.to_string()))?
        };
        match standing_answer(bus).await {
            Some(true) => fresh.await,
            Some(false) => Err(forbidden()),
            None => timeout(CONSENT_TIME, fresh).await.unwrap_or_else(|_| Err(pending(PURPOSE))),
        }
    }
}

impl Named for Screenshots {
    fn name(&self) -> String {
        "Screenshot portal".into()
    }
}

#[async_trait]
impl CaptureRoute for Screenshots {
    async fn screen(&self, _: &Display) -> Result<(Image, Rect)> {
        let (png, outputs) = tokio::try_join!(self.png(), self.compositor.outputs())?;
        let area = span(outputs.iter().map(|it| it.bounds));
        let (image, area) =
            (Image::from_png(&png)?, area.ok_or_else(|| lacking("there is no display"))?);
        // A portal may let the user choose a part, and does not say which.
        let height = area.height * f64::from(image.width) / area.width;
        if f64::from(image.width) + 1.0 < area.width
            || (height - f64::from(image.height)).abs() > 2.0
        {
            let message = "the portal's picture is not of the whole screen";
            return Err(Error::new(ErrorCode::ActionFailed, message));
        }
        Ok((image, area))
    }

    async fn permission(&self, request: bool) -> Permission {
        match standing_answer(&self.compositor.session).await {
            Some(answer) => permission_after(if answer { Ok(()) } else { Err(forbidden()) }),
            None if request => permission_after(self.png().await),
            None if self.turn.try_lock().is_err() => permission_after::<()>(Err(pending(PURPOSE))),
            None => unasked(),
        }
    }
}
