//! Reading a window or subtree, and waiting for an app that is still starting.

use std::sync::Arc;

use super::{Anchor, Record};
use crate::action::Rigour;
use crate::call::Deadline;
use crate::platform::ReadRequest;
use crate::tree::Filter;
use crate::{Desktop, Error, ErrorCode, Query, Result, Surface, Tree, Window, WindowSelector};

/// Where a snapshot starts.
#[derive(Clone, Debug)]
pub(crate) struct Origin {
    pub(crate) window: Window,
    /// The element that was drilled into, if it is not of the whole window.
    pub(crate) anchor: Option<Arc<Anchor>>,
}

/// What a snapshot reads and shows.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Options {
    pub(crate) filter: Filter,
    pub(crate) bounds: bool,
    pub(crate) ids: bool,
    pub(crate) all_rows: bool,
    pub(crate) max_chars: Option<usize>,
}

impl Options {
    /// Adds what a search for `query` needs.
    pub(crate) fn for_query(self, query: &Query) -> Self {
        let ids = self.ids || query.needs_ids();
        Self { ids, all_rows: self.all_rows || query.may_match_rows(), ..self }
    }
}

/// One try at reading.
enum Attempt {
    Done(Record),
    /// The app is still building its tree, and this is what there is so far.
    Filling(Record),
}

impl Desktop {
    /// All that `request` asks for, or `None` if its root is gone.
    pub(crate) async fn read_whole(&self, request: ReadRequest<'_>) -> Result<Option<Tree>> {
        match self.platform().tree_of(request.window).read(request).await? {
            Some(reading) if reading.timed_out => {
                Err(Error::unresponsive(&request.window.app.name))
            }
            Some(reading) => reading.into_tree().map(Some),
            None => Ok(None),
        }
    }

    /// Reads `origin` once. The record is not kept in the store.
    pub(crate) async fn read_origin(
        &self,
        origin: Origin,
        options: Options,
        deadline: Deadline,
    ) -> Result<Record> {
        let (Attempt::Done(record) | Attempt::Filling(record)) =
            self.attempt(origin, options, deadline).await?;
        Ok(record)
    }

    /// Finds a surface and reads it, waiting while its app starts or fills its tree. The record is
    /// not kept in the store.
    pub(crate) async fn read_surface(
        &self,
        selector: &WindowSelector,
        surface: Surface,
        options: Options,
        deadline: Deadline,
    ) -> Result<Record> {
        let mut earlier: Option<Result<Record>> = None;
        loop {
            let attempt = async {
                let origin = self.origin_of(selector, surface, deadline).await?;
                self.attempt(origin, options, deadline).await
            };
            let so_far = match attempt.await {
                Ok(Attempt::Done(record)) => return Ok(record),
                Ok(Attempt::Filling(record)) => Ok(record),
                Err(error) if self.is_starting(selector, surface, &error).await => Err(error),
                // A try that the deadline cut short says less than the one before it.
                Err(error) if error.code() == ErrorCode::AppUnresponsive && earlier.is_some() => {
                    break;
                }
                Err(error) => return Err(error),
            };
            earlier = Some(so_far);
            if !deadline.pause().await {
                break;
            }
        }
        let waited = deadline.timeout().as_millis();
        let missing = match earlier {
            Some(Ok(record)) if record.full.nodes().len() > 1 => {
                return Ok(Record { complete: false, ..record });
            }
            Some(Err(error)) if error.code() == ErrorCode::WindowNotFound => {
                let message = format!("{} after waiting {waited} ms", error.message());
                return Err(Error::new(error.code(), message).with_suggestion(STARTING_OR_SILENT));
            }
            Some(Err(error)) if error.code() == ErrorCode::AppNotFound => ErrorCode::AppNotFound,
            _ => ErrorCode::ActionNotSupported,
        };
        let message =
            format!("{} runs, but exposed no accessibility tree in {waited} ms", selector.app);
        Err(Error::new(missing, message).with_suggestion(STARTING_OR_SILENT))
    }

    /// Whether `error` is what an app gives between starting and showing a tree.
    async fn is_starting(
        &self,
        selector: &WindowSelector,
        surface: Surface,
        error: &Error,
    ) -> bool {
        match error.code() {
            _ if surface.is_shell() => false,
            ErrorCode::AppNotFound => self.platform().apps.unlisted(&selector.app).await.is_some(),
            ErrorCode::WindowNotFound => {
                selector.id.is_none() && *selector != WindowSelector::FOCUSED
            }
            ErrorCode::ActionNotSupported => true,
            _ => false,
        }
    }

    async fn attempt(
        &self,
        origin: Origin,
        options: Options,
        deadline: Deadline,
    ) -> Result<Attempt> {
        let window = &origin.window;
        let root = match &origin.anchor {
            Some(anchor) => {
                self.recognise(window, anchor, Rigour::ToRead, false, deadline).await?;
                anchor.key()
            }
            None => window.root.as_ref().ok_or_else(|| {
                Error::new(
                    ErrorCode::ActionNotSupported,
                    format!("{window} exposes no accessibility tree"),
                )
                .with_suggestion(STARTING_OR_SILENT)
            })?,
        };
        let request = ReadRequest {
            max_depth: options.filter.depth_limit(),
            visible: options.filter.visible,
            bounds: options.bounds,
            ids: options.ids,
            all_rows: options.all_rows,
            ..ReadRequest::subtree(window, root, deadline)
        };
        let Some(reading) = self.platform().tree_of(window).read(request).await? else {
            return Err(match &origin.anchor {
                Some(anchor) => Error::stale(format!("{} is gone", anchor.element)),
                None => Error::new(ErrorCode::WindowNotFound, format!("{window} has closed"))
                    .with_suggestion("List the windows again (list-windows)."),
            });
        };
        let (complete, filling) = (!reading.timed_out, reading.filling);
        let record = Record::new(origin, options, reading.into_tree()?, complete)?;
        Ok(if filling && complete { Attempt::Filling(record) } else { Attempt::Done(record) })
    }
}

const STARTING_OR_SILENT: &str = "If it is still starting, allow more time. Otherwise start it with launch, which \
    turns its accessibility on: Chromium and Electron need --force-renderer-accessibility, and on Linux also \
    ACCESSIBILITY_ENABLED=1. There Firefox needs GNOME_ACCESSIBILITY=1, and Qt QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1.";
