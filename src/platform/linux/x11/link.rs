//! Connections to the X server.
//!
//! A round trip to the server blocks, because that is quicker than a thread hop. Whatever depends
//! on another client is awaited through a [`Listener`].

use std::io;
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};

use tokio::io::Interest;
use tokio::net::UnixStream;
use x11rb::connection::{Connection, RequestConnection};
use x11rb::cookie::Cookie;
use x11rb::errors::{ConnectionError, ParseError, ReplyError, ReplyOrIdError};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt as _, EventMask, GetPropertyReply,
    Screen, Window,
};
use x11rb::protocol::{ErrorKind, Event, res};
use x11rb::reexports::x11rb_protocol::parse_display::{ConnectAddress, parse_display};
use x11rb::reexports::x11rb_protocol::xauth::Family;
use x11rb::rust_connection::{DefaultStream, RustConnection};

use crate::platform::Environment;
use crate::platform::linux::display::closed;
use crate::{Error, ErrorCode, Result};

x11rb::atom_manager! {
    pub(super) Atoms: AtomsCookie {
        UTF8_STRING,
        WM_CHANGE_STATE,
        WM_DELETE_WINDOW,
        WM_PROTOCOLS,
        _GTK_FRAME_EXTENTS,
        _NET_ACTIVE_WINDOW,
        _NET_CLIENT_LIST_STACKING,
        _NET_CLOSE_WINDOW,
        _NET_CURRENT_DESKTOP,
        _NET_MOVERESIZE_WINDOW,
        _NET_WM_DESKTOP,
        _NET_WM_NAME,
        _NET_WM_PID,
        _NET_WM_PING,
        _NET_WM_STATE,
        _NET_WM_STATE_HIDDEN,
        _NET_WM_STATE_MAXIMIZED_HORZ,
        _NET_WM_STATE_MAXIMIZED_VERT,
        _NET_WM_STATE_MODAL,
        _NET_WM_WINDOW_TYPE,
        _NET_WM_WINDOW_TYPE_DIALOG,
        _NET_WM_WINDOW_TYPE_SPLASH,
        _NET_WM_WINDOW_TYPE_DND,
        _NET_WM_WINDOW_TYPE_TOOLTIP,
    }
}

/// An [`Error`] that `?` can make from those of x11rb, which must stay out of the public API.
#[derive(Debug)]
pub(super) struct Fault(Error);

pub(super) type XResult<T> = Result<T, Fault>;

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        fault.0
    }
}

impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Self(error)
    }
}

impl From<ConnectionError> for Fault {
    fn from(cause: ConnectionError) -> Self {
        let message = format!("the X server cannot be used: {cause}");
        Self(Error::new(ErrorCode::PlatformNotSupported, message))
    }
}

impl From<ParseError> for Fault {
    fn from(cause: ParseError) -> Self {
        ConnectionError::from(cause).into()
    }
}

impl From<ReplyError> for Fault {
    fn from(cause: ReplyError) -> Self {
        ReplyOrIdError::from(cause).into()
    }
}

impl From<ReplyOrIdError> for Fault {
    fn from(cause: ReplyOrIdError) -> Self {
        match cause {
            ReplyOrIdError::ConnectionError(cause) => cause.into(),
            ReplyOrIdError::X11Error(refusal)
                if matches!(refusal.error_kind, ErrorKind::Window | ErrorKind::Drawable) =>
            {
                Self(closed())
            }
            other => {
                Self(Error::new(ErrorCode::Internal, format!("the X server refused: {other}")))
            }
        }
    }
}

/// A property that has been asked for. One of a window that has gone reads as empty.
pub(super) struct Property<'l>(Cookie<'l, RustConnection, GetPropertyReply>);

impl Property<'_> {
    /// `None` if it is not set.
    pub(super) fn reply(self) -> Option<GetPropertyReply> {
        self.0.reply().ok().filter(|reply| reply.type_ != x11rb::NONE)
    }

    pub(super) fn list(self) -> Option<Vec<u32>> {
        Some(self.reply()?.value32()?.collect())
    }

    pub(super) fn numbers(self) -> Vec<u32> {
        self.list().unwrap_or_default()
    }

    pub(super) fn number(self) -> Option<u32> {
        self.reply()?.value32()?.next()
    }
}

/// One connection.
pub(super) struct Link {
    pub(super) conn: RustConnection,
    pub(super) root: Window,
    pub(super) atoms: Atoms,
    screen: usize,
}

impl Link {
    pub(super) fn open(environment: &Environment) -> XResult<Self> {
        let (conn, screen) = connect(environment).map_err(|cause| {
            Error::new(ErrorCode::PlatformNotSupported, format!("there is no X display: {cause}"))
                .with_suggestion("Set DISPLAY and XAUTHORITY to those of a running X11 session.")
        })?;
        conn.prefetch_extension_information(res::X11_EXTENSION_NAME)?;
        let atoms = Atoms::new(&conn)?.reply()?;
        Ok(Self { root: conn.setup().roots[screen].root, conn, atoms, screen })
    }

    pub(super) fn screen(&self) -> &Screen {
        &self.conn.setup().roots[self.screen]
    }

    /// Throws away the events that every client gets. `false` if the server has gone.
    pub(super) fn drain(&self) -> bool {
        loop {
            match self.conn.poll_for_raw_event() {
                Ok(Some(_)) => {}
                Ok(None) => return true,
                Err(_) => return false,
            }
        }
    }

