//! The one table of commands. The command line, `batch`, the MCP server and the C library all
//! parse into it.

mod acting;
mod apps;
mod entry;
mod reading;
mod system;
mod traits;
mod values;

use clap::Subcommand;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

pub(crate) use self::{acting::*, apps::*, entry::*, reading::*, system::*, values::*};

macro_rules! example {
    ($line:literal) => {
        concat!("Example:\n  agent-desktop ", $line)
    };
}

/// One command with its arguments. Its JSON form is `{"command": "click", "args": {…}}`, with the
/// flags' names in snake case.
#[derive(
    Clone, Subcommand, Serialize, Deserialize, JsonSchema, strum::IntoStaticStr, strum::VariantNames,
)]
#[command(defer = true)]
#[serde(tag = "command", content = "args", rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Command {
    /// Read a window's accessibility tree, with a ref for each control
    #[command(after_help = example!("snapshot --app mousepad -i --compact"))]
    Snapshot(Snapshot),
    /// Search a window for elements, and give their refs
    #[command(after_help = example!("find --app mousepad --role button --name Save"))]
    Find(Find),
    /// Read one property of an element as it is now
    #[command(after_help = example!("get @s8f3k2p9a:e8 --property value"))]
    Get(Get),
    /// Test one state of an element as it is now
    #[command(after_help = example!("is @s8f3k2p9a:e8 --property checked"))]
    Is(Is),
    /// Read cells of a table, also those that are not on screen
    #[command(after_help = example!("table @s8f3k2p9a:e8 --range A1:C3"))]
    Table(Table),
    /// Take a PNG picture of a display, a window or an element
    #[command(after_help = example!("screenshot window.png --app mousepad"))]
    Screenshot(Screenshot),
    /// List the windows, menus and dialogs that an app has open
    #[command(after_help = example!("list-surfaces --app mousepad"))]
    ListSurfaces(OfApp),
    /// Press a button, link or menu item, or choose a tab or row
    #[command(after_help = example!("click @s8f3k2p9a:e8 --observe"))]
    Click(OnRef),
    /// Open a row or file
    #[command(after_help = example!("double-click @s8f3k2p9a:e8"))]
    DoubleClick(OnRef),
    /// Select the text of a field
    #[command(after_help = example!("triple-click @s8f3k2p9a:e8"))]
    TripleClick(OnRef),
    /// Open an element's context menu
    #[command(after_help = example!("right-click @s8f3k2p9a:e8"))]
    RightClick(OnRef),
    /// Insert text at the caret, and read it back
    #[command(after_help = example!("type @s8f3k2p9a:e8 'Dear Ann,'"))]
    Type(Type),
    /// Replace a field's text or a slider's number, and read it back
    #[command(after_help = example!("set-value @s8f3k2p9a:e8 42"))]
    SetValue(SetValue),
    /// Empty a field
    #[command(after_help = example!("clear @s8f3k2p9a:e8"))]
    Clear(OnRef),
    /// Make an element the one in its window that takes keys
    #[command(after_help = example!("focus @s8f3k2p9a:e8"))]
    Focus(OnRef),
    /// Choose an option, row or tab by its label
    #[command(after_help = example!("select @s8f3k2p9a:e8 Green"))]
    Select(Select),
    /// Flip a check box, switch or toggle button
    #[command(after_help = example!("toggle @s8f3k2p9a:e8"))]
    Toggle(OnRef),
    /// Check an element, unless it is checked
    #[command(after_help = example!("check @s8f3k2p9a:e8"))]
    Check(OnRef),
    /// Uncheck an element, unless it is unchecked
    #[command(after_help = example!("uncheck @s8f3k2p9a:e8"))]
    Uncheck(OnRef),
    /// Open a tree item or section, unless it is open
    #[command(after_help = example!("expand @s8f3k2p9a:e8"))]
    Expand(OnRef),
    /// Close a tree item or section, unless it is closed
    #[command(after_help = example!("collapse @s8f3k2p9a:e8"))]
    Collapse(OnRef),
    /// Scroll an element, or the container that it is in
    #[command(after_help = example!("scroll @s8f3k2p9a:e8 --direction down --amount 5"))]
    Scroll(Scroll),
    /// Scroll until an element is on screen
    #[command(after_help = example!("scroll-to @s8f3k2p9a:e8"))]
    ScrollTo(OnRef),
    /// Press a key combination in a window. With no window it needs --headed
    #[command(after_help = example!("press ctrl+s --app mousepad"))]
    Press(Press),
    /// Move the pointer over an element or point. Needs --headed
    #[command(after_help = example!("hover @s8f3k2p9a:e8 --headed"))]
    Hover(Hover),
    /// Drag from one element or point to another. Needs --headed
    #[command(after_help = example!("drag --from @s8f3k2p9a:e8 --to-xy 400,300 --headed"))]
    Drag(Drag),
    /// Move the pointer. Needs --headed
    #[command(after_help = example!("mouse-move --xy 400,300 --headed"))]
    MouseMove(MouseMove),
    /// Click at a point. Needs --headed
    #[command(after_help = example!("mouse-click --xy 400,300 --button right --headed"))]
    MouseClick(MouseClick),
    /// Turn the wheel at a point. Needs --headed
    #[command(after_help = example!("mouse-wheel --x 400 --y 300 --dy -5 --headed"))]
    MouseWheel(MouseWheel),
    /// Hold keys down until key-up or the end of the lease. Needs --headed
    #[command(after_help = example!("key-down shift --lease-ms 5000 --headed"))]
    KeyDown(KeyDown),
    /// Release keys that key-down holds. Needs --headed
    #[command(after_help = example!("key-up shift --headed"))]
    KeyUp(Keys),
    /// Hold a button down until mouse-up or the end of the lease. Needs --headed
    #[command(after_help = example!("mouse-down --xy 400,300 --headed"))]
    MouseDown(MouseDown),
    /// Release a button that mouse-down holds. Needs --headed
    #[command(after_help = example!("mouse-up --xy 500,300 --headed"))]
    MouseUp(MouseButton),
    /// Start an app with its accessibility on, or attach to it if it runs
    #[command(after_help = example!("launch mousepad --arg notes.txt"))]
    Launch(Launch),
    /// Close an app, and wait until it has exited
    #[command(after_help = example!("close-app mousepad"))]
    CloseApp(CloseApp),
    /// List the running apps. --app is part of a name
    #[command(after_help = example!("list-apps"))]
    ListApps(List),
    /// List the windows of one app, or of all
    #[command(after_help = example!("list-windows --app mousepad"))]
    ListWindows(List),
    /// List the displays, the primary one first
    #[command(after_help = example!("list-displays"))]
    ListDisplays(Nothing),
    /// Raise a window and give it the focus. Needs --headed
    #[command(after_help = example!("focus-window --app mousepad --headed"))]
    FocusWindow(FocusWindow),
    /// Resize a window
    #[command(after_help = example!("resize-window --app mousepad --width 800 --height 600"))]
    ResizeWindow(ResizeWindow),
    /// Move a window
    #[command(after_help = example!("move-window --app mousepad --x 0 --y 0"))]
    MoveWindow(MoveWindow),
    /// Minimize a window
    #[command(after_help = example!("minimize --app mousepad"))]
    Minimize(Scope),
    /// Maximize a window
    #[command(after_help = example!("maximize --app mousepad"))]
    Maximize(Scope),
    /// Restore a minimized or maximized window
    #[command(after_help = example!("restore --app mousepad"))]
    Restore(Scope),
    /// Close a window, as its close button does
    #[command(after_help = example!("close-window --window-id w-4120-9a1c07e2"))]
    CloseWindow(Scope),
    /// Open a part of the desktop's shell. Needs --headed
    #[command(after_help = example!("open-system-surface --surface notification-center --headed"))]
    OpenSystemSurface(OpenSystemSurface),
    /// List the notifications that are showing
    #[command(after_help = example!("list-notifications --app mail"))]
    ListNotifications(ListNotifications),
    /// Dismiss one notification, if it is the one expected
    #[command(after_help = example!("dismiss-notification 1 --expected-title 'New mail'"))]
    DismissNotification(DismissNotification),
    /// Dismiss the notifications of one app, or of all
    #[command(after_help = example!("dismiss-all-notifications --app mail"))]
    DismissAllNotifications(OfApp),
    /// Press a button of a notification, if it is the one expected
    #[command(after_help = example!("notification-action 1 Reply --expected-app mail"))]
    NotificationAction(NotificationAction),
    /// Read the clipboard
    #[command(after_help = example!("clipboard-get --format auto"))]
    ClipboardGet(ClipboardGet),
    /// Put text, a picture or files on the clipboard
    #[command(after_help = example!("clipboard-set 'Dear Ann,'"))]
    ClipboardSet(ClipboardSet),
    /// Empty the clipboard
    #[command(after_help = example!("clipboard-clear"))]
    ClipboardClear(Nothing),
    /// Wait for a time, element, window, text, menu, notification or event
    #[command(after_help = example!("wait --text Saved --app mousepad"))]
    Wait(Wait),
    /// Run up to 64 commands in order. A ref of $N is what the find at index N found
    #[command(after_help = example!(r#"batch '[{"command":"find","args":{"app":"mousepad","name":"New"}},{"command":"click","args":{"ref_id":"$0"}}]'"#))]
    Batch(Batch),
    /// Start, end, list or remove sessions, each with its own refs and trace
    #[command(subcommand, after_help = example!("session start --name invoices"))]
    Session(Session),
    /// Show or export the trace of a session
    #[command(subcommand, after_help = example!("trace show --session run-k3f9x2 --limit 20"))]
    Trace(Trace),
    /// Show on the screen where a session's actions land
    #[command(subcommand, after_help = example!("cursor-overlay enable --session run-k3f9x2 --label Invoices"))]
    CursorOverlay(CursorOverlay),
    /// Report the platform, permissions, session and latest snapshot
    #[command(after_help = example!("status"))]
    Status(Nothing),
    /// Report what the OS permits, and how to get the rest
    #[command(after_help = example!("permissions"))]
    Permissions(Permissions),
    /// Report the version
    #[command(after_help = example!("version"))]
    Version(Nothing),
    /// Read the built-in guides
    #[command(after_help = example!("skills get desktop"))]
    Skills(Skills),
}

impl Command {
    /// The name of every command.
    pub const NAMES: &[&str] = <Self as strum::VariantNames>::VARIANTS;

    /// Its name: `set-value`.
    pub fn name(&self) -> &'static str {
        self.into()
    }
}

/// Leaves out the arguments, which may hold a password.
impl std::fmt::Debug for Command {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(self.name())
    }
}
