//! What whole apps are made of and a form is not: tool bars, docks, menu buttons and info bars.

use std::time::Duration;

use agent_desktop::testing::PrivateDesktop;
use agent_desktop::{Delivery, Locator, Role, States, expect};
use rstest::rstest;

use crate::support::{Bystander, Fixture, PATIENCE, python};

struct Editor {
    app: Locator,
    fixture: Fixture,
    private: PrivateDesktop,
}

fn editor(script: &str, args: &[&str]) -> Editor {
    let private = PrivateDesktop::start().unwrap();
    let fixture = Fixture::start(&private, python(&private, script).args(args));
    let app = private.desktop().locate(fixture.child.pid());
    expect(&app.get(Role::TextField)).to_be_visible().timeout(PATIENCE).blocking().unwrap();
    Editor { app, fixture, private }
}

fn click(locator: Locator) {
    locator.click().timeout(PATIENCE).blocking().unwrap();
}

/// Many apps listen only for `clicked`, which Qt's own action does not emit.
#[rstest]
fn qt_options_are_chosen_as_a_person_would(#[values("5", "6")] version: &str) {
    let private = PrivateDesktop::start().unwrap();
    let fixture = Fixture::start(&private, python(&private, "options_qt.py").arg(version));
    let app = private.desktop().locate(fixture.child.pid());
    let date = app.get(Role::Incrementor).read().timeout(PATIENCE).blocking().unwrap();
    assert_eq!(date.value.as_deref(), Some("2000-01-01"));

    let bystander = Bystander::start(&private);
    for name in ["Box", "Radio", "Keyless"] {
        assert!(app.by_label(name).check().timeout(PATIENCE).blocking().unwrap().is_verified());
        fixture.wait_for_log(name, "clicked", true);
    }
    bystander.assert_undisturbed();

    // A separator and a disabled option come before these.
    for town in ["Rome", "Nice"] {
        app.get(Role::ComboBox).select(town).timeout(PATIENCE).blocking().unwrap();
        fixture.wait_for_log("Town", "changed", town);
    }
    assert_eq!(fixture.values("Town", "changed"), ["Rome", "Nice"]);
}

#[rstest]
fn a_qt_command_that_waits_in_a_dialog_is_delivered(#[values("5", "6")] version: &str) {
    let Editor { app, fixture, private: _private } = editor("editor_qt.py", &[version]);
    assert_eq!(app.get(Role::Window).all().timeout(PATIENCE).blocking().unwrap().len(), 1);

    for role in [Role::Button, Role::MenuItem] {
        click(app.include_hidden().by_role(role, "Rename"));
        let dialog = app.get(Role::Dialog);
        dialog.get(Role::TextField).set_value(role.as_str()).timeout(PATIENCE).blocking().unwrap();
        click(dialog.by_role(Role::Button, "OK"));
        fixture.wait_for_log("Rename", "answered", role.as_str());
    }
}

#[rstest]
fn a_qt_tree_changes_only_where_it_does(#[values("5", "6")] version: &str) {
    let Editor { app: _, fixture, private } = editor("editor_qt.py", &[version]);
    let mut desktop = private.desktop();
    let mut window = desktop.snapshot(fixture.child.pid()).timeout(PATIENCE).blocking().unwrap();
    window.get(Role::TreeItem.named("Plan")).unwrap();
    let diff = window.refresh().timeout(PATIENCE).blocking().unwrap();
    assert!(diff.added().is_empty() && diff.removed().is_empty(), "{diff}");
}

#[test]
fn a_gtk4_menu_button_is_one_button_whether_open_or_closed() {
    let Editor { app, fixture, private: _private } = editor("editor_gtk4.py", &[]);
    let menu = app.by_role(Role::Button, "Menu").target().timeout(PATIENCE).blocking().unwrap();
    for open in [true, false] {
        menu.click().timeout(PATIENCE).blocking().unwrap();
        fixture.wait_for_log("Menu", "open", open);
        assert_eq!(menu.read().timeout(PATIENCE).blocking().unwrap().role, Role::Button);
    }
}

#[test]
fn a_closed_gtk4_info_bar_is_hidden_and_takes_no_click() {
    let Editor { app, fixture, private: _private } = editor("editor_gtk4.py", &[]);
    let retry = app.include_hidden().by_role(Role::Button, "Retry");
    expect(&retry).to_have_state(States::HIDDEN).timeout(PATIENCE).blocking().unwrap();
    let target = retry.target().timeout(PATIENCE).blocking().unwrap();
    let refusal = target.click().timeout(Duration::from_millis(500)).blocking().unwrap_err();
    assert_eq!(refusal.delivery(), Delivery::NotDelivered);

    click(app.by_role(Role::Button, "Fail"));
    expect(&app.by_text("Could not save")).to_be_visible().timeout(PATIENCE).blocking().unwrap();
    target.click().timeout(PATIENCE).blocking().unwrap();
    fixture.wait_for_log("Retry", "clicked", ());
}

#[test]
fn gtk4_types_pass_for_neither_names_nor_roles() {
    let Editor { app, fixture, private: _private } = editor("editor_gtk4.py", &[]);
    assert_eq!(app.get(Role::TextField).read().timeout(PATIENCE).blocking().unwrap().name, "");
    click(app.by_role(Role::Button, "Choose"));
    click(app.get(Role::Dialog).by_role(Role::Button, "Keep"));
    fixture.wait_for_log("Keep", "clicked", ());
}
