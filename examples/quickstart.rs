//! Opens a new file in a text editor, reads the window, writes a line, and checks the result.
//!
//! On Linux the editor is Mousepad, in a private desktop that needs no display. On Windows it is
//! Notepad and on macOS TextEdit, on your own desktop, where it stays open.

use std::error::Error;
use std::fs;

use agent_desktop::{Query, Role};

const TEXT: &str = "Hello from Rust. Привет, 世界 🦀";

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Box<dyn Error>> {
    #[cfg(target_os = "linux")]
    let private = agent_desktop::testing::PrivateDesktop::start()?;
    #[cfg(target_os = "linux")]
    let (mut desktop, editor, folder) = (private.desktop(), "mousepad", private.home());
    #[cfg(not(target_os = "linux"))]
    let (mut desktop, editor, folder) = (
        agent_desktop::Desktop::connect().await?,
        if cfg!(windows) { "notepad" } else { "TextEdit" },
        std::env::temp_dir(),
    );

    let title = format!("quickstart-{}", std::process::id());
    let file = folder.join(&title).with_extension("txt");
    fs::write(&file, "")?;
    let app = desktop.launch(editor).arg(&file).await?.app;
    // By title, so that no other document of the editor is touched.
    let window = desktop.wait().within(&app).for_window(&title).await?;

    let mut snapshot = desktop.snapshot(&window).interactive().compact().max_chars(1000).await?;
    println!("{snapshot}");

    let field = snapshot.get(Query::from(Role::TextField).visible())?;
    let outcome = field.set_value(TEXT).await?;
    println!("set_value on {field}: {}", outcome.delivery);

    // A closed menu's items are in the snapshot and can be clicked, except on Windows.
    let save = snapshot.find(Role::MenuItem.named("Save"))?;
    if let Some(save) = save {
        println!("click on {save}: {}", save.click().await?.delivery);
    }

    println!("\nWhat changed:\n{}", snapshot.refresh().settled().await?);
    println!("{} holds {:?}", file.display(), fs::read_to_string(&file)?);
    Ok(())
}
