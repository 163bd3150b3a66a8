//! Results, and each thread's last error.

use std::cell::RefCell;
use std::ffi::{CString, c_char};
use std::panic::{self, AssertUnwindSafe};
use std::ptr;

use agent_desktop::{Delivery, Error, ErrorCode, Result};
use agent_desktop_cli::Envelope;
use serde_json::Value;

/// Success, or the `error.code` of an envelope.
#[repr(i32)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AdResult {
    /// Success.
    Ok = 0,
    /// An OS or file permission is missing.
    ErrPermDenied = -1,
    /// There is no such element.
    ErrElementNotFound = -2,
    /// There is no such app.
    ErrAppNotFound = -3,
    /// The app refused, or what was read back disagrees.
    ErrActionFailed = -4,
    /// The element has no such action.
    ErrActionNotSupported = -5,
    /// The ref's element is gone or has changed.
    ErrStaleRef = -6,
    /// There is no such window.
    ErrWindowNotFound = -7,
    /// This desktop cannot do it.
    ErrPlatformNotSupported = -8,
    /// The deadline passed.
    ErrTimeout = -9,
    /// An argument is bad.
    ErrInvalidArgs = -10,
    /// The notification is gone or has changed.
    ErrNotificationNotFound = -11,
    /// An unexpected fault, such as a panic.
    ErrInternal = -12,
    /// The ref's snapshot is unknown.
    ErrSnapshotNotFound = -13,
    /// The policy forbids it.
    ErrPolicyDenied = -14,
    /// Several things match.
    ErrAmbiguousTarget = -15,
    /// The app does not answer.
    ErrAppUnresponsive = -16,
}

impl From<ErrorCode> for AdResult {
    fn from(code: ErrorCode) -> Self {
        match code {
            ErrorCode::PermDenied => Self::ErrPermDenied,
            ErrorCode::ElementNotFound => Self::ErrElementNotFound,
            ErrorCode::AppNotFound => Self::ErrAppNotFound,
            ErrorCode::ActionFailed => Self::ErrActionFailed,
            ErrorCode::ActionNotSupported => Self::ErrActionNotSupported,
            ErrorCode::StaleRef => Self::ErrStaleRef,
            ErrorCode::WindowNotFound => Self::ErrWindowNotFound,
            ErrorCode::PlatformNotSupported => Self::ErrPlatformNotSupported,
            ErrorCode::Timeout => Self::ErrTimeout,
            ErrorCode::InvalidArgs => Self::ErrInvalidArgs,
            ErrorCode::NotificationNotFound => Self::ErrNotificationNotFound,
            ErrorCode::SnapshotNotFound => Self::ErrSnapshotNotFound,
            ErrorCode::PolicyDenied => Self::ErrPolicyDenied,
            ErrorCode::AmbiguousTarget => Self::ErrAmbiguousTarget,
            ErrorCode::AppUnresponsive => Self::ErrAppUnresponsive,
            _ => Self::ErrInternal,
        }
    }
}

struct Failure {
    code: AdResult,
    message: CString,
    suggestion: Option<CString>,
    details: Option<CString>,
    delivery: CString,
}

thread_local! {
    static LAST: RefCell<Option<Failure>> = const { RefCell::new(None) };
}

pub(crate) fn invalid(message: String, suggestion: &str) -> Error {
    Error::new(ErrorCode::InvalidArgs, message).with_suggestion(suggestion)
}

/// A message may quote a NUL, at which C would stop reading. JSON has none.
pub(crate) fn c_string(text: impl AsRef<str>) -> CString {
    CString::new(text.as_ref().replace('\0', "\\0")).unwrap_or_default()
}

/// Does `work`, and makes its error or panic this thread's last error.
pub(crate) fn guarded(work: impl FnOnce() -> Result<()>) -> AdResult {
    let result = panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
        Err(Error::new(ErrorCode::Internal, format!("the library panicked: {cause}"))
            .with_suggestion("Look at the app before you try again.")
            .with_delivery(Delivery::Unknown))
    });
    let Err(error) = result else { return AdResult::Ok };
    // The envelope's details, which also hold the candidates.
    let envelope = Envelope::failure("", error.clone()).to_string();
    let envelope: Value = serde_json::from_str(&envelope).unwrap_or_default();
    let failure = Failure {
        code: error.code().into(),
        message: c_string(error.message()),
        suggestion: error.suggestion().map(c_string),
        details: envelope["error"].get("details").map(|details| c_string(details.to_string())),
        delivery: c_string(error.delivery().to_string()),
    };
    // A thread that is ending has no storage left, and gets only the code.
    let _ = LAST.try_with(|last| last.replace(Some(failure)));
    error.code().into()
}

fn last<T>(read: impl FnOnce(&Failure) -> Option<T>) -> Option<T> {
    LAST.try_with(|last| last.borrow().as_ref().and_then(read)).ok().flatten()
}

fn last_text(field: fn(&Failure) -> Option<&CString>) -> *const c_char {
    last(|failure| field(failure).map(|text| text.as_ptr())).unwrap_or(ptr::null())
}

/// The code of this thread's last failure, or `AD_RESULT_OK` if it has had none. A success does not
/// clear it.
#[unsafe(no_mangle)]
pub extern "C" fn ad_last_error_code() -> AdResult {
    last(|failure| Some(failure.code)).unwrap_or(AdResult::Ok)
}

/// Its message, or null. This and the strings below are borrowed until the thread's next failure.
#[unsafe(no_mangle)]
pub extern "C" fn ad_last_error_message() -> *const c_char {
    last_text(|failure| Some(&failure.message))
}

/// What to do about it, or null.
#[unsafe(no_mangle)]
pub extern "C" fn ad_last_error_suggestion() -> *const c_char {
    last_text(|failure| failure.suggestion.as_ref())
}

/// Its details as a JSON object, or null.
#[unsafe(no_mangle)]
pub extern "C" fn ad_last_error_details() -> *const c_char {
    last_text(|failure| failure.details.as_ref())
}

/// Its `disposition.delivery`, or null. Repeat a call only after "not_delivered".
#[unsafe(no_mangle)]
pub extern "C" fn ad_last_error_delivery_semantics() -> *const c_char {
    last_text(|failure| Some(&failure.delivery))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_panic_is_an_internal_error_that_may_have_acted() {
        assert_eq!(guarded(|| panic!("a\0b")), AdResult::ErrInternal);
        let texts = last(|it| Some((it.message.clone(), it.delivery.clone())));
        assert_eq!(texts, Some((cr"the library panicked: a\0b".into(), c"unknown".into())));
    }
}
