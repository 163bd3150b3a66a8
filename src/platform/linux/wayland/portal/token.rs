//! The token with which the portal restores a session without asking the user again.

use std::fs::{self, DirBuilder, File};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
use std::path::PathBuf;

use serde::{Deserialize, Serialize};

use crate::platform::Environment;
use crate::platform::linux::launch::base_folder;

const VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Stored {
    version: u32,
    token: String,
}

fn path(environment: &Environment) -> Option<PathBuf> {
    let state = base_folder(environment, "XDG_STATE_HOME", ".local/state")?;
    Some(state.join("agent-desktop/remote-desktop-token.json"))
}

/// `None` also for a file that this version cannot read: the user is then asked again.
pub(super) fn load(environment: &Environment) -> Option<String> {
    let stored: Stored = serde_json::from_slice(&fs::read(path(environment)?).ok()?).ok()?;
    (stored.version == VERSION).then_some(stored.token)
}

/// A token serves once, so each answer replaces it or removes it.
pub(super) fn store(environment: &Environment, token: Option<&str>) -> io::Result<()> {
    let Some(path) = path(environment) else { return Ok(()) };
    let Some(token) = token else {
        return if path.exists() { fs::remove_file(path) } else { Ok(()) };
    };
    DirBuilder::new().recursive(true).mode(0o700).create(path.parent().unwrap_or(&path))?;
    let draft = path.with_extension(super::new_token());
    let mut file = File::options().write(true).create_new(true).mode(0o600).open(&draft)?;
    file.write_all(&serde_json::to_vec(&Stored { version: VERSION, token: token.to_owned() })?)?;
    fs::rename(draft, path)
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::PermissionsExt;

    use super::*;

    #[test]
    fn a_token_is_private_and_read_only_by_its_version() {
        let home = tempfile::tempdir().unwrap();
        let environment = Environment::from_iter([("HOME", home.path())]);
        let file = path(&environment).unwrap();
        for token in [None, Some("first"), Some("second"), None, Some("last")] {
            store(&environment, token).unwrap();
            assert_eq!(load(&environment).as_deref(), token);
        }
        assert_eq!(file.metadata().unwrap().permissions().mode() & 0o777, 0o600);
        assert_eq!(fs::read_to_string(&file).unwrap(), r#"{"version":1,"token":"last"}"#);
        for unreadable in [r#"{"version":2,"token":"newer"}"#, "{"] {
            fs::write(&file, unreadable).unwrap();
            assert_eq!(load(&environment), None);
        }
    }
}
