//! The ways in which programs hold snapshots. That these compile is most of the test.

use agent_desktop::testing::{ScriptedApp, ScriptedDesktop, Signal, Widget};
use agent_desktop::{Desktop, Result, Role, Snapshot};

/// An app whose button Next leads through three steps, and then is gone.
fn wizard(scripted: &ScriptedDesktop, name: &str) -> ScriptedApp {
    let next = Widget::button("Next").on_click(|ui, me| {
        let step = ui.get(Role::StaticText);
        ui.edit(step).name.push('I');
        if ui.element(step).name == "Step III" {
            ui.remove(me);
        }
    });
    scripted.launch(name, Widget::window(name).children([Widget::label("Step "), next]))
}

fn clicks(app: &ScriptedApp) -> usize {
    app.log().iter().filter(|entry| entry.signal == Signal::Clicked).count()
}

#[tokio::test]
async fn an_agent_loop_reassigns_or_refreshes_its_snapshot() -> Result<()> {
    let scripted = ScriptedDesktop::new();
    let (first, second) = (wizard(&scripted, "first"), wizard(&scripted, "second"));
    let mut desktop = scripted.desktop();

    let mut snapshot = desktop.snapshot("first").await?;
    while let Some(next) = snapshot.find(Role::Button)? {
        next.click().await?;
        snapshot = desktop.snapshot("first").await?;
    }

    let mut snapshot = desktop.snapshot("second").await?;
    while let Some(next) = snapshot.find(Role::Button)? {
        snapshot.desktop().apps().await?;
        next.click().await?;
        snapshot.refresh().await?;
    }
    assert_eq!([clicks(&first), clicks(&second)], [3, 3]);
    Ok(())
}

#[tokio::test(flavor = "multi_thread")]
async fn tasks_take_and_receive_snapshots() -> Result<()> {
    let scripted = ScriptedDesktop::new();
    let app = wizard(&scripted, "app");
    let mut desktop = scripted.desktop();

    let detached = desktop.snapshot("app").detached().await?;
    let tasks = [
        tokio::spawn(async move { detached.get(Role::Button)?.click().await }),
        tokio::spawn(
            async move { desktop.snapshot("app").await?.get(Role::Button)?.click().await },
        ),
    ];
    for task in tasks {
        task.await.unwrap()?;
    }
    assert_eq!(clicks(&app), 2);
    Ok(())
}

#[tokio::test]
async fn refs_of_two_apps_are_held_at_once() -> Result<()> {
    let scripted = ScriptedDesktop::new();
    let apps = ["from", "to"].map(|name| {
        scripted.launch(name, Widget::window(name).child(Widget::text_field("Text").value(name)))
    });
    let mut desktop = scripted.desktop();

    let from = desktop.snapshot("from").detached().await?;
    let source = from.get(Role::TextField)?;
    let to = desktop.snapshot("to").await?;
    to.get(Role::TextField)?.set_value(source.text()).await?;
    source.clear().await?;

    assert_eq!(apps[0].log(), [("Text", Signal::Changed(String::new()))]);
    assert_eq!(apps[1].log(), [("Text", Signal::Changed("from".into()))]);
    Ok(())
}

#[tokio::test]
async fn every_step_from_a_ref_gives_a_ref() -> Result<()> {
    let scripted = ScriptedDesktop::new();
    let app = wizard(&scripted, "app");
    let mut desktop = scripted.desktop();
    let snapshot = desktop.snapshot("app").await?;

    let window = snapshot.get(Role::Button)?.ancestors().last().unwrap();
    window.find(Role::Button)?.unwrap().click().await?;
    window.children().last().unwrap().click().await?;
    window.descendants().last().unwrap().click().await?;
    assert_eq!(clicks(&app), 3);
    Ok(())
}

struct Tool {
    desktop: Desktop,
}

impl Tool {
    async fn look(&self, app: &str) -> Result<Snapshot<'static>> {
        self.desktop.clone().snapshot(app).detached().await
    }

    /// Frameworks ask for `Send`.
    fn click(&self, id: String) -> impl Future<Output = Result<bool>> + Send {
        let target = self.desktop.resolve(id);
        async { Ok(target?.click().await?.is_verified()) }
    }
}

#[tokio::test]
async fn a_tool_works_through_a_shared_reference() -> Result<()> {
    let scripted = ScriptedDesktop::new();
    let app = wizard(&scripted, "app");
    let tool = Tool { desktop: scripted.desktop() };

    let from_a_model = tool.look("app").await?.get(Role::Button)?.id().to_string();
    tool.click(from_a_model).await?;
    assert_eq!(clicks(&app), 1);
    Ok(())
}
