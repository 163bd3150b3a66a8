//! The one error type, and the delivery state that errors share with outcomes.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// The result of every call in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// What kind of failure an [`Error`] is. The text forms (`STALE_REF`) are stable.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
#[non_exhaustive]
pub enum ErrorCode {
    /// An OS or file permission is missing.
    PermDenied,
    /// No element matches, or the menu is not open.
    ElementNotFound,
    /// No running app has that name or pid.
    AppNotFound,
    /// The app rejected the action, or the read-back disagrees with it.
    ActionFailed,
    /// The target lacks the operation.
    ActionNotSupported,
    /// The element is gone, or is no longer what the snapshot showed.
    StaleRef,
    /// No such window.
    WindowNotFound,
    /// This desktop lacks the capability, or has no accessibility service.
    PlatformNotSupported,
    /// The deadline passed.
    Timeout,
    /// The input is malformed or past a limit.
    InvalidArgs,
    /// No notification fits the index and fingerprint.
    NotificationNotFound,
    /// An unexpected fault.
    Internal,
    /// The snapshot is unknown or no longer kept.
    SnapshotNotFound,
    /// The handle's [`Policy`](crate::Policy) or allow-list forbids it.
    PolicyDenied,
    /// Several elements, apps or windows match.
    AmbiguousTarget,
    /// The app does not answer.
    AppUnresponsive,
}

/// How far an action got. No state will be added, so a `match` needs no wildcard.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Delivery {
    /// Nothing was sent.
    NotDelivered,
    /// It may have arrived, or may still.
    DeliveryUncertain,
    /// It was sent, and its effect was not read back.
    DeliveredUnverified,
    /// It was sent, and its effect was read back.
    DeliveredVerified,
    /// There is no evidence either way.
    Unknown,
}

impl Delivery {
    /// Whether the call can be repeated with no risk of acting twice.
    pub fn is_retry_safe(self) -> bool {
        self == Self::NotDelivered
    }
}

/// Why a call failed, how far it got, and what to do next.
///
/// ```
/// use agent_desktop::{ErrorCode, RefId};
///
/// let error = "@e8".parse::<RefId>().unwrap_err();
/// assert_eq!(error.code(), ErrorCode::InvalidArgs);
/// assert!(error.delivery().is_retry_safe());
/// assert!(error.suggestion().is_some());
/// ```
#[derive(Clone, thiserror::Error, Serialize, Deserialize)]
#[error("{0}")]
pub struct Error(Box<Report>);

#[derive(Clone, Serialize, Deserialize)]
struct Report {
    code: ErrorCode,
    message: String,
    delivery: Delivery,
    suggestion: Option<String>,
    candidates: Vec<String>,
    details: Map<String, Value>,
}

impl Error {
    /// The most candidates that an error lists.
    pub(crate) const MAX_CANDIDATES: usize = 10;

    /// An error for a call that sent nothing.
    pub fn new(code: ErrorCode, message: impl Into<String>) -> Self {
        Self(Box::new(Report {
            code,
            message: message.into(),
            delivery: Delivery::NotDelivered,
            suggestion: None,
            candidates: Vec::new(),
            details: Map::new(),
        }))
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorCode::InvalidArgs, message)
    }

    pub(crate) fn stale(reason: impl Into<String>) -> Self {
        Self::new(ErrorCode::StaleRef, reason)
            .with_suggestion("Take a new snapshot and use a ref from it.")
    }

    pub(crate) fn unresponsive(app: &str) -> Self {
        Self::new(ErrorCode::AppUnresponsive, format!("{app} does not answer"))
            .with_suggestion("The app is stopped or busy. Wait for it, then look at its state.")
    }

    /// Sets how far the call got.
    #[must_use]
    pub fn with_delivery(mut self, delivery: Delivery) -> Self {
        self.0.delivery = delivery;
        self
    }

    /// Sets the next step.
    #[must_use]
    pub fn with_suggestion(mut self, suggestion: impl Into<String>) -> Self {
        self.0.suggestion = Some(suggestion.into());
        self
    }

    /// Adds one fact for programs to [`details`](Self::details).
    #[must_use]
    pub fn with_detail(mut self, key: &str, value: impl Serialize) -> Self {
        let value = serde_json::to_value(value).unwrap_or_default();
        self.0.details.insert(key.to_owned(), value);
        self
    }

    /// Sets the [`candidates`](Self::candidates): the first ten of `all`.
    #[must_use]
    pub fn with_candidates(mut self, all: impl IntoIterator<Item = String>) -> Self {
        self.0.candidates = all.into_iter().take(Self::MAX_CANDIDATES).collect();
        self
    }

    /// The kind of failure.
    pub fn code(&self) -> ErrorCode {
        self.0.code
    }

    /// The cause, without the candidates and the suggestion that `Display` adds.
    pub fn message(&self) -> &str {
        &self.0.message
    }

    /// How far the call got.
    pub fn delivery(&self) -> Delivery {
        self.0.delivery
    }

    /// What to do next.
    pub fn suggestion(&self) -> Option<&str> {
        self.0.suggestion.as_deref()
    }

    /// Up to ten of the matches when there were several, or the near misses when there was none.
    pub fn candidates(&self) -> &[String] {
        &self.0.candidates
    }

    /// Facts for programs, such as `kind` and `checks`.
    pub fn details(&self) -> &Map<String, Value> {
        &self.0.details
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.code, self.message)?;
        for candidate in &self.candidates {
            write!(f, "\n  - {candidate}")?;
        }
        match &self.suggestion {
            Some(suggestion) => write!(f, "\n{suggestion}"),
            None => Ok(()),
        }
    }
}

/// `unwrap` and `?` in a test print this form, so it is as readable as `Display`.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{self}\n({})", self.0.delivery)
    }
}
