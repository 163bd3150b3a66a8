use std::collections::BTreeSet;

use agent_desktop::testing::{ScriptedApp, ScriptedDesktop, Signal, Widget};
use rstest::rstest;
use serde_json::json;
use tempfile::TempDir;

use super::*;
use crate::Command;

struct Stage {
    server: Server,
    app: ScriptedApp,
    _home: TempDir,
}

impl Stage {
    fn new(globals: Globals, content: Widget) -> Self {
        let (scripted, home) = (ScriptedDesktop::new(), TempDir::new().unwrap());
        let app = scripted.launch("app", Widget::window("Form").child(content));
        let executor =
            Executor::on(globals, home.path().join("state"), move || Ok(scripted.desktop()));
        Self { server: Server::new(executor).unwrap(), app, _home: home }
    }

    async fn call(&self, tool: &str, args: Value) -> CallToolResult {
        let route = self.server.routes.iter().find(|it| it.tool.name == format!("desktop_{tool}"));
        self.server.call(route.unwrap().entry(serde_json::from_value(args).unwrap())).await
    }

    async fn envelope(&self, tool: &str, args: Value) -> Value {
        let result = self.call(tool, args).await;
        let envelope = result.structured_content.unwrap();
        let text = &result.content[0].as_text().unwrap().text;
        assert_eq!(serde_json::from_str::<Value>(text).unwrap(), envelope);
        assert_eq!(result.is_error, Some(envelope["ok"] == false));
        envelope
    }
}

#[test]
fn the_list_has_every_command_in_under_40_kb() {
    let routes = tools::routes(true);
    let commands: BTreeSet<_> =
        routes.iter().map(|route| Entry::name_in(&route.entry(Default::default()))).collect();
    assert_eq!(commands, Command::NAMES.iter().copied().collect());
    let tools: Vec<_> = routes.iter().map(|route| &route.tool).collect();
    let names: BTreeSet<_> = tools.iter().map(|tool| &*tool.name).collect();
    assert_eq!(names.len(), tools.len());
    let samples = ["desktop_set_value", "desktop_cursor_overlay_enable", "desktop_skills_get"];
    assert!(samples.iter().all(|name| names.contains(name)), "{names:?}");
    let bytes = serde_json::to_vec(&tools).unwrap().len();
    assert!(bytes < 40_000, "{bytes} bytes");
}

#[test]
fn every_listed_argument_is_typed_and_known_to_its_command() {
    for route in tools::routes(true) {
        let name = &route.tool.name;
        assert!(route.tool.description.as_ref().is_some_and(|it| !it.is_empty()), "{name}");
        let sample = |(key, field): (&String, &Value)| {
            let value = match (key.as_str(), field["type"].as_str().unwrap()) {
                _ if field.get("enum").is_some() => field["enum"][0].clone(),
                (_, "boolean") => json!(true),
                (_, "integer" | "number") => json!(1),
                (_, "array") => json!([]),
                // A text may be one that has to be parsed, so only a required one is given.
                ("ref_id", _) => json!("@s8f3k2p9a:e8"),
                ("xy", _) => json!("1,2"),
                ("surface", _) => json!("menu"),
                (key, "string") => {
                    let required = route.tool.input_schema.get("required");
                    let mut required = required.and_then(Value::as_array).into_iter().flatten();
                    json!(required.any(|it| it == key).then_some("a"))
                }
                other => panic!("{name} has {other:?}"),
            };
            (key.clone(), value)
        };
        let args = route.tool.input_schema["properties"].as_object().unwrap().iter().map(sample);
        if let Err(error) = Entry::read(&route.entry(args.collect())) {
            panic!("{name}: {error}");
        }
    }
}

#[rstest]
#[case(json!({ "app": "app" }), "outline")]
#[case(json!({ "app": "app", "outline": null }), "outline")]
#[case(json!({ "app": "app", "outline": false }), "tree")]
#[case(json!({ "app": "app", "include_bounds": true }), "tree")]
#[tokio::test]
async fn a_snapshot_is_an_outline_unless_it_needs_a_tree(#[case] args: Value, #[case] key: &str) {
    let stage = Stage::new(Globals::default(), Widget::button("OK"));
    let alone = stage.envelope("snapshot", args.clone()).await;
    assert!(alone["data"].get(key).is_some(), "{alone}");
    let entries = json!([{ "command": "snapshot", "args": args }]);
    for commands in [entries.to_string().into(), entries] {
        let batch = stage.envelope("batch", json!({ "commands": commands })).await;
        assert!(batch["data"]["results"][0]["data"].get(key).is_some(), "{batch}");
    }
}

