//! The C library, `libagent_desktop_ffi`. Its header, `include/agent_desktop.h`, is generated from
//! this source, comments included.

#![allow(unsafe_code, reason = "this crate is the border with C")]

mod failure;

use std::ffi::{CStr, c_char};
use std::ptr;

use agent_desktop::{Error, Result};
use agent_desktop_cli::{Envelope, Executor, Globals};
use serde_json::{Map, Value, json};

pub use failure::{
    AdResult, ad_last_error_code, ad_last_error_delivery_semantics, ad_last_error_details,
    ad_last_error_message, ad_last_error_suggestion,
};
use failure::{c_string, guarded, invalid};

/// It rises when a function is removed or its signature changes.
pub const AD_ABI_VERSION_MAJOR: u32 = 1;

/// Moves neither the pointer nor the focus.
pub const AD_POLICY_HEADLESS: i32 = 0;
/// Allows the real pointer and keyboard, and changes of focus.
pub const AD_POLICY_HEADED: i32 = 2;

const MAX_TEXT_BYTES: usize = 16_000_000;

/// Runs commands on this process's desktop. Any number of threads may use one at once.
pub struct AdAdapter(Executor);

/// The library's major version.
#[unsafe(no_mangle)]
pub extern "C" fn ad_abi_version() -> u32 {
    AD_ABI_VERSION_MAJOR
}

/// Checks that the library fits the header. Pass `AD_ABI_VERSION_MAJOR`.
#[unsafe(no_mangle)]
pub extern "C" fn ad_init(major: u32) -> AdResult {
    guarded(|| match major {
        AD_ABI_VERSION_MAJOR => Ok(()),
        _ => Err(invalid(
            format!("the caller expects version {major}, and this is {AD_ABI_VERSION_MAJOR}"),
            "Build with the header that came with the library.",
        )),
    })
}

/// A new adapter, or null on a failure. It contacts nothing until a command needs it.
#[unsafe(no_mangle)]
pub extern "C" fn ad_adapter_create() -> *mut AdAdapter {
    let mut adapter = ptr::null_mut();
    guarded(|| {
        let executor = Executor::new(Globals::default().or_environment());
        adapter = Box::into_raw(Box::new(AdAdapter(executor)));
        Ok(())
    });
    adapter
}

/// Ends an adapter, and lets go of the keys, overlay and X11 clipboard that it holds.
///
/// # Safety
/// `adapter` is null or from `ad_adapter_create`, and no call uses it now or later.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ad_adapter_destroy(adapter: *mut AdAdapter) {
    guarded(|| {
        if !adapter.is_null() {
            // SAFETY: it came from `Box::into_raw`, and the caller gives it up.
            drop(unsafe { Box::from_raw(adapter) });
        }
        Ok(())
    });
}

/// Runs any command. `json` is one batch entry, `{"command": ..., "args": {...}}`, which may also
/// have "session" and "globals", such as `{"headed": true}`.
///
/// `*out` gets the envelope, also of a command that failed, or null after a bad argument. Free it
/// with `ad_free_string`.
///
/// # Safety
/// Each pointer is null or valid, and strings end in NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ad_execute(
    adapter: *const AdAdapter,
    json: *const c_char,
    out: *mut *mut c_char,
) -> AdResult {
    let entry = || {
        // SAFETY: the caller's promise.
        let json = unsafe { required("json", json) }?;
        serde_json::from_str(json).map_err(|cause| {
            invalid(format!("json is not JSON: {cause}"), r#"Write {"command": "version"}."#)
        })
    };
    // SAFETY: the caller's promise.
    unsafe { answer(adapter, out, entry) }
}

/// Runs `snapshot`. A null `app` is the focused window, a null `surface` is "window", and a
/// `max_depth` of 0 is no limit. `out` is as in `ad_execute`.
///
/// # Safety
/// Each pointer is null or valid, and strings end in NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ad_snapshot(
    adapter: *const AdAdapter,
    app: *const c_char,
    surface: *const c_char,
    max_depth: u32,
    interactive_only: bool,
    compact: bool,
    out: *mut *mut c_char,
) -> AdResult {
    let entry = || {
        // SAFETY: the caller's promise.
        let (app, surface) = unsafe { (optional("app", app)?, optional("surface", surface)?) };
        let args = json!({
            "app": app,
            "surface": surface,
            "max_depth": (max_depth > 0).then_some(max_depth),
            "interactive_only": interactive_only,
            "compact": compact,
        });
        Ok(json!({ "command": "snapshot", "args": args }))
    };
    // SAFETY: the caller's promise.
    unsafe { answer(adapter, out, entry) }
}

