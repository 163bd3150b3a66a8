//! Putting the extension among the user's own.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use serde_json::json;

use super::super::Compositor;
use super::super::routes::lacking;
use super::{SHELL, extension, shell};
use crate::platform::Environment;
use crate::platform::linux::launch::base_folder;
use crate::platform::linux::peer::failed;
use crate::{Error, ErrorCode, Result, ShellExtension};

pub(crate) const EXTENSION_UUID: &str = "agent-desktop@agent-desktop-sdk";
/// The first Shell that loads extensions as modules.
const MODULES: u32 = 45;

/// Writes the extension for one major version of the Shell, and returns its folder.
pub(crate) fn write_extension(data_home: &Path, shell: u32) -> io::Result<PathBuf> {
    let entry = match shell {
        ..MODULES => include_str!("extension/script.js"),
        _ => include_str!("extension/module.js"),
    };
    let metadata = json!({
        "uuid": EXTENSION_UUID,
        "name": "agent-desktop",
        "description": "Lets this user's programs list and arrange windows, and read and answer notifications.",
        "shell-version": [shell.to_string()],
    });
    let folder = data_home.join("gnome-shell/extensions").join(EXTENSION_UUID);
    fs::create_dir_all(&folder)?;
    fs::write(
        folder.join("extension.js"),
        [include_str!("extension/service.js"), entry].join("\n"),
    )?;
    fs::write(folder.join("metadata.json"), format!("{metadata:#}\n"))?;
    Ok(folder)
}

pub(in super::super) async fn install(compositor: &Compositor) -> Result<ShellExtension> {
    let (bus, environment) = (compositor.session.get().await?, compositor.environment.clone());
    let shell = shell(&bus).await?;
    let fault = |cause| failed("GNOME Shell", &cause);
    let version: String = shell.property(SHELL, "ShellVersion").await.map_err(fault)?;
    let major = version.split('.').next().and_then(|it| it.parse().ok()).filter(|it| *it >= 43);
    let major = major.ok_or_else(|| lacking(format!("GNOME Shell {version} is older than 43")))?;
    let data_home = base_folder(&environment, "XDG_DATA_HOME", ".local/share")
        .ok_or_else(|| lacking("HOME is not set"))?;
    let path = write_extension(&data_home, major).map_err(|cause| {
        let message =
            format!("the extension cannot be written in {}: {cause}", data_home.display());
        Error::new(ErrorCode::PermDenied, message)
    })?;

    let manager = format!("{SHELL}.Extensions");
    if !shell.property(&manager, "UserExtensionsEnabled").await.unwrap_or(true) {
        return Err(Error::new(ErrorCode::PermDenied, "the user has switched all extensions off")
            .with_suggestion(
                "Have the user switch them on in the Extensions app, then try again.",
            ));
    }
    if shell.ask(&manager, "EnableExtension", &EXTENSION_UUID).await.map_err(fault)? {
        // The Shell starts it when the setting has come back to it.
        let patience = crate::call::Deadline::after(std::time::Duration::from_secs(2));
        while extension(&bus).await.is_err() && patience.pause().await {}
    } else {
        let enabled = tokio::task::spawn_blocking(move || enable_at_login(&environment)).await;
        enabled.unwrap_or_else(|cause| Err(cause.into())).map_err(|cause| {
            Error::new(ErrorCode::ActionFailed, format!("the extension is not enabled: {cause}"))
                .with_suggestion("Log out and in, then install it again.")
        })?;
    }
    Ok(ShellExtension { path, running: extension(&bus).await.is_ok() })
}

/// The Shell looks for extensions only as it starts, and will not enable one that it has not seen.
fn enable_at_login(environment: &Environment) -> io::Result<()> {
    let gsettings = |verb: &str, value: Option<&str>| {
        let mut command = Command::new("gsettings");
        command.args([verb, "org.gnome.shell", "enabled-extensions"]).args(value);
        let output = command.env_clear().envs(environment.vars()).stdin(Stdio::null()).output()?;
        match output.status.success() {
            true => Ok(String::from_utf8_lossy(&output.stdout).into_owned()),
            false => Err(io::Error::other(String::from_utf8_lossy(&output.stderr).trim())),
        }
    };
    let ours = format!("'{EXTENSION_UUID}'");
    let listed = gsettings("get", None)?;
    if !listed.contains(&ours) {
        let others = listed.trim().strip_suffix(']').filter(|it| !it.ends_with('['));
        let all = others.map_or_else(|| format!("[{ours}]"), |others| format!("{others}, {ours}]"));
        gsettings("set", Some(&all))?;
    }
    // It succeeds also where there is nowhere to keep a setting.
    let is_kept = gsettings("get", None)?.contains(&ours);
    is_kept.then_some(()).ok_or_else(|| io::Error::other("the setting was not kept"))
}
