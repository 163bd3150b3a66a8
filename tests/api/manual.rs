//! The doc tests compile the manual's Rust. This sees to it that they miss none.

use std::fs;
use std::path::Path;

#[test]
fn every_rust_snippet_is_compiled() {
    let includes = [include_str!("../../src/lib.rs"), include_str!("../../src/testing/mod.rs")];
    let root = Path::new(env!("CARGO_MANIFEST_DIR"));
    let docs = fs::read_dir(root.join("docs")).unwrap().map(|file| file.unwrap().path());
    let pages = docs.chain([root.join("README.md")]);
    for page in pages.filter(|page| page.extension().is_some_and(|it| it == "md")) {
        let name = page.file_name().unwrap().to_string_lossy();
        for snippet in fs::read_to_string(&page).unwrap().split("```rust").skip(1) {
            let (flags, rest) = snippet.split_once('\n').unwrap();
            let code = rest.split("```").next().unwrap();
            let is_included = includes.iter().any(|it| it.contains(&format!("/{name}\")]")));
            assert!(is_included && !flags.contains("ignore"), "{name} has Rust that is left out");
            // Without the harness, the compiler drops a test function unread.
            let has_test = ["test]", "#[rstest"].iter().any(|mark| code.contains(mark));
            assert!(!has_test || flags.contains("test_harness"), "{name} has an unread test");
        }
    }
}
