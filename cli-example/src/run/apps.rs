//! Apps and their windows.

use agent_desktop::{
    App, AppSelector, Call, Delivery, Desktop, Done, Error, ErrorCode, Point, Policy, Process,
    Result, Window, WindowId, WindowSelector,
};
use serde_json::{Value, json};

use super::{Run, shapes};
use crate::command::{CloseApp, FocusWindow, Launch, List, MoveWindow, OfApp, ResizeWindow, Scope};
use crate::envelope::{Data, disposition, invalid};

fn process(process: Process) -> Value {
    json!({ "pid": process.pid, "instance": shapes::instance(process) })
}

impl Launch {
    pub(super) fn variables(&self) -> Result<Vec<(&str, &str)>> {
        let pairs = self.env.iter().map(|pair| pair.split_once('=').filter(|it| !it.0.is_empty()));
        pairs.collect::<Option<_>>().ok_or_else(|| {
            invalid("an --env is not of the form NAME=VALUE", "Write it as in --env LANG=C.UTF-8.")
        })
    }
}

impl FocusWindow {
    pub(super) fn validate(&self) -> Result<()> {
        match (self.scope.named(), &self.title) {
            (None, None) => {
                Err(invalid("no window is named", "Give --app, --window-id or --title."))
            }
            _ => Ok(()),
        }
    }
}

