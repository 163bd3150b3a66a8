//! What the tool and the desktop are.

use std::env::consts::{ARCH, OS};

use agent_desktop::{Result, Surface};

use super::{Run, shapes};
use crate::command::Permissions;
use crate::envelope::{Data, Json};

const VERSION: &str = env!("CARGO_PKG_VERSION");

pub(super) fn version() -> Data {
    Data::object().with("version", VERSION).with("target", ARCH).with("os", OS)
}

impl Run<'_> {
    pub(super) fn permissions(&self, args: &Permissions) -> Result<Data> {
        let desktop = self.desktop()?;
        let may_prompt = args.request || args.guide;
        let ask = if may_prompt { desktop.request_permissions() } else { desktop.permissions() };
        Ok(ask.blocking()?.into_data())
    }

    pub(super) fn status(&self) -> Result<Data> {
        let desktop = self.desktop()?;
        let capabilities = desktop.capabilities().blocking()?;
        let latest = self.shelf()?.latest().and_then(|id| self.recall(id).ok());
        Ok(Data::object()
            .with("platform", OS)
            .with("version", VERSION)
            .with("permissions", desktop.permissions().blocking()?)
            .with("supported_surfaces", [Surface::OF_APPS, &capabilities.shell_surfaces].concat())
            .with("capabilities", capabilities)
            .with("snapshot_id", latest.as_ref().map(|snapshot| snapshot.id()))
            .with("ref_count", latest.map(|snapshot| snapshot.tree().ref_count()))
            .with("session_id", &self.session)
            .with("tracing", self.sink().is_some())
            .with("state_root", shapes::path(self.state()?.root()))
            .with_some("artifacts", self.session.as_ref().map(|_| self.manifest.artifacts())))
    }
}
