//! The input, screen, clipboard and shell of a scripted desktop.

use std::time::{Duration, Instant};

use async_trait::async_trait;

use super::platform::closed;
use super::world::SCREEN;
use super::{Backend, LogEntry, Signal, Ui, WidgetId, World};
use crate::platform::{
    Capture, Clipboard, Held, Input, InputEvent, Operation, Screen, Shell, System,
};
use crate::{
    Button, Capabilities, ClipboardContent, ClipboardFormat, Direction, Display, Error, ErrorCode,
    Image, KeyCombo, KeyName, Modifiers, Notification, PermissionState, Permissions, Point, Rect,
    Result, Route, ShellExtension, Surface, Window,
};

const DOUBLE_CLICK: Duration = Duration::from_millis(400);

fn modifier(key: KeyName) -> Modifiers {
    Modifiers::all().iter().filter(|modifier| modifier.keys().eq([key])).collect()
}

impl World {
    /// Gives physical input to a window. A frozen app loses it.
    fn deliver(&mut self, window: Option<WidgetId>, input: impl FnOnce(&mut Ui, WidgetId)) {
        if let Some(window) = window.filter(|window| !self.is_frozen(window.pid))
            && let Some(ui) = self.ui_of(window)
        {
            input(ui, window);
        }
    }

    fn under_pointer(&mut self, input: impl FnOnce(&mut Ui, WidgetId)) {
        let point = self.pointer;
        self.deliver(self.window_at(point), |ui, window| {
            input(ui, ui.widget_at(window, point).unwrap_or(window));
        });
    }

    fn count_click(&mut self) -> u32 {
        let repeated = |(at, when, _): &(Point, Instant, u32)| {
            *at == self.pointer && when.elapsed() < DOUBLE_CLICK
        };
        let count = self.last_click.filter(repeated).map_or(1, |(.., count)| count % 3 + 1);
        self.last_click = Some((self.pointer, Instant::now(), count));
        count
    }

    pub(crate) fn receive(&mut self, event: InputEvent) {
        match event {
            InputEvent::Move(point) => self.pointer = point,
            InputEvent::Down(Held::Button(button)) => {
                if let Some(window) = self.window_at(self.pointer) {
                    self.raise(window);
                }
                match button {
                    Button::Left => {
                        let count = self.count_click();
                        self.under_pointer(|ui, id| ui.click(id, count));
                    }
                    Button::Right => {
                        self.under_pointer(|ui, id| ui.apply(id, Operation::ContextMenu))
                    }
                    Button::Middle => {}
                }
            }
            InputEvent::Down(Held::Key(key)) if modifier(key).is_empty() => {
                let combo = KeyCombo { modifiers: self.modifiers, key };
                self.deliver(self.active(), |ui, window| ui.press(window, combo));
            }
            InputEvent::Down(Held::Key(key)) => self.modifiers |= modifier(key),
            InputEvent::Up(Held::Key(key)) => self.modifiers -= modifier(key),
            InputEvent::Up(Held::Button(_)) => {}
            InputEvent::Wheel { dy, .. } => {
                let direction = if dy > 0 { Direction::Up } else { Direction::Down };
                self.under_pointer(|ui, id| {
                    ui.apply(id, Operation::Scroll(direction, dy.unsigned_abs()))
                });
            }
        }
    }
}

#[async_trait]
impl Input for Backend {
    async fn send(&self, event: InputEvent) -> Result<()> {
        self.with(|world| world.receive(event));
        Ok(())
    }

    fn release(&self, held: Held) {
        self.with(|world| world.receive(InputEvent::Up(held)));
    }

    async fn type_text(&self, text: &str) -> Result<()> {
        self.with(|world| world.deliver(world.active(), |ui, window| ui.type_text(window, text)));
        Ok(())
    }

    async fn pointer(&self) -> Result<Option<Point>> {
        Ok(Some(self.with(|world| world.pointer)))
    }

    async fn press_in(&self, window: &Window, combo: &KeyCombo) -> Result<bool> {
        let root = window.root.as_ref().ok_or_else(closed)?;
        self.ask_about(root, |ui, window| ui.press(window, *combo)).await.ok_or_else(closed)?;
        Ok(true)
    }

    fn lend(&self, _: &Window) -> Option<Box<dyn Send + Sync>> {
        None
    }

    fn may_hide_menus(&self, _: &Window) -> bool {
        false
    }
}

