//! The shapes of `data`, on the scripted desktop.

use std::fs;

use agent_desktop::testing::Widget;
use agent_desktop::{Role, States};
use agent_desktop_cli::Globals;
use serde_json::{Value, json};

use crate::{Stage, form};

fn keys(object: &Value) -> Vec<&str> {
    let mut keys: Vec<_> = object.as_object().unwrap().keys().map(String::as_str).collect();
    keys.sort_unstable();
    keys
}

fn flags(set: impl FnOnce(&mut Globals)) -> Globals {
    let mut globals = Globals::default();
    set(&mut globals);
    globals
}

fn waiting_for(selector: &str, ms: u64) -> Globals {
    flags(|it| (it.wait_for, it.wait_timeout) = (Some(selector.into()), Some(ms)))
}

#[test]
fn a_snapshot_is_a_nested_tree_without_empty_fields() {
    let inner = Widget::group([Widget::label("a \"b\"")]);
    let stage =
        Stage::new(Widget::window("Form").children([Widget::group([inner]), Widget::button("OK")]));
    let data = stage.data("snapshot", json!({ "app": "app" }));
    assert_eq!(keys(&data), ["app", "complete", "ref_count", "snapshot_id", "tree", "window"]);
    assert_eq!(keys(&data["window"]), ["id", "title"]);
    let label = json!({ "role": "statictext", "name": "a \"b\"" });
    let (groups, button) = (&data["tree"]["children"][0], &data["tree"]["children"][1]);
    assert_eq!(
        *groups,
        json!({ "role": "group", "children": [{ "role": "group", "children": [label] }] })
    );
    assert_eq!(keys(button), ["available_actions", "name", "ref_id", "role"]);
    assert_eq!(button["ref_id"], format!("@{}:e1", data["snapshot_id"].as_str().unwrap()));
}

