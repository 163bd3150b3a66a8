//! Running apps: those on the accessibility bus, and those that only have a window.

use std::sync::Arc;

use async_trait::async_trait;

use super::atspi::Atspi;
use super::display::DisplayServer;
use super::launch;
use crate::platform::{Apps, Environment, LaunchRequest, Spawned, WindowControl, process};
use crate::{App, AppSelector, Error, ErrorCode, Process, Result};

pub(super) struct LinuxApps {
    environment: Arc<Environment>,
    atspi: Arc<Atspi>,
    display: Arc<dyn DisplayServer>,
}

impl LinuxApps {
    pub(super) fn new(
        environment: Arc<Environment>,
        atspi: Arc<Atspi>,
        display: Arc<dyn DisplayServer>,
    ) -> Self {
        Self { environment, atspi, display }
    }
}

#[async_trait]
impl Apps for LinuxApps {
    async fn list(&self) -> Result<Vec<App>> {
        let (accessible, toplevels) = tokio::join!(self.atspi.pids(), self.display.toplevels());
        let windowed = toplevels.unwrap_or_default().into_iter().filter_map(|window| window.pid);
        Ok(process::apps(accessible?.into_iter().chain(windowed)))
    }

    async fn quickly(&self, pid: u32) -> Option<App> {
        let is_on_bus =
            self.atspi.has_met(pid).await || self.atspi.pids().await.ok()?.contains(&pid);
        process::apps(is_on_bus.then_some(pid)).pop()
    }

    async fn own_name(&self, app: &App) -> Result<Option<String>> {
        self.atspi.name_of(app.process.pid).await
    }

    async fn display_names(&self, app: &App) -> Vec<String> {
        launch::desktop_names(&self.environment, app)
    }

    async fn unlisted(&self, app: &AppSelector) -> Option<Process> {
        process::find(app)
    }

    async fn is_running(&self, process: Process) -> bool {
        process::is_running(process)
    }

    async fn spawn(&self, request: &LaunchRequest) -> Result<Spawned> {
        self.display.expect_app().await;
        launch::spawn(&self.environment, request)
    }

    async fn quit(&self, app: &App, force: bool) -> Result<()> {
        if force {
            return launch::signal(app, true);
        }
        // SIGTERM would discard unsaved work, while a closing window can ask about it.
        let mut windows = self.display.toplevels().await?;
        windows.retain(|window| window.pid == Some(app.process.pid));
        if windows.is_empty() && !self.atspi.frames(app.process.pid).await?.is_empty() {
            let message = format!("{app} has a window that this desktop offers no way to close");
            return Err(Error::new(ErrorCode::ActionNotSupported, message)
                .with_suggestion("Use its own Quit command, or force it to close."));
        }
        if windows.is_empty() {
            return launch::signal(app, false);
        }
        for window in windows {
            self.display.control(&window.key, WindowControl::Close).await?;
        }
        Ok(())
    }
}