#[tokio::test]
async fn the_changes_since_a_snapshot_are_an_outline_too() {
    let stage = Stage::new(Globals::default(), Widget::button("OK"));
    let earlier = stage.envelope("snapshot", json!({ "app": "app" })).await;
    stage.app.ui(|ui| ui.append(ui.get(agent_desktop::Role::Window), Widget::label("Saved")));
    let now = stage.envelope("snapshot", json!({ "since": earlier["data"]["snapshot_id"] })).await;
    assert_eq!(now["data"]["changes"], "+ \"Saved\"\n", "{now}");
}

#[tokio::test]
async fn a_very_deep_tree_arrives_whole_as_text() {
    let nested = (0..200).fold(Widget::button("Deep"), |inner, _| Widget::group([inner]));
    let stage = Stage::new(Globals::default(), nested);
    let result = stage.call("snapshot", json!({ "app": "app", "outline": false })).await;
    assert_eq!((result.is_error, result.structured_content), (Some(false), None));
    assert!(result.content[0].as_text().unwrap().text.contains(r#""name":"Deep""#));
}

#[tokio::test]
async fn screenshots_of_a_batch_are_image_blocks_and_not_text() {
    let stage = Stage::new(Globals::default(), Widget::button("OK"));
    let shot = json!({ "command": "screenshot", "args": { "app": "app" } });
    let result = stage.call("batch", json!({ "commands": [shot, shot] })).await;
    let [text, images @ ..] = &result.content[..] else { panic!("no content") };
    let is_png = |block: &&rmcp::model::ContentBlock| {
        block.as_image().is_some_and(|image| image.data.starts_with("iVBOR"))
    };
    assert_eq!(images.iter().filter(is_png).count(), 2, "{text:?}");
    assert!(!text.as_text().unwrap().text.contains("iVBOR"));
}

#[rstest]
#[case(Globals::default(), json!({}), None)]
#[case(Globals { observe_only: true, ..Globals::default() }, json!({}), Some("POLICY_DENIED"))]
#[case(Globals::default(), json!({ "headed": true }), Some("INVALID_ARGS"))]
#[tokio::test]
async fn only_the_server_has_flags(
    #[case] globals: Globals,
    #[case] mut args: Value,
    #[case] code: Option<&str>,
) {
    let stage = Stage::new(globals, Widget::button("OK"));
    let found = stage.envelope("find", json!({ "app": "app", "name": "OK", "first": true })).await;
    args["ref_id"] = found["data"]["match"]["ref_id"].clone();
    assert_eq!(stage.envelope("click", args).await["error"]["code"].as_str(), code);
    assert_eq!(stage.app.log() == [("OK", Signal::Clicked)], code.is_none());
}

#[tokio::test]
async fn a_call_chooses_its_session_unless_the_server_has_one() {
    let free = Stage::new(Globals::default(), Widget::button("OK"));
    let session = free.envelope("session_start", json!({})).await["data"]["session_id"].take();
    free.envelope("version", json!({ "session": session })).await;
    let trace = free.envelope("trace_show", json!({ "session": session })).await;
    assert_eq!(trace["data"]["events"][0]["command"], "version");

    let globals = Globals { session: Some("mine".into()), ..Globals::default() };
    let bound = Stage::new(globals, Widget::button("OK"));
    let batch = json!({ "commands": [{ "command": "version", "session": "other" }] });
    for (tool, args) in [("version", json!({ "session": "other" })), ("batch", batch)] {
        assert_eq!(bound.envelope(tool, args).await["error"]["code"], "INVALID_ARGS");
    }
}

#[rstest]
#[case(Globals { wait_for: Some("button".into()), ..Globals::default() })]
#[case(Globals { session: Some("a/b".into()), ..Globals::default() })]
fn flags_that_would_fail_the_calls_are_refused_at_the_start(#[case] globals: Globals) {
    let refusal = Server::new(Executor::new(globals)).err();
    assert_eq!(refusal.map(|error| error.code()), Some(ErrorCode::InvalidArgs));
}