#[test]
fn a_deep_tree_is_written_on_a_small_stack() {
    let nested = (0..300).fold(Widget::button("Deep"), |inner, _| Widget::group([inner]));
    let stage = Stage::new(Widget::window("Form").child(nested));
    let entry = json!({ "command": "snapshot", "args": { "app": "app" } });
    let executor = stage.executor.clone();
    let thread = std::thread::Builder::new().stack_size(256 << 10);
    let text =
        thread.spawn(move || executor.execute_json(&entry).to_string()).unwrap().join().unwrap();
    assert_eq!(text.matches(r#""children":["#).count(), 301);
    serde_json::from_str::<serde::de::IgnoredAny>(&text).unwrap();
}

#[test]
fn since_gives_changes_and_max_chars_an_outline() {
    let stage = Stage::new(form());
    let earlier = stage.data("snapshot", json!({ "app": "app", "max_chars": 120 }));
    assert!(
        earlier["outline"].as_str().unwrap().chars().count() <= 120
            && earlier.get("tree").is_none()
    );
    stage.data("set-value", json!({ "ref_id": stage.ref_of("Name"), "value": "Ann" }));
    let changes = &stage.data("snapshot", json!({ "since": earlier["snapshot_id"] }))["changes"];
    assert_eq!(keys(changes), ["added", "changed", "moved", "removed"]);
    assert_eq!([&changes["changed"][0]["name"], &changes["changed"][0]["value"]], ["Name", "Ann"]);
}

#[test]
fn find_gives_a_list_one_match_or_a_count() {
    let stage = Stage::new(form());
    let find = |mut args: Value| {
        args["app"] = "app".into();
        stage.data("find", args)
    };
    let all = find(json!({ "name": "a", "limit": 1 }));
    assert_eq!(keys(&all), ["matches", "snapshot_id", "total_matches", "truncated"]);
    assert_eq!((&all["total_matches"], &all["truncated"]), (&json!(4), &json!(true)));
    let label = &all["matches"][0];
    assert_eq!((&label["ref_id"], &label["path"]), (&Value::Null, &json!(["window:Form"])));
    assert!(label["bounds"]["width"].is_f64(), "{label}");
    assert_eq!(find(json!({ "name": "a", "last": true }))["match"]["name"], "Ask");
    assert_eq!(find(json!({ "name": "a", "nth": 9 }))["match"], Value::Null);
    assert_eq!(find(json!({ "text": "AGREE", "count": true })), json!({ "count": 2 }));
    assert_eq!(
        find(json!({ "role": "checkbox", "states": ["checked"], "count": true }))["count"],
        0
    );
    assert!(
        find(json!({ "role": "slider" }))["roles_present"]
            .as_array()
            .unwrap()
            .contains(&json!("button"))
    );
}

#[test]
fn an_action_reports_its_delivery_and_what_it_left() {
    let stage = Stage::new(form());
    let agree = json!({ "ref_id": stage.ref_of("Agree") });
    let data = stage.data("check", agree.clone());
    assert_eq!(keys(&data), ["action", "disposition", "post_state", "steps"]);
    assert_eq!(data["disposition"], json!({ "delivery": "delivered_verified", "retry": "unsafe" }));
    let step = json!({ "label": "check", "outcome": "succeeded", "mechanism": "semantic_api", "verified": true });
    assert_eq!(data["steps"], json!([step]));
    assert_eq!(stage.data("check", agree.clone())["disposition"]["delivery"], "not_delivered");

    let is =
        |property| stage.data("is", json!({ "ref_id": agree["ref_id"], "property": property }));
    let checked = json!({ "ref": agree["ref_id"], "property": "checked", "result": true, "applicable": true });
    assert_eq!(is("checked"), checked);
    assert_eq!(is("expanded")["applicable"], false);
}

#[test]
fn an_error_carries_its_candidates() {
    let error = &Stage::new(form()).run("snapshot", json!({ "app": "apq" }))["error"];
    assert_eq!(error["code"], "APP_NOT_FOUND");
    assert!(error["details"]["candidates"][0].as_str().unwrap().starts_with("app (pid"), "{error}");
}

#[test]
fn a_title_is_matched_as_people_type_it() {
    let stage = Stage::new(Widget::window("Save “Notes” As…"));
    let user = stage.scripted.launch("mail", Widget::window("Mail"));
    let title = json!({ "title": "\"notes\"  as..." });
    let envelope = stage.run_with(flags(|it| it.headed = true), "focus-window", title);
    assert!(stage.app.has_focus() && !user.has_focus(), "{envelope}");
}

#[test]
fn wait_for_gives_the_window_that_opened_and_the_report() {
    let stage = Stage::new(form());
    let ask = json!({ "ref_id": stage.ref_of("Ask") });
    let data = &stage.run_with(waiting_for("button:yes", 30_000), "click", ask)["data"];
    assert_eq!([&data["window"]["title"], &data["matched_selector"]], ["Question", "button:yes"]);
    assert_eq!(data["after_action"]["action"], "click");
    let gone = flags(|it| it.wait_for_gone = Some(":misspelt".into()));
    let data = &stage.run_with(gone, "snapshot", json!({ "app": "app" }))["data"];
    assert_eq!([&data["gone"], &data["target_absent"], &data["never_seen"]], [true; 3]);
}

#[test]
fn two_waits_after_one_action_are_refused() {
    let stage = Stage::new(form());
    let agree = json!({ "ref_id": stage.ref_of("Agree") });
    let mut both = waiting_for("button", 0);
    both.wait_for_gone = Some("checkbox".into());
    assert_eq!(stage.run_with(both, "check", agree)["error"]["code"], "INVALID_ARGS");
    assert!(stage.app.log().is_empty());
}

#[test]
fn a_wait_that_expires_after_an_action_invites_no_retry() {
    let stage = Stage::new(form());
    let agree = json!({ "ref_id": stage.ref_of("Agree") });
    let error = &stage.run_with(waiting_for("slider", 0), "toggle", agree)["error"];
    assert_eq!([&error["code"], &error["disposition"]["retry"]], ["TIMEOUT", "unsafe"]);
    assert_eq!(error["details"]["after_action"]["action"], "toggle");
    assert_eq!(error.get("recovery"), None);
}

#[test]
fn a_strict_trace_that_cannot_be_written_stops_the_action() {
    let stage = Stage::new(form());
    let agree = json!({ "ref_id": stage.ref_of("Agree") });
    let trace = Some(stage.home.path().join("no/such/trace.jsonl"));
    let lenient = flags(|it| it.trace = trace.clone());
    let strict = flags(|it| (it.trace, it.trace_strict) = (trace, true));
    assert_eq!(stage.run_with(strict, "check", agree.clone())["ok"], false);
    assert!(stage.app.log().is_empty());
    assert_eq!(stage.run_with(lenient, "check", agree)["ok"], true);
}

#[test]
fn a_trace_holds_no_text_that_was_typed_read_or_sought() {
    let stubborn = Widget::text_field("Code").value("hunter2").ignores_actions();
    let stage = Stage::new(form().child(stubborn));
    let (name, code) = (stage.ref_of("Name"), stage.ref_of("Code"));
    let path = stage.home.path().join("trace.jsonl");
    let commands = json!([
        { "command": "type", "args": { "ref_id": name, "text": "hunter2" } },
        { "command": "set-value", "args": { "ref_id": code, "value": "hunter3", "timeout_ms": 1 } },
        { "command": "get", "args": { "ref_id": name } },
        { "command": "snapshot", "args": { "app": "app" } },
        { "command": "find", "args": { "app": "app", "value": "hunter2" } },
        { "command": "wait", "args": { "app": "app", "text": "hunter4", "timeout": 0 } },
        { "command": "press", "args": { "app": "app", "combo": "§" } },
        { "command": "press", "args": { "app": "app", "combo": "ctrl+s" } },
        { "command": "clipboard-set", "args": { "text": "hunter2" } },
        { "command": "launch", "args": { "app": "app", "args": ["hunter2"], "env": ["A=hunter2"] } },
    ]);
    let traced = flags(|it| it.trace = Some(path.clone()));
    stage.run_with(traced, "batch", json!({ "commands": commands }));
    let trace = fs::read_to_string(path).unwrap();
    assert_eq!(trace.matches("command.end").count(), 11);
    assert!(!trace.contains("hunter") && !trace.contains('§'), "{trace}");
    assert!(trace.contains(r#""text":{"redacted":true}"#) && trace.contains("ctrl+s"), "{trace}");
}

#[test]
fn a_session_of_several_agents_wants_to_know_who_acts() {
    let stage = Stage::new(form());
    let id = stage.data("session", json!({ "action": "start", "multi_agent": true }))["session_id"]
        .take();
    let nobody = flags(|it| it.session = id.as_str().map(Into::into));
    let found = stage.run_with(nobody.clone(), "find", json!({ "app": "app", "name": "Agree" }));
    let agree = json!({ "ref_id": found["data"]["matches"][0]["ref_id"] });
    assert_eq!(stage.run("check", agree.clone())["error"]["code"], "SNAPSHOT_NOT_FOUND");
    assert_eq!(
        stage.run_with(nobody.clone(), "check", agree.clone())["error"]["code"],
        "INVALID_ARGS"
    );
    let ann = flags(|it| (it.session, it.agent_id) = (nobody.session, Some("ann".into())));
    assert_eq!(stage.run_with(ann, "check", agree)["ok"], true);
}

#[test]
fn another_process_in_one_app_holds_up_that_app_alone() {
    let stage = Stage::new(form());
    let other = stage.scripted.launch("other", form());
    let theirs =
        stage.data("find", json!({ "app": "other", "name": "Agree" }))["matches"][0]["ref_id"]
            .take();
    let ours = json!({ "ref_id": stage.ref_of("Agree"), "timeout_ms": 0 });
    stage.data("check", ours.clone());
    let lock =
        fs::File::open(stage.home.path().join(format!("state/locks/app-{}", stage.app.pid())))
            .unwrap();
    lock.lock().unwrap();

    let error = &stage.run("uncheck", ours)["error"];
    assert_eq!([&error["code"], &error["recovery"]["strategy"]], ["TIMEOUT", "retry_original"]);
    stage.data("check", json!({ "ref_id": theirs }));
    for app in [&stage.app, &other] {
        assert!(app.ui(|ui| ui.element(ui.get(Role::CheckBox)).states.contains(States::CHECKED)));
    }
}

#[test]
fn the_allow_list_covers_refs_and_lists() {
    let stage = Stage::new(form());
    let agree = json!({ "ref_id": stage.ref_of("Agree") });
    let elsewhere = flags(|it| it.allow_app = vec!["other".into()]);
    assert_eq!(stage.run_with(elsewhere.clone(), "check", agree)["error"]["code"], "POLICY_DENIED");
    assert_eq!(stage.run_with(elsewhere, "list-windows", json!({}))["data"], json!([]));
}
