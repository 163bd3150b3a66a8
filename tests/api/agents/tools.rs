use agent_desktop::Policy;
use agent_desktop::testing::{ScriptedDesktop, Widget};
use agent_desktop::tools::Tools;
use rstest::rstest;
use serde_json::{Value, json};

use super::contacts;

#[test]
fn the_schemas_are_small_and_flat() {
    let definitions = Tools::new(contacts().0).definitions();
    assert_eq!(definitions.len(), 8);
    assert!(serde_json::to_string(&definitions).unwrap().len() < 5000);
    for tool in definitions {
        assert_eq!(tool.input_schema["type"], "object");
        let properties = tool.input_schema["properties"].as_object().unwrap();
        assert!(properties.values().all(|property| property["type"].is_string()), "{tool:?}");
    }
}

#[test]
fn a_tool_that_is_not_offered_does_not_run() {
    let (desktop, _app) = contacts();
    let tools = Tools::new(desktop.narrowed(Policy::ObserveOnly)).without("screenshot");
    let names: Vec<_> = tools.definitions().iter().map(|tool| tool.name).collect();
    assert_eq!(names, ["windows", "look", "find", "wait"]);
    assert!(tools.call_blocking("screenshot", json!({ "app": "contacts" })).is_error);
}

#[rstest]
#[case("tap", json!({}), "Use one of: windows, look")]
#[case("look", json!({ "application": "contacts" }), "unknown field `application`")]
#[case("look", json!("{\"app\": \"contatcs\"}"), "- contacts (pid")]
#[case("act", json!({ "ref": "@e1", "action": "click" }), "Copy the whole ref")]
#[case("act", json!({ "ref": "@s1:e1", "action": "type" }), "type needs a text")]
#[case("act", json!({ "ref": "@s1:e1", "action": "poke" }), "Use one of: click")]
#[case("find", json!({ "app": "contacts", "text": "" }), "needs a text, a role or a row")]
#[case("wait", json!({ "app": "contacts", "text": "x", "timeout_ms": 999_999 }), "past the limit")]
fn a_mistake_is_answered_with_what_to_do(
    #[case] name: &str,
    #[case] arguments: Value,
    #[case] advice: &str,
) {
    let reply = Tools::new(contacts().0).call_blocking(name, arguments);
    assert!(reply.is_error && reply.text.contains(advice), "{}", reply.text);
}

#[tokio::test]
async fn a_ref_from_one_reply_works_in_the_next_call() {
    let (desktop, _app) = contacts();
    let tools = Tools::new(desktop).max_chars(200);
    let run = |name: &'static str, arguments| {
        let tools = tools.clone();
        async move { tokio::spawn(async move { tools.call(name, arguments).await.text }).await.unwrap() }
    };
    let outline = run("look", json!({ "app": "contacts", "ref": "" })).await;
    assert!(outline.chars().count() <= 200 && outline.contains(" more\n"), "{outline}");
    assert!(run("find", json!({ "app": "contacts", "text": "Delte" })).await.contains("near: @"));

    let found = run("find", json!({ "app": "contacts", "role": "button", "row": "Bo" })).await;
    let changes = run("act", json!({ "ref": found.split(' ').next(), "action": "Click" })).await;
    assert!(changes.contains("-  \"Bo\"\n") && !changes.contains("Ann"), "{changes}");
}

#[test]
fn a_row_that_was_not_read_is_not_said_to_be_missing() {
    let scripted = ScriptedDesktop::new();
    let rows = (1..=25_000).map(|number| format!("Row {number}"));
    scripted.launch("app", Widget::window("App").child(Widget::list("Rows", rows).rows_in_view(5)));
    let tools = Tools::new(scripted.desktop());
    let row = tools.call_blocking("find", json!({ "app": "app", "text": "Row 24000" }));
    assert!(row.is_error && row.text.contains("too long"), "{}", row.text);
    let bar = tools.call_blocking("find", json!({ "app": "app", "role": "menubar" }));
    assert!(bar.text.starts_with("no match"), "{}", bar.text);
}