    /// Returns once the server has carried out every request so far.
    pub(super) fn sync(&self) -> XResult<()> {
        Ok(self.conn.get_input_focus()?.reply().map(drop)?)
    }

    pub(super) fn property(&self, window: Window, name: impl Into<Atom>) -> XResult<Property<'_>> {
        const MAX_WORDS: u32 = 1 << 16;
        Ok(Property(self.conn.get_property(false, window, name, AtomEnum::ANY, 0, MAX_WORDS)?))
    }

    /// Asks for these events of `window` on this connection.
    pub(super) fn select(&self, window: Window, events: EventMask) -> XResult<()> {
        let wanted = ChangeWindowAttributesAux::new().event_mask(events);
        self.conn.change_window_attributes(window, &wanted)?.ignore_error();
        Ok(())
    }
}

/// A connection of its own, whose events can be awaited. What it made or selected ends with it.
pub(super) struct Listener {
    link: Link,
    /// The same socket, never read: it only tells the runtime when there is something to read.
    bell: UnixStream,
}

impl Listener {
    pub(super) fn open(environment: &Environment) -> XResult<Self> {
        let link = Link::open(environment)?;
        let socket = link.conn.stream().as_fd().try_clone_to_owned();
        let bell = socket.and_then(|socket| UnixStream::from_std(socket.into()));
        Ok(Self { link, bell: bell.map_err(ConnectionError::from)? })
    }

    pub(super) async fn next(&self) -> XResult<Event> {
        loop {
            self.conn.flush()?;
            if let Some(event) = self.conn.poll_for_event()? {
                return Ok(event);
            }
            self.bell.readable().await.map_err(ConnectionError::from)?;
            let reset = || Err::<(), _>(io::ErrorKind::WouldBlock.into());
            let _ = self.bell.try_io(Interest::READABLE, reset);
        }
    }

    /// What `pick` makes of the first event that it takes.
    pub(super) async fn until<T>(&self, pick: impl Fn(Event) -> Option<T>) -> XResult<T> {
        loop {
            if let Some(picked) = pick(self.next().await?) {
                return Ok(picked);
            }
        }
    }
}

impl std::ops::Deref for Listener {
    type Target = Link;

    fn deref(&self) -> &Link {
        &self.link
    }
}

/// x11rb's own `connect` takes the cookie from the process's environment.
fn connect(environment: &Environment) -> Result<(RustConnection, usize), String> {
    let name = environment.get("DISPLAY").ok_or("DISPLAY is not set")?;
    let failed = |cause: &dyn std::fmt::Display| format!("{name}: {cause}");
    let display = parse_display(Some(name)).map_err(|cause| failed(&cause))?;
    let is_local = display.host.is_empty();
    let address = display
        .connect_instruction()
        .find(|address| !is_local || matches!(address, ConnectAddress::Socket(_)))
        .ok_or_else(|| failed(&"it names no server"))?;
    let (stream, (family, host)) = DefaultStream::connect(&address).map_err(|e| failed(&e))?;

    let in_home = || Some(Path::new(environment.get("HOME")?).join(".Xauthority"));
    let file = environment.get("XAUTHORITY").map(PathBuf::from).or_else(in_home);
    let entries = file.and_then(|file| std::fs::read(file).ok()).unwrap_or_default();
    let (scheme, secret) = match cookie(&entries, family, &host, display.display) {
        Some(secret) => (MAGIC_COOKIE.to_vec(), secret.to_vec()),
        None => Default::default(),
    };
    let screen = display.screen.into();
    let conn = RustConnection::connect_to_stream_with_auth_info(stream, screen, scheme, secret);
    Ok((conn.map_err(|cause| failed(&cause))?, screen))
}

const MAGIC_COOKIE: &[u8] = b"MIT-MAGIC-COOKIE-1";

/// The secret for one display in the content of an Xauthority file.
fn cookie<'f>(mut file: &'f [u8], family: Family, host: &[u8], display: u16) -> Option<&'f [u8]> {
    fn number(file: &mut &[u8]) -> Option<u16> {
        Some(u16::from_be_bytes(file.split_off(..2)?.try_into().ok()?))
    }
    loop {
        let its_family = Family::from(number(&mut file)?);
        let mut field = || number(&mut file).and_then(|length| file.split_off(..length.into()));
        let (its_host, its_display, scheme, secret) = (field()?, field()?, field()?, field()?);
        if (its_family == Family::WILD || (its_family, its_host) == (family, host))
            && (its_display.is_empty() || its_display == display.to_string().as_bytes())
            && scheme == MAGIC_COOKIE
        {
            return Some(secret);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(family: u16, host: &str, display: &str, secret: &str) -> Vec<u8> {
        let fields = [host.as_bytes(), display.as_bytes(), MAGIC_COOKIE, secret.as_bytes()];
        let sized = fields.map(|field| [&(field.len() as u16).to_be_bytes(), field].concat());
        [family.to_be_bytes().to_vec(), sized.concat()].concat()
    }

    #[test]
    fn the_cookie_is_that_of_the_host_and_display() {
        let file = [
            entry(256, "a", "1", "one"),
            entry(256, "a", "2", "two"),
            entry(65535, "", "3", "any"),
        ]
        .concat();
        let find = |file, host, display| cookie(file, Family::LOCAL, host, display);
        assert_eq!(find(&file, b"a", 2), Some(&b"two"[..]));
        assert_eq!(find(&file, b"b", 2), None);
        assert_eq!(find(&file, b"b", 3), Some(&b"any"[..]));
        assert_eq!(find(&file[..file.len() - 1], b"b", 3), None);
    }
}