/// Fills what `image`, a picture of `area`, shows of `shape`.
fn paint(image: &mut Image, area: Rect, shape: Rect, grey: u8) {
    let Some(Rect { x, y, width, height }) = shape.intersection(area) else { return };
    let (left, top) = ((x - area.x) as usize, (y - area.y) as usize);
    let rows = image.rgba.chunks_exact_mut(image.width.max(1) as usize * 4);
    for row in rows.skip(top).take(height as usize) {
        let pixels = row.chunks_exact_mut(4).skip(left).take(width as usize);
        pixels.for_each(|pixel| pixel[..3].fill(grey));
    }
}

#[async_trait]
impl Screen for Backend {
    async fn displays(&self) -> Result<Vec<Display>> {
        Ok(vec![Display { id: "scripted".into(), bounds: SCREEN, primary: true, scale: 1.0 }])
    }

    /// Windows are white and controls are grey, on black.
    async fn capture(&self, what: Capture<'_>) -> Result<Image> {
        self.with(|world| {
            let (area, windows) = match what {
                Capture::Display(display) => (display.bounds, world.showing().rev().collect()),
                Capture::Window(window) => {
                    let root = window.root.as_ref().and_then(WidgetId::of);
                    let (root, bounds) = root.zip(window.bounds).ok_or_else(closed)?;
                    (bounds, vec![(root, bounds)])
                }
            };
            let (width, height) = (area.width as u32, area.height as u32);
            let rgba = [0, 0, 0, 255].repeat(width as usize * height as usize);
            let mut image = Image { width, height, rgba };
            for (window, bounds) in windows {
                let ui = world.ui_of(window).ok_or_else(closed)?;
                paint(&mut image, area, bounds, 255);
                for (id, line) in ui.layout(window) {
                    if ui.element(id).is_interactive() {
                        paint(&mut image, area, Rect { height: line.height - 1.0, ..line }, 160);
                    }
                }
            }
            Ok(image)
        })
    }

    /// Nobody is looking, and an overlay is not in pictures of a window.
    async fn overlay(&self, _: Option<(&Image, Rect)>) -> Result<()> {
        Ok(())
    }
}

#[async_trait]
impl Clipboard for Backend {
    async fn get(&self, format: ClipboardFormat) -> Result<Option<ClipboardContent>> {
        Ok(self.with(|world| world.clipboard.clone()).filter(|it| it.format() == format))
    }

    async fn set(&self, content: Option<ClipboardContent>) -> Result<()> {
        self.with(|world| world.clipboard = content);
        Ok(())
    }

    async fn released(&self) {}
}

impl World {
    /// Removes a notification, and gives its sender's pid.
    fn withdraw(&mut self, notification: &Notification) -> Result<u32> {
        let index = self.notifications.iter().position(|(_, it)| it.key == notification.key);
        Ok(self.notifications.remove(index.ok_or_else(|| notification.gone())?).0)
    }
}

fn no_shell(surface: Surface) -> Error {
    Error::new(ErrorCode::PlatformNotSupported, format!("a scripted desktop has no {surface}"))
}

#[async_trait]
impl Shell for Backend {
    async fn notifications(&self) -> Result<Vec<Notification>> {
        Ok(self.with(|world| world.notifications.iter().map(|(_, it)| it.clone()).collect()))
    }

    async fn dismiss(&self, notification: &Notification) -> Result<()> {
        self.with(|world| world.withdraw(notification)).map(drop)
    }

    async fn invoke(&self, notification: &Notification, index: usize) -> Result<()> {
        let widget = notification.actions.get(index).ok_or_else(|| notification.gone())?.clone();
        self.with(|world| {
            let pid = world.withdraw(notification)?;
            if let Some(run) = world.runs.get_mut(&pid) {
                run.ui.log.push(LogEntry { widget, signal: Signal::Clicked });
            }
            Ok(())
        })
    }

    async fn surface(&self, surface: Surface) -> Result<Window> {
        Err(no_shell(surface))
    }

    async fn open(&self, surface: Surface) -> Result<()> {
        Err(no_shell(surface))
    }
}

#[async_trait]
impl System for Backend {
    async fn permissions(&self, _: bool) -> Result<Permissions> {
        let free = || PermissionState::NotRequired.into();
        Ok(Permissions { accessibility: free(), screen_recording: free(), automation: free() })
    }

    async fn capabilities(&self) -> Result<Capabilities> {
        let scripted = || Route::Via("script".into());
        Ok(Capabilities {
            accessibility: scripted(),
            windows: scripted(),
            input: scripted(),
            capture: scripted(),
            clipboard: scripted(),
            notifications: scripted(),
            shell_surfaces: Vec::new(),
        })
    }

    /// It lives in one process.
    fn has_portable_refs(&self) -> bool {
        false
    }

    async fn install_extension(&self) -> Result<ShellExtension> {
        Err(ShellExtension::unneeded())
    }
}
