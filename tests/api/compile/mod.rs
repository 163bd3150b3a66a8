//! What the compiler must refuse, and what it must allow.
//!
//! `rustc` runs on the library that is already built, so nothing is rebuilt, and only error codes
//! are compared, so its wording may change.

mod executors;
mod patterns;
mod threads;

use std::env;
use std::process::Command;

use rstest::rstest;
use serde_json::Value;

/// The codes of the errors in `misuse.rs` with the line for `case` switched on.
fn errors(case: &str) -> Vec<String> {
    let executable = env::current_exe().unwrap();
    let built = executable.parent().unwrap();
    let libraries = built.read_dir().unwrap().map(Result::unwrap).filter(|file| {
        let name = file.file_name().to_string_lossy().into_owned();
        name.starts_with("libagent_desktop-") && name.ends_with(".rlib")
    });
    let library =
        libraries.max_by_key(|file| file.metadata().unwrap().modified().unwrap()).unwrap();

    let scratch = tempfile::tempdir().unwrap();
    let output = Command::new(env::var_os("RUSTC").unwrap_or("rustc".into()))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/api/compile/misuse.rs"))
        .args(["--edition=2024", "--crate-type=lib", "--emit=metadata", "--error-format=json"])
        .args(["--cap-lints=allow", "--cfg", case])
        .arg(format!("--extern=agent_desktop={}", library.path().display()))
        .arg(format!("-Ldependency={}", built.display()))
        .arg(format!("--out-dir={}", scratch.path().display()))
        .output()
        .unwrap();
    let messages = serde_json::Deserializer::from_slice(&output.stderr).into_iter::<Value>();
    let mut codes = Vec::new();
    for message in messages.map(Result::unwrap) {
        println!("{}", message["rendered"].as_str().unwrap_or_default());
        codes.extend(message["code"]["code"].as_str().map(str::to_owned));
    }
    assert_eq!(output.status.success(), codes.is_empty());
    codes.sort();
    codes.dedup();
    codes
}

#[rstest]
#[case("nothing", &[])]
#[case("ref_from_text", &["E0277"])]
#[case("ref_from_parts", &["E0624"])]
#[case("action_on_a_bare_id", &["E0599"])]
#[case("action_on_an_inert_tree", &["E0599"])]
#[case("ref_outlives_its_snapshot", &["E0505"])]
#[case("ref_outlives_a_detached_snapshot", &["E0505"])]
#[case("ref_after_shadowing", &["E0499"])]
#[case("ref_after_reassignment", &["E0499", "E0506"])]
#[case("ref_after_refresh", &["E0502"])]
#[case("pending_action_after_refresh", &["E0502"])]
#[case("ref_in_another_snapshot", &["E0277"])]
fn misuse_is_refused(#[case] case: &str, #[case] codes: &[&str]) {
    assert_eq!(errors(case), codes);
}
