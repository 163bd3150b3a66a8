use std::time::Duration;

use agent_desktop::testing::{ScriptedDesktop, Signal, Widget};
use agent_desktop::{ErrorCode, Query, Result, Role, States, expect};

use super::{BRIEF, contacts};

#[tokio::test]
async fn each_kind_of_locator_finds_its_element() -> Result<()> {
    let (desktop, _app) = contacts();
    let app = desktop.locate("contacts");
    app.by_id("name").set_value("Cy  Young").await?;
    expect(&app.by_label("name:")).to_have_value("Cy  Young").await?;
    expect(&app.by_text("Name")).to_have_text("Cy Young").await?;
    expect(&app.by_role(Role::TextField, "Name")).to_contain_text("Young").await?;
    expect(&app.get(Query::any().state(States::DISABLED))).to_have_text("Send").await?;

    app.get(Role::Row).last().by_text("Delete").click().await?;
    expect(&app.by_text("Bo")).to_be_gone().await?;
    insta::assert_snapshot!(app.get(Role::List).outline().await?, @r#"
    list
     row
      "Ann"
      button "Delete"
    "#);
    Ok(())
}

#[tokio::test]
async fn a_label_means_the_field_before_a_button_with_that_text() -> Result<()> {
    let controls = [Widget::button("Name"), Widget::text_field("Name:"), Widget::button("Save")];
    let scripted = ScriptedDesktop::new();
    scripted.launch("files", Widget::window("Save As").children(controls));
    let app = scripted.desktop().locate("files");
    assert_eq!(app.by_label("Name").read().await?.role, Role::TextField);
    assert_eq!(app.by_label("Save").read().await?.role, Role::Button);
    Ok(())
}

#[tokio::test]
async fn a_locator_from_a_target_stays_within_it_and_ends_with_it() -> Result<()> {
    let (desktop, _app) = contacts();
    let app = desktop.locate("contacts");
    let row = app.get(Role::Row).last().target().await?.locate();
    expect(&row.by_text("Ann")).to_be_gone().await?;
    row.by_text("Delete").click().await?;
    expect(&app.get(Role::Row)).to_have_count(1).await?;
    expect(&app.by_text("Ann")).to_be_visible().await?;
    let error = row.by_text("Delete").click().timeout(Duration::ZERO).await.unwrap_err();
    assert_eq!(error.code(), ErrorCode::StaleRef, "{error}");
    Ok(())
}

#[tokio::test]
async fn a_locator_waits_for_its_element_and_passes_over_a_hidden_one() -> Result<()> {
    let (desktop, app) = contacts();
    let save = desktop.locate("contacts").by_text("Save");
    let error = save.click().timeout(Duration::ZERO).await.unwrap_err();
    assert!(error.suggestion().unwrap().contains("include_hidden"), "{error}");
    assert_eq!(save.include_hidden().read().await?.role, Role::MenuItem);

    let appear = async { app.ui(|ui| ui.append(ui.get(Role::Window), Widget::button("Save"))) };
    tokio::join!(save.click().into_future(), appear).0?;
    assert_eq!(app.log(), [("Save", Signal::Clicked)]);
    assert_eq!(save.read().await?.role, Role::Button);
    Ok(())
}

#[test]
fn a_failed_assertion_says_what_was_there() {
    let (desktop, app) = contacts();
    let directory = tempfile::tempdir().unwrap();
    let contacts = desktop.locate("contacts").screenshots_in(directory.path());
    let failure = |assertion: agent_desktop::Assertion| {
        assertion.timeout(Duration::ZERO).blocking().unwrap_err()
    };

    let error = failure(expect(&contacts.by_label("Name")).to_have_value("Ann"));
    assert!(error.message().contains(r#"but it has "" and not "Ann""#), "{error}");
    assert!(error.message().contains("checkbox \"Agree\"\n"), "{error}");
    let error = failure(expect(&contacts.by_text("Delete")).to_be_enabled());
    assert_eq!((error.code(), error.candidates().len()), (ErrorCode::AmbiguousTarget, 2));
    assert!(
        failure(expect(&contacts.get(Role::Row)).to_be_gone()).message().contains("but it has 2")
    );

    app.freeze();
    let error =
        expect(&contacts.get(Role::Row)).to_be_gone().timeout(BRIEF).blocking().unwrap_err();
    assert_eq!(error.details()["last_error"]["code"], "APP_UNRESPONSIVE");
    app.exit();
    expect(&contacts.get(Role::Row)).to_be_gone().blocking().unwrap();
    let error = failure(expect(&contacts.get(Role::Row)).to_have_count(2));
    assert_eq!(error.details()["last_error"]["code"], "APP_NOT_FOUND");
}

#[test]
fn a_row_that_was_not_read_does_not_pass_for_gone() {
    let rows = Widget::list("Log", (0..20_001).map(|n| format!("line {n}"))).rows_in_view(5);
    let scripted = ScriptedDesktop::new();
    scripted.launch("log", Widget::window("Log").child(rows));
    let desktop = scripted.desktop();
    let (log, patience) = (desktop.locate("log"), Duration::from_secs(60));
    let gone = |locator| expect(&locator).to_be_gone().timeout(patience).blocking();

    assert_eq!(gone(log.by_text("line 900")).unwrap_err().code(), ErrorCode::AmbiguousTarget);
    let waited = desktop.wait().within("log").for_gone(Role::Option.named("line 900"));
    assert_eq!(waited.blocking().unwrap_err().code(), ErrorCode::AmbiguousTarget);
    gone(log.by_role(Role::Button, "Cancel")).unwrap();
    gone(log.get(Role::Option.named("line 900").visible())).unwrap();
}