/// Runs a command such as "click" on a ref. `value` is the text of "type" or "set-value", the label
/// of "select" or the direction of "scroll", and otherwise null. `policy` is an `AD_POLICY_`
/// constant. `out` is as in `ad_execute`.
///
/// # Safety
/// Each pointer is null or valid, and strings end in NUL.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ad_execute_by_ref(
    adapter: *const AdAdapter,
    ref_id: *const c_char,
    action: *const c_char,
    value: *const c_char,
    policy: i32,
    out: *mut *mut c_char,
) -> AdResult {
    let entry = || {
        // SAFETY: the caller's promise.
        let (ref_id, action, value) = unsafe {
            (required("ref_id", ref_id)?, required("action", action)?, optional("value", value)?)
        };
        if ![AD_POLICY_HEADLESS, AD_POLICY_HEADED].contains(&policy) {
            let advice = "Pass AD_POLICY_HEADLESS or AD_POLICY_HEADED.";
            return Err(invalid(format!("{policy} is not a policy"), advice));
        }
        let key = match action.trim().to_lowercase().as_str() {
            "type" => "text",
            "scroll" => "direction",
            _ => "value",
        };
        Ok(json!({
            "command": action,
            "args": { "ref_id": ref_id, key: value },
            "globals": { "headed": policy == AD_POLICY_HEADED },
        }))
    };
    // SAFETY: the caller's promise.
    unsafe { answer(adapter, out, entry) }
}

/// Frees an envelope.
///
/// # Safety
/// `text` is null, or an unchanged envelope from this library that is not used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ad_free_string(text: *mut c_char) {
    if !text.is_null() {
        // SAFETY: it came from `CString::into_raw`, and the caller gives it up.
        drop(unsafe { std::ffi::CString::from_raw(text) });
    }
}

/// Runs the entry that `read` gives, and hands its envelope to the caller.
///
/// # Safety
/// Each pointer is null or valid.
unsafe fn answer(
    adapter: *const AdAdapter,
    out: *mut *mut c_char,
    read: impl FnOnce() -> Result<Value>,
) -> AdResult {
    guarded(|| {
        if out.is_null() {
            return Err(null("out"));
        }
        // SAFETY: `out` can be written. What it points to may be uninitialised, so it is not read.
        let give = |text| unsafe { out.write(text) };
        give(ptr::null_mut());
        // SAFETY: the adapter lives until the call returns.
        let AdAdapter(executor) = unsafe { adapter.as_ref() }.ok_or_else(|| null("adapter"))?;
        let envelope = execute(executor, read()?)?;
        give(c_string(envelope.to_string()).into_raw());
        envelope.error().cloned().map_or(Ok(()), Err)
    })
}

fn execute(executor: &Executor, mut entry: Value) -> Result<Envelope> {
    let given = entry.as_object_mut().and_then(|entry| entry.remove("globals"));
    let Some(given) = given.filter(|given| !given.is_null()) else {
        return Ok(executor.execute_json(&entry));
    };
    let bad = |cause: String| {
        let advice = r#"Its keys are the global flags in snake case, as in {"headed": true}."#;
        invalid(format!("bad globals: {cause}"), advice)
    };
    let given: Map<_, _> = serde_json::from_value(given).map_err(|it| bad(it.to_string()))?;
    let mut globals = json!(executor.globals());
    for (key, value) in given.into_iter().filter(|(_, value)| !value.is_null()) {
        // A misspelt observe_only must not pass for a restriction.
        *globals.get_mut(&key).ok_or_else(|| bad(format!("{key:?} is not a flag")))? = value;
    }
    let globals = serde_json::from_value(globals).map_err(|it| bad(it.to_string()))?;
    Ok(executor.with_globals(globals).execute_json(&entry))
}

fn null(name: &str) -> Error {
    invalid(format!("{name} is null"), "Pass a valid pointer.")
}

/// # Safety
/// `text` is null, or a string that ends in NUL and lives for `'a`.
unsafe fn optional<'a>(name: &str, text: *const c_char) -> Result<Option<&'a str>> {
    if text.is_null() {
        return Ok(None);
    }
    // SAFETY: the caller's promise.
    let text = unsafe { CStr::from_ptr(text) };
    if text.count_bytes() > MAX_TEXT_BYTES {
        let message = format!("{name} is past the limit of {MAX_TEXT_BYTES} bytes");
        return Err(invalid(message, "Send less."));
    }
    let bad = |cause| invalid(format!("{name} is not UTF-8: {cause}"), "Encode text as UTF-8.");
    text.to_str().map(Some).map_err(bad)
}

/// # Safety
/// As for [`optional`].
unsafe fn required<'a>(name: &str, text: *const c_char) -> Result<&'a str> {
    // SAFETY: the caller's promise.
    unsafe { optional(name, text) }?.ok_or_else(|| null(name))
}