impl Run<'_> {
    pub(super) fn launch(&self, args: &Launch) -> Result<Data> {
        // Asking for the focus is consent to that, as --headed is.
        let raises = args.activate && self.globals.policy() == Policy::Headless;
        let desktop =
            self.desktop_with(if raises { Policy::Headed } else { self.globals.policy() })?;
        let mut launch = desktop.launch(&args.app).args(&args.args);
        launch =
            args.variables()?.into_iter().fold(launch, |it, (name, value)| it.env(name, value));
        launch = args.cwd.iter().fold(launch, |it, folder| it.cwd(self.path(folder)));
        launch = if args.no_attach { launch.no_attach() } else { launch };
        launch = if args.activate { launch.activate() } else { launch };
        let launched = launch.timeout(self.within(args.timeout.unwrap_or(30_000))).blocking()?;
        let passes_on = !args.args.is_empty() || !args.env.is_empty() || args.cwd.is_some();
        let is_new = !launched.attached || args.activate || passes_on;
        let delivery = if is_new { Delivery::DeliveredVerified } else { Delivery::NotDelivered };
        self.delivered.set(Some(delivery));
        let advice = "It has no window yet. Wait for one with wait --event window-opened.";
        Ok(Data::object()
            .with("app", &launched.app.name)
            .with("pid", launched.app.process.pid)
            .with("process_instance", shapes::instance(launched.app.process))
            .with("attached", launched.attached)
            .with("disposition", disposition(delivery))
            .with_some("window", launched.window.as_ref().map(shapes::window))
            .with_some("suggestion", launched.window.is_none().then_some(advice)))
    }

    pub(super) fn close_app(&self, args: &CloseApp) -> Result<Data> {
        let (desktop, timeout) = (self.desktop()?, self.timeout(args.timeout_ms));
        let app = desktop.app(&args.app).timeout(timeout).blocking()?;
        // Force is for an app that is stuck, and so may be the command whose turn it is.
        let _turn = (!args.force).then(|| self.app_turn(app.process.pid, timeout)).transpose()?;
        let close = if args.force { desktop.kill_app(&app) } else { desktop.close_app(&app) };
        Ok(self
            .report("close-app", &close.timeout(timeout).blocking()?.outcome)
            .with(
                "target",
                json!({ "kind": "app", "name": app.name, "process": process(app.process) }),
            )
            .with("app", &app.name)
            .with("method", if args.force { "force" } else { "graceful" }))
    }

    /// Changes one window, and gives the report and the window as it was read back.
    fn change_window(
        &self,
        action: &str,
        window: WindowSelector,
        change: impl FnOnce(&Desktop, WindowId) -> Call<'static, Done<Window>>,
    ) -> Result<(Data, Window)> {
        let (desktop, timeout) = (self.desktop()?, self.timeout(None));
        let window = desktop.window(window).timeout(timeout).blocking()?;
        let _turns = (self.app_turn(window.app.process.pid, timeout)?, self.input_turn(timeout)?);
        let done = change(desktop, window.id).timeout(timeout).blocking()?;
        let Window { id, title, app, .. } = &done.target;
        let target =
            json!({ "kind": "window", "id": id, "title": title, "process": process(app.process) });
        Ok((self.report(action, &done).with("target", target), done.target))
    }

    pub(super) fn arrange(
        &self,
        action: &str,
        scope: &Scope,
        change: impl FnOnce(&Desktop, WindowId) -> Call<'static, Done<Window>>,
    ) -> Result<Data> {
        // The focused window is likely to be the user's own, so it is never assumed.
        let window = scope.named().ok_or_else(|| {
            invalid(format!("{action} names no window"), "Give --app or --window-id.")
        })?;
        let (data, window) = self.change_window(action, window, change)?;
        Ok(data.with_some("bounds", window.bounds))
    }

    pub(super) fn resize_window(&self, args: &ResizeWindow) -> Result<Data> {
        let [width, height] = [args.width, args.height].map(|length| length.round() as u32);
        let data = self
            .arrange("resize-window", &args.scope, |it, id| it.resize_window(id, width, height))?;
        Ok(data.with("width", width).with("height", height))
    }

    pub(super) fn move_window(&self, args: &MoveWindow) -> Result<Data> {
        let to = Point::new(args.x, args.y);
        let data = self.arrange("move-window", &args.scope, |it, id| it.move_window(id, to))?;
        Ok(data.with("x", to.x).with("y", to.y))
    }

    pub(super) fn focus_window(&self, args: &FocusWindow) -> Result<Data> {
        let window = match &args.title {
            Some(title) => self.window_titled(title, &args.scope)?.into(),
            None => args.scope.or_focused(),
        };
        let (data, window) = self.change_window("focus-window", window, Desktop::focus_window)?;
        Ok(data.with("focused", shapes::window(&window)))
    }

    fn windows_of(&self, app: Option<&String>, timeout_ms: Option<u64>) -> Result<Vec<Window>> {
        let desktop = self.desktop()?;
        let list = app.map_or_else(|| desktop.windows(), |app| desktop.windows_of(app));
        list.timeout(self.timeout(timeout_ms)).blocking()
    }

    fn window_titled(&self, part: &str, scope: &Scope) -> Result<WindowId> {
        let mut windows = self.windows_of(scope.app.as_ref(), None)?;
        windows.retain(|window| scope.window_id.as_deref().is_none_or(|id| window.id == *id));
        let titled: Vec<_> = windows.iter().filter(|window| window.title_contains(part)).collect();
        let (code, count, shown) = match titled[..] {
            [window] => return Ok(window.id),
            [] => (ErrorCode::WindowNotFound, "no window has", windows.iter().collect()),
            _ => (ErrorCode::AmbiguousTarget, "several windows have", titled),
        };
        Err(Error::new(code, format!("{count} {part:?} in the title"))
            .with_candidates(shown.iter().map(ToString::to_string))
            .with_suggestion("Name one by its id (--window-id)."))
    }

    pub(super) fn list_apps(&self, args: &List) -> Result<Data> {
        let apps = self.desktop()?.apps().timeout(self.timeout(args.timeout_ms)).blocking()?;
        let part = args.app.as_ref().map(|part| part.trim().to_lowercase());
        let is_wanted = |app: &&App| {
            let mut names = [&app.name].into_iter().chain(&app.aliases);
            part.as_ref().is_none_or(|part| names.any(|name| name.to_lowercase().contains(part)))
        };
        Ok(Data::object().with("apps", Data::array(apps.iter().filter(is_wanted).map(shapes::app))))
    }

    pub(super) fn list_windows(&self, args: &List) -> Result<Data> {
        let windows = self.windows_of(args.app.as_ref(), args.timeout_ms)?;
        Ok(Data::array(windows.iter().map(shapes::window)))
    }

    pub(super) fn list_surfaces(&self, args: &OfApp) -> Result<Data> {
        let (desktop, timeout) = (self.desktop()?, self.timeout(None));
        let app = args.app.as_ref().map_or(AppSelector::Focused, AppSelector::from);
        let app = desktop.app(app).timeout(timeout).blocking()?;
        let surfaces = desktop.surfaces(&app).timeout(timeout).blocking()?;
        let data = Data::object().with("pid", app.process.pid);
        Ok(data.with("surfaces", Data::array(surfaces.iter().map(shapes::surface))))
    }
}
