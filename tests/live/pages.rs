//! What only a browser has: its own controls, and pages that it puts to sleep.

use std::path::Path;
use std::process::Command;

use agent_desktop::testing::PrivateDesktop;
use agent_desktop::{ErrorCode, Role};
use rstest::rstest;
use serde_json::json;

use crate::support::{
    Bystander, Form, PATIENCE, RowChange, Toolkit, chromium, eventually, firefox, serve, stdout_of,
    xdotool,
};

#[rstest]
#[case::chromium(chromium)]
#[case::firefox(firefox)]
fn lists_mixed_boxes_and_editable_regions_end_as_asked(
    #[case] browser: fn(&PrivateDesktop, &str) -> Command,
) {
    let private = PrivateDesktop::start().unwrap();
    let fixtures = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures");
    let (page, site) = serve(&private, &fixtures);
    let app = private.spawn(&mut browser(&private, &format!("{site}/picker.html"))).unwrap();
    let window = private.desktop().locate(app.pid());
    let select = |role, name, option: &str| {
        let outcome = window.by_role(role, name).select(option).timeout(PATIENCE).blocking();
        assert!(outcome.unwrap().is_verified());
    };
    let is_alone = |index: u32| {
        eventually("that option alone", || {
            (page.values("Row", "selected").pop()? == json!([index])).then_some(())
        });
    };
    // All three are selected at first.
    select(Role::ListBox, "Row", "Row Bo");
    is_alone(1);
    for (index, name) in [(2, "Row Cy"), (0, "Row Ann")] {
        window.by_role(Role::Option, name).click().timeout(PATIENCE).blocking().unwrap();
        is_alone(index);
    }
    select(Role::ListBox, "One", "Second");
    let towns = ["Rome", "Umeå", "Nice", "None"];
    towns.iter().for_each(|town| select(Role::ComboBox, "Town", town));

    let unchecked = window.by_role(Role::CheckBox, "All").uncheck().timeout(PATIENCE).blocking();
    assert!(unchecked.unwrap().is_verified());

    let letter = window.by_role(Role::TextField, "Letter");
    assert_eq!(letter.read().blocking().unwrap().value.unwrap(), "Dear Ann,\n\nHello");
    assert!(letter.set_value("Bye\nBo").timeout(PATIENCE).blocking().unwrap().is_verified());
    page.wait_for_log("Letter", "changed", "ByeBo");
    assert_eq!(page.values("One", "changed"), ["Second"]);
    assert_eq!(page.values("Town", "changed"), towns);
    assert_eq!(page.values("All", "toggled"), [true, false]);
}

#[rstest]
#[case::covered_chromium(Toolkit::Chromium, false)]
#[case::covered_firefox(Toolkit::Firefox, false)]
#[case::minimized_chromium(Toolkit::Chromium, true)]
fn a_page_out_of_sight_is_read_as_it_is_now(#[case] toolkit: Toolkit, #[case] minimized: bool) {
    let form = Form::start(toolkit);
    let _bystander = Bystander::start(&form.private);
    let before = form.desktop().snapshot(form.pid()).detached().blocking().unwrap();
    if minimized {
        xdotool(&form.private, &["search", "--onlyvisible", "--name", "^Form", "windowminimize"]);
    } else {
        stdout_of(form.private.command("wmctrl").args(["-r", "Bystander", "-b", "add,fullscreen"]));
    }
    form.wait_for_log("Form", "visibility", "hidden");
    form.set_rows(&["Ann", "Zed", "Cy"], RowChange::Rebind);

    let stale = before.get(Role::Button.named("Delete").in_row("Bo")).unwrap().click();
    assert_eq!(stale.timeout(PATIENCE).blocking().unwrap_err().code(), ErrorCode::StaleRef);
    let window = form.desktop().locate(form.pid());
    let delete = window.get(Role::Button.named("Delete").in_row("Zed"));
    delete.click().timeout(PATIENCE).blocking().unwrap();
    form.wait_for_log("Delete", "clicked", "Zed");
    assert_eq!(form.values("Delete", "clicked").len(), 1);

    let typed =
        window.by_role(Role::TextField, "Name").set_value("Di").timeout(PATIENCE).blocking();
    let expected = if minimized { Err(ErrorCode::PolicyDenied) } else { Ok(true) };
    assert_eq!(typed.map(|it| it.is_verified()).map_err(|it| it.code()), expected);
}

/// Chromium holds back a change that follows another closely.
#[test]
fn a_row_that_chromium_has_just_rebound_is_stale() {
    let form = Form::start(Toolkit::Chromium);
    let window = form.desktop().locate(form.pid());
    for round in 0..8 {
        let name = format!("Bo{round}");
        form.set_rows(&["Ann", &name, "Cy"], RowChange::Rebind);
        let delete = window.get(Role::Button.named("Delete").in_row(&name));
        let delete = delete.target().timeout(PATIENCE).blocking().unwrap();
        form.set_rows(&["Di", &name, "Cy"], RowChange::Rebind);
        form.set_rows(&["Di", "Zed", "Cy"], RowChange::Rebind);
        assert_eq!(delete.click().blocking().unwrap_err().code(), ErrorCode::StaleRef);
    }
    assert_eq!(form.values("Delete", "clicked").len(), 0);
}
