//! GNOME Shell with no screen.

use std::fs;

use zbus::zvariant::{OwnedObjectPath, Value};

use super::buses::{self, Bus};
use super::session::{Session, failure};
use super::{Program, Result, Screen, portals, wayland};

const SHELL: Program = Program { name: "gnome-shell", package: "gnome-shell" };
const PIPEWIRE: Program = Program { name: "pipewire", package: "pipewire" };
const WIREPLUMBER: Program = Program { name: "wireplumber", package: "wireplumber" };
const PORTAL: Program =
    Program { name: "xdg-desktop-portal-gnome", package: "xdg-desktop-portal-gnome" };
pub(super) const PROGRAMS: [Program; 4] = [SHELL, PIPEWIRE, WIREPLUMBER, PORTAL];

const SOCKET: &str = "wayland-0";
const REMOTE_DESKTOP: &str = "org.gnome.Mutter.RemoteDesktop";
const SHIFT: u32 = 0xffe1;

fn settings(scale: u8) -> String {
    format!(
        "[org/gnome/desktop/interface]
enable-animations=false
enable-hot-corners=false
toolkit-accessibility=true
scaling-factor=uint32 {scale}

[org/gnome/desktop/session]
idle-delay=uint32 0

[org/gnome/desktop/background]
picture-options='none'

[org/gnome/shell]
welcome-dialog-last-shown-version='999'
allow-extension-installation=false
"
    )
}

/// Returns once the Shell shows its empty desk. Its keyboard and pointer last as long as `bus`.
pub(super) fn start(session: &mut Session, bus: &Bus, screen: Screen) -> Result<()> {
    wayland::prepare(session, "GNOME");
    buses::start_system_bus(session)?;
    // Unlike the settings in memory, these are shared between processes.
    session.set("GSETTINGS_BACKEND", "keyfile");
    let settings = settings(screen.scale);
    #[cfg(feature = "wayland")]
    let settings = settings + &install_extension(session)?;
    session.write("home/.config/glib-2.0/settings/keyfile", settings)?;
    start_pipewire(session)?;

    let mut command = session.quiet_command(SHELL.path()?);
    command.args(["--headless", "--wayland", "--sm-disable", "--wayland-display", SOCKET]);
    command.args(["--virtual-monitor", &format!("{}x{}", screen.width, screen.height)]);
    command.args((!screen.xwayland).then_some("--no-x11"));
    let shell = session.spawn(&mut command)?;
    let has_started = || session.output().contains("GNOME Shell started").then_some(());
    session.wait_for(SHELL.name, &shell, has_started)?;
    session.set("WAYLAND_DISPLAY", SOCKET);
    if screen.xwayland {
        adopt_xwayland(session)?;
    }

    let leave_overview = ("org.gnome.Shell", "OverviewActive", Value::from(false));
    let set = "org.freedesktop.DBus.Properties.Set";
    bus.call("org.gnome.Shell", "/org/gnome/Shell", set, &leave_overview)?;
    #[cfg(feature = "wayland")]
    dismiss_banners(session, bus, &shell)?;
    plug_in_devices(bus)?;
    portals::start(session, bus, PORTAL, "gnome")
}

/// Returns the setting that enables it. The Shell looks for extensions only as it starts.
#[cfg(feature = "wayland")]
fn install_extension(session: &Session) -> Result<String> {
    let version = session.command(SHELL.path()?).arg("--version").output().map_err(failure)?;
    let version = String::from_utf8_lossy(&version.stdout);
    let major = version.split([' ', '.']).find_map(|word| word.parse().ok());
    let major = major.ok_or_else(|| failure("GNOME Shell tells no version"))?;
    crate::platform::write_extension(&session.path("home/.local/share"), major).map_err(failure)?;
    Ok(format!("enabled-extensions=['{}']\n", crate::platform::EXTENSION_UUID))
}

/// The Shell warns of root and of a missing screen lock, in banners that cover windows.
#[cfg(feature = "wayland")]
fn dismiss_banners(session: &Session, bus: &Bus, shell: &super::Child) -> Result<()> {
    let (name, path) = ("org.gnome.Shell", "/org/gnome/Shell/Extensions/AgentDesktop");
    let method = |member| format!("{name}.Extensions.AgentDesktop.{member}");
    session.wait_for("the Shell's extension", shell, || {
        let reply = bus.call(name, path, &method("ListNotifications"), &()).ok()?;
        let json: String = reply.body().deserialize().ok()?;
        let open: Vec<serde_json::Value> = serde_json::from_str(&json).ok()?;
        let Some(first) = open.first() else { return Some(()) };
        let id = first["id"].as_u64()? as u32;
        bus.call(name, path, &method("DismissNotification"), &id).ok().and(None)
    })
}

fn start_pipewire(session: &Session) -> Result<()> {
    let server = session.spawn(&mut session.quiet_command(PIPEWIRE.path()?))?;
    let socket = session.path("run/pipewire-0");
    session.wait_for(PIPEWIRE.name, &server, || socket.exists().then_some(()))?;
    // Its policy links streams. The rest of it would open the machine's sound cards and cameras.
    let mut manager = session.quiet_command(WIREPLUMBER.path()?);
    if std::path::Path::new("/usr/share/wireplumber/policy.conf").exists() {
        manager.args(["--config-file", "policy.conf"]);
    } else {
        manager.args(["--profile", "policy"]);
    }
    session.spawn(&mut manager).map(drop)
}

/// Mutter logs its display, and a second one for its own services.
fn adopt_xwayland(session: &mut Session) -> Result<()> {
    let output = session.output();
    let line = output.lines().find_map(|line| Some(line.split_once("public X11 display")?.1));
    let numbers = line.unwrap_or_default().split(|it: char| !it.is_ascii_digit());
    let numbers: Vec<_> = numbers.filter(|number| !number.is_empty()).collect();
    let files = fs::read_dir(session.path("run")).map_err(failure)?;
    let secret = files.flatten().map(|file| file.path()).find(|file| {
        file.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b".mutter-Xway"))
    });
    let (Some(number), Some(secret)) = (numbers.first(), secret) else {
        return Err(failure(format_args!("GNOME Shell names no X11 display:\n{output}")));
    };
    session.set("DISPLAY", format!(":{number}"));
    session.set("XAUTHORITY", secret);
    numbers.iter().try_for_each(|number| session.reap_display(number))
}

/// Mutter makes each device on its first event.
fn plug_in_devices(bus: &Bus) -> Result<()> {
    let create = format!("{REMOTE_DESKTOP}.CreateSession");
    let reply = bus.call(REMOTE_DESKTOP, "/org/gnome/Mutter/RemoteDesktop", &create, &())?;
    let path: OwnedObjectPath = reply.body().deserialize().map_err(failure)?;
    let method = |name| format!("{REMOTE_DESKTOP}.Session.{name}");
    bus.call(REMOTE_DESKTOP, &path, &method("Start"), &())?;
    for is_down in [true, false] {
        bus.call(REMOTE_DESKTOP, &path, &method("NotifyKeyboardKeysym"), &(SHIFT, is_down))?;
    }
    bus.call(REMOTE_DESKTOP, &path, &method("NotifyPointerMotionRelative"), &(0.0, 64.0)).map(drop)
}
