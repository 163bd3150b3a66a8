//! An X server with no screen, and a window manager.

use std::fs::{self, File};
use std::io::{self, Read, Write};

use super::session::{Session, failure};
use super::{Program, Result, Screen};

const SERVER: Program = Program { name: "Xvfb", package: "xvfb" };
const WINDOW_MANAGER: Program = Program { name: "openbox", package: "openbox" };
pub(super) const PROGRAMS: [Program; 2] = [SERVER, WINDOW_MANAGER];

/// An Xauthority file with a new secret for any display. Without one, every local user gets in.
fn authority() -> io::Result<Vec<u8>> {
    let mut secret = [0; 16];
    File::open("/dev/urandom")?.read_exact(&mut secret)?;
    let any_family = [0xff, 0xff];
    let fields: [&[u8]; 4] = [b"", b"", b"MIT-MAGIC-COOKIE-1", &secret];
    let counted = fields.map(|field| [&[0, field.len() as u8], field].concat());
    Ok([&any_family[..], &counted.concat()].concat())
}

/// Returns once windows are managed, with the session's environment pointing at the display.
pub(super) fn start(session: &mut Session, screen: Screen) -> Result<()> {
    let Screen { width, height, scale, .. } = screen;
    if scale != 1 {
        // X11 has no scale. Each toolkit has its own.
        session.set("GDK_SCALE", scale.to_string());
        session.set("QT_SCALE_FACTOR", scale.to_string());
    }
    let secret = session.path("run/Xauthority");
    authority().and_then(|content| fs::write(&secret, content)).map_err(failure)?;
    session.set("XAUTHORITY", &secret);

    let announcement = session.path("display");
    let mut command = session.quiet_command(SERVER.path()?);
    command
        .args(["-displayfd", "1", "-noreset", "-nolisten", "tcp", "-dpi", "96"])
        .args(["-screen", "0", &format!("{width}x{height}x24")])
        .arg("-auth")
        .arg(secret)
        .stdout(File::create(&announcement).map_err(failure)?);
    let server = session.spawn(&mut command)?;
    let number: u32 = session.wait_for(SERVER.name, &server, || {
        fs::read_to_string(&announcement).ok()?.strip_suffix('\n')?.parse().ok()
    })?;
    session.reap_display(number)?;
    // A server that picks its own display writes no lock, and KWin takes the socket of a display
    // that has none.
    let _ = File::create_new(format!("/tmp/.X{number}-lock"))
        .and_then(|mut lock| writeln!(lock, "{:10}", server.pid()));
    session.set("DISPLAY", format!(":{number}"));
    session.set("XDG_SESSION_TYPE", "x11");

    let mut command = session.quiet_command(WINDOW_MANAGER.path()?);
    command.args(["--sm-disable", "--startup", r#"sh -c ': > "$XDG_RUNTIME_DIR/managed"'"#]);
    let manager = session.spawn(&mut command)?;
    let managed = session.path("run/managed");
    session.wait_for(WINDOW_MANAGER.name, &manager, || managed.exists().then_some(()))
}
