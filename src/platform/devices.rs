//! Input, screens, the clipboard, the shell and permissions.

use async_trait::async_trait;

use crate::{
    Button, Capabilities, ClipboardContent, ClipboardFormat, Display, Image, KeyCombo, KeyName,
    Notification, Permissions, Point, Rect, Result, ShellExtension, Surface, Window,
};

/// A change to a top-level window.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum WindowControl {
    Focus,
    /// So that [`Window::bounds`] starts here.
    Move(Point),
    Resize {
        width: u32,
        height: u32,
    },
    Minimize,
    Maximize,
    Restore,
    /// As its close button does.
    Close,
}

/// Something that stays down until it is released.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Held {
    Key(KeyName),
    Button(Button),
}

/// One event of the real pointer or keyboard.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum InputEvent {
    Move(Point),
    Down(Held),
    Up(Held),
    /// Wheel clicks. Positive is right and up.
    Wheel {
        dx: i32,
        dy: i32,
    },
}

/// The keyboard and the pointer.
#[async_trait]
pub(crate) trait Input: Send + Sync {
    /// Sends one physical event. Clicks that follow quickly at one place count as a double click.
    async fn send(&self, event: InputEvent) -> Result<()>;

    /// Releases at once, from any thread, without the runtime. Guards call this as they drop.
    fn release(&self, held: Held);

    /// Types any Unicode text into the focused window, whatever the keyboard layout.
    async fn type_text(&self, text: &str) -> Result<()>;

    /// Where the pointer is, if the desktop tells.
    async fn pointer(&self) -> Result<Option<Point>>;

    /// Presses keys in one window without giving it the focus. `false`, with nothing sent, if
    /// that window takes only physical input.
    async fn press_in(&self, window: &Window, combo: &KeyCombo) -> Result<bool>;

    /// Lets the backend use the real devices in place of input addressed to `window`, until the
    /// result is dropped. The caller has the input turn. `None` if that gains nothing.
    fn lend(&self, window: &Window) -> Option<Box<dyn Send + Sync>>;

    /// Whether a menu that input opens in `window` may be in no list of windows, as on Wayland.
    fn may_hide_menus(&self, window: &Window) -> bool;
}

/// What to take a picture of.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Capture<'a> {
    Display(&'a Display),
    /// The area of its [`Window::bounds`], covered or not.
    Window(&'a Window),
}

/// Displays and pictures of them.
#[async_trait]
pub(crate) trait Screen: Send + Sync {
    /// The primary one first.
    async fn displays(&self) -> Result<Vec<Display>>;

    async fn capture(&self, what: Capture<'_>) -> Result<Image>;

    /// Shows `image` over `area`, above every window, taking neither input nor focus. Its alpha
    /// is 0 or 255. It replaces the one before, and `None` removes it.
    async fn overlay(&self, picture: Option<(&Image, Rect)>) -> Result<()>;
}

/// The clipboard.
#[async_trait]
pub(crate) trait Clipboard: Send + Sync {
    async fn get(&self, format: ClipboardFormat) -> Result<Option<ClipboardContent>>;

    /// `None` empties it.
    async fn set(&self, content: Option<ClipboardContent>) -> Result<()>;

    /// Returns once this process can exit without losing what it set: at once where the OS keeps
    /// a copy, otherwise when another app takes the clipboard.
    async fn released(&self);
}

/// Notifications, and the parts of the desktop that belong to no app.
#[async_trait]
pub(crate) trait Shell: Send + Sync {
    /// Those showing now. If they cannot be listed that is an error, not an empty list.
    async fn notifications(&self) -> Result<Vec<Notification>>;

    async fn dismiss(&self, notification: &Notification) -> Result<()>;

    /// Invokes the entry of [`Notification::actions`] at `index`.
    async fn invoke(&self, notification: &Notification, index: usize) -> Result<()>;

    /// A shell surface as a window to read. `WINDOW_NOT_FOUND` while it is closed, and
    /// `PLATFORM_NOT_SUPPORTED` if this desktop has no such thing.
    async fn surface(&self, surface: Surface) -> Result<Window>;

    /// Asks for a shell surface to open, and does not wait for it. This may take the focus.
    async fn open(&self, surface: Surface) -> Result<()>;
}

/// What this desktop allows and offers.
#[async_trait]
pub(crate) trait System: Send + Sync {
    /// With `request`, lets the OS prompt the user for what is missing.
    async fn permissions(&self, request: bool) -> Result<Permissions>;

    async fn capabilities(&self) -> Result<Capabilities>;

    /// Installs what the desktop needs to tell of its windows, or says that it needs nothing.
    async fn install_extension(&self) -> Result<ShellExtension>;

    /// Whether an element's key means the same in another process.
    fn has_portable_refs(&self) -> bool;
}
