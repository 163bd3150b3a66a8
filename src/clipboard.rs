//! The clipboard.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use crate::call::Deadline;
use crate::tree::text;
use crate::{Call, Desktop, Error, ErrorCode, Image, Mechanism, Outcome, Policy, Result};

/// A kind of clipboard content.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum ClipboardFormat {
    /// Plain text.
    Text,
    /// A picture.
    Image,
    /// A list of files.
    Files,
}

/// What is on the clipboard.
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClipboardContent {
    /// Plain text.
    Text(String),
    /// A picture, as the bytes of a PNG file.
    Image(Vec<u8>),
    /// Files, by absolute path.
    Files(Vec<PathBuf>),
}

impl ClipboardContent {
    /// The most bytes of text or picture that are read or written.
    pub const MAX_BYTES: usize = 256 << 20;

    pub(crate) fn format(&self) -> ClipboardFormat {
        match self {
            Self::Text(_) => ClipboardFormat::Text,
            Self::Image(_) => ClipboardFormat::Image,
            Self::Files(_) => ClipboardFormat::Files,
        }
    }

    fn len(&self) -> usize {
        match self {
            Self::Text(text) => text.len(),
            Self::Image(png) => png.len(),
            Self::Files(paths) => paths.len(),
        }
    }

    /// Refuses what no app could paste, and makes paths absolute.
    fn checked(self) -> Result<Self> {
        let existing = |path: PathBuf| {
            let found = path.symlink_metadata().and_then(|_| std::path::absolute(&path));
            found.map_err(|cause| Error::invalid(format!("{path:?} cannot be copied: {cause}")))
        };
        match self {
            _ if self.len() > Self::MAX_BYTES => Err(Self::too_large()),
            Self::Image(png) => Image::check_png(&png).map(|()| Self::Image(png)),
            Self::Files(paths) if paths.is_empty() => Err(Error::invalid("the list has no file")),
            Self::Files(paths) => {
                paths.into_iter().map(existing).collect::<Result<_>>().map(Self::Files)
            }
            text => Ok(text),
        }
    }

    pub(crate) fn too_large() -> Error {
        Error::invalid(format!("the content is past the limit of {} MB", Self::MAX_BYTES >> 20))
    }
}

/// Leaves out the content, which may be a password.
impl fmt::Debug for ClipboardContent {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?}(length {})", self.format(), self.len())
    }
}

impl From<String> for ClipboardContent {
    fn from(text: String) -> Self {
        Self::Text(text)
    }
}

impl From<&str> for ClipboardContent {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

impl FromStr for ClipboardFormat {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match text::keyword(word).as_str() {
            "text" => Ok(Self::Text),
            "image" => Ok(Self::Image),
            "files" | "fileurls" => Ok(Self::Files),
            _ => Err(Error::invalid(format!("{:?} is not a format", text::shorten(word, 40)))
                .with_suggestion("Use text, image or file-urls.")),
        }
    }
}

/// Every app shares the clipboard, so a handle with an allow-list cannot use it.
impl Desktop {
    /// What the clipboard holds in this format, if anything. With `None` for the format, the first
    /// that it has of files, a picture and text.
    ///
    /// ```no_run
    /// # async fn run(desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
    /// use agent_desktop::ClipboardFormat;
    ///
    /// desktop.set_clipboard("Grüße").await?;
    /// assert_eq!(desktop.clipboard(ClipboardFormat::Text).await?, Some("Grüße".into()));
    /// # Ok(()) }
    /// ```
    ///
    /// # Errors
    /// `APP_UNRESPONSIVE` if the app that holds it does not answer, or `POLICY_DENIED`.
    pub fn clipboard(
        &self,
        format: impl Into<Option<ClipboardFormat>>,
    ) -> Call<'static, Option<ClipboardContent>> {
        let format = format.into();
        Call::new(self, move |desktop, deadline| async move {
            desktop.require_all_apps("the clipboard")?;
            desktop.read_clipboard(format, deadline).await
        })
    }

    /// Puts text, a PNG picture or a list of files on the clipboard, and reads it back. On X11 it
    /// lasts only as long as this [`Desktop`]: see [`clipboard_released`](Self::clipboard_released).
    ///
    /// # Errors
    /// `INVALID_ARGS` for bytes that are no PNG or a file that is not there, or `POLICY_DENIED`.
    pub fn set_clipboard(&self, content: impl Into<ClipboardContent>) -> Call<'static, Outcome> {
        self.write_clipboard(Some(content.into()))
    }

    /// Empties the clipboard, and reads that back.
    pub fn clear_clipboard(&self) -> Call<'static, Outcome> {
        self.write_clipboard(None)
    }

    /// Ends once this process can exit without losing what it put on the clipboard: at once on
    /// Windows and macOS, and on X11 when another app takes the clipboard. It has no deadline
    /// unless it is given one.
    pub fn clipboard_released(&self) -> Call<'static, ()> {
        let job = |desktop: Desktop, deadline: Deadline| async move {
            deadline.bound(desktop.platform().clipboard.released()).await.ok_or_else(|| {
                Error::new(ErrorCode::Timeout, "this process still holds the clipboard")
                    .with_detail("kind", "deadline")
            })
        };
        Call::new(self, job).timeout(Duration::MAX)
    }

    async fn read_clipboard(
        &self,
        wanted: Option<ClipboardFormat>,
        deadline: Deadline,
    ) -> Result<Option<ClipboardContent>> {
        let all = [ClipboardFormat::Files, ClipboardFormat::Image, ClipboardFormat::Text];
        for format in all.into_iter().filter(|format| wanted.is_none_or(|it| it == *format)) {
            let read = self.platform().clipboard.get(format);
            if let Some(content) = deadline.ask("the app that holds the clipboard", read).await? {
                return Ok(Some(content));
            }
        }
        Ok(None)
    }

    fn write_clipboard(&self, content: Option<ClipboardContent>) -> Call<'static, Outcome> {
        let job = |desktop: Desktop, deadline: Deadline| async move {
            desktop.require(Policy::Headless, "writing the clipboard")?;
            desktop.require_all_apps("the clipboard")?;
            let content = content.map(ClipboardContent::checked).transpose()?;
            desktop.platform().clipboard.set(content.clone()).await?;
            // An OS may convert a picture and a clipboard manager may step in, so a difference is
            // no failure.
            let format = content.as_ref().map(ClipboardContent::format);
            let now = desktop.read_clipboard(format, deadline).await.ok();
            Ok(Outcome::sent(Mechanism::SemanticApi, now == Some(content)))
        };
        Call::new(self, job).mutating()
    }
}
