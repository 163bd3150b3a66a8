use std::time::Duration;

use agent_desktop::{Action, Condition, ErrorCode, EventKind, Policy, Role, Transition};
use rstest::rstest;

use super::snapshot;
use crate::support::{Bystander, Form, PATIENCE, RowChange, Toolkit, xdotool};

const BRIEF: Duration = Duration::from_millis(300);

#[rstest]
#[tokio::test]
async fn waits_end_when_elements_change(
    #[values(Toolkit::Gtk3, Toolkit::Gtk4, Toolkit::Qt6)] toolkit: Toolkit,
) {
    let form = Form::start(toolkit);
    let (snapshot, wait) = (snapshot(&form), form.desktop().wait().within(form.pid()));
    let locked = snapshot.get(Role::Button.named("Locked")).unwrap();
    let name = snapshot.get(Role::TextField.named("Name")).unwrap();

    let error = locked.wait_until(Condition::Enabled).timeout(Duration::ZERO).await.unwrap_err();
    assert_eq!(
        (error.code(), &error.details()["predicate"]),
        (ErrorCode::Timeout, &"enabled".into())
    );
    assert_eq!(error.details()["last_observed"]["states"][0], "disabled");
    assert!(wait.clone().for_gone(Role::Button.named("Sbumit")).await.unwrap().never_seen);

    let (clickable, valued, text, rows, gone, ()) = tokio::join!(
        locked.wait_until(Condition::Actionable(Action::Click)).into_future(),
        name.wait_until(Condition::Value("Zoë".into())).into_future(),
        wait.clone().for_text("ZOË").into_future(),
        wait.clone().for_count(Role::Button.named("Delete"), 2).into_future(),
        wait.clone().for_gone(Role::Button.named("Submit")).into_future(),
        async {
            form.change("enable", "Locked");
            form.set_text("Name", "Zoë");
            form.set_rows(&["Ann", "Cy"], RowChange::Keep);
            form.change("hide", "Submit");
        }
    );
    assert!(clickable.unwrap().is_enabled());
    assert_eq!(valued.unwrap().value.as_deref(), Some("Zoë"));
    assert_eq!(text.unwrap().node().role, Role::TextField);
    gone.unwrap();
    rows.unwrap()[1].click().await.unwrap();
    form.wait_for_log("Delete", "clicked", "Cy");
}

/// Whether a glance or a whole read finds it, the target is the same.
#[rstest]
#[tokio::test]
async fn what_a_wait_finds_is_fresh_and_held_to_its_row(
    #[values(Toolkit::Gtk3, Toolkit::Gtk4, Toolkit::Qt6, Toolkit::Chromium)] toolkit: Toolkit,
) {
    let form = Form::start(toolkit);
    let wait = || form.desktop().wait().within(form.pid());
    let (field, ()) = tokio::join!(wait().for_text("step 19").into_future(), async {
        (0..20).for_each(|step| form.set_text("Name", &format!("step {step}")));
    });
    let field = field.unwrap();
    assert_eq!(field.node().value.as_deref(), Some("step 19"));
    assert!(field.node().parent().is_none());
    field.set_value("found").timeout(PATIENCE).await.unwrap();
    form.wait_for_log("Name", "changed", "found");
    assert!(wait().whole_window().for_text("found").await.unwrap().node().parent().is_some());

    let delete = wait().for_element(Role::Button.named("Delete").in_row("Bo")).await.unwrap();
    form.set_rows(&["Ann", "Zed", "Cy"], RowChange::Rebind);
    wait().for_text("Zed").await.unwrap();
    assert_eq!(delete.click().await.unwrap_err().code(), ErrorCode::StaleRef);
}

#[test]
fn windows_menus_and_apps_are_compared_with_a_baseline() {
    let form = Form::start(Toolkit::Gtk3);
    let (desktop, snapshot) = (form.desktop(), snapshot(&form));
    let wait = || desktop.wait().within(form.pid());
    let baseline = |kind| wait().baseline(kind).blocking().unwrap();

    let appeared = baseline(Transition::SurfaceAppeared);
    snapshot.get(Role::MenuItem.named("File")).unwrap().click().blocking().unwrap();
    assert_eq!(wait().for_menu().blocking().unwrap().item_count, Some(2));
    assert!(appeared.wait().blocking().unwrap().surface.is_some());
    let dismissed = baseline(Transition::SurfaceDismissed);
    xdotool(&form.private, &["key", "Escape"]);
    wait().for_menu_closed().blocking().unwrap();
    assert!(!dismissed.wait().blocking().unwrap().never_seen);

    let error =
        wait().for_transition(Transition::WindowOpened).timeout(BRIEF).blocking().unwrap_err();
    assert_eq!(error.details()["kind"], "wait_timeout");
    let (opened, focused) =
        (baseline(Transition::WindowOpened), baseline(Transition::FocusChanged));
    form.open_second_window();
    let second = wait().for_window("second").blocking().unwrap();
    assert_eq!(opened.wait().blocking().unwrap().window.unwrap().title, "Second");
    xdotool(
        &form.private,
        &["search", "--sync", "--onlyvisible", "--name", "^Second$", "windowactivate"],
    );
    assert_eq!(focused.wait().blocking().unwrap().window.unwrap().title, "Second");

    let closed =
        desktop.wait().within(&second).baseline(Transition::WindowClosed).blocking().unwrap();
    let ended = baseline(Transition::AppTerminated);
    form.app.kill();
    assert_eq!(closed.wait().blocking().unwrap().window.unwrap().title, "Second");
    assert_eq!(ended.wait().blocking().unwrap().app.unwrap().process.pid, form.pid());
    assert!(wait().for_transition(Transition::AppTerminated).blocking().unwrap().never_seen);
}

#[test]
fn a_frozen_app_has_not_closed_and_holds_up_no_other() {
    let form = Form::start(Toolkit::Gtk3);
    let wait = || form.desktop().wait();
    let closed = wait().baseline(Transition::WindowClosed).blocking().unwrap();
    let launched = wait().baseline(Transition::AppLaunched).blocking().unwrap();
    form.app.freeze();
    let error = closed.wait().timeout(Duration::from_millis(1500)).blocking().unwrap_err();
    assert_eq!(error.code(), ErrorCode::Timeout);
    let gone =
        wait().within(form.pid()).for_gone(Role::Button).timeout(BRIEF).blocking().unwrap_err();
    assert_eq!(gone.code(), ErrorCode::Timeout);
    // Only the app itself can say that this is its name.
    let by_own_name = wait().within("Form").for_gone(Role::Button).timeout(Duration::from_secs(2));
    assert_eq!(by_own_name.blocking().unwrap_err().code(), ErrorCode::Timeout);

    let _bystander = Bystander::start(&form.private);
    assert_ne!(launched.wait().blocking().unwrap().app.unwrap().process.pid, form.pid());
    wait().for_window("Bystander").blocking().unwrap();
}

#[tokio::test]
async fn events_come_only_from_allowed_apps() {
    let form = Form::start(Toolkit::Gtk3);
    let desktop = form.desktop().narrowed(Policy::ObserveOnly).narrowed_to([form.pid()]);
    let mut events = desktop.events().await.unwrap();
    let _bystander = Bystander::start(&form.private);
    form.set_text("Name", "Zoë");
    loop {
        let event = tokio::time::timeout(PATIENCE, events.recv()).await.unwrap().unwrap();
        assert_eq!(event.pid, Some(form.pid()));
        if event.kind == EventKind::ContentChanged {
            break;
        }
    }
}
