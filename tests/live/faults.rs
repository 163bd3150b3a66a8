//! Faults that need a real toolkit. Those that any desktop can show are in the behaviour suite.

use std::io::Write;
use std::process::Stdio;
use std::time::Duration;

use agent_desktop::testing::PrivateDesktop;
use agent_desktop::{Desktop, ErrorCode, Query, Role, Snapshot, Surface};
use rstest::rstest;
use serde_json::json;

use crate::support::{
    Bystander, Fixture, Form, PATIENCE, RowChange, Toolkit, eventually, python, xdotool,
};

fn look(form: &Form) -> Snapshot<'static> {
    form.desktop().snapshot(form.pid()).timeout(PATIENCE).detached().blocking().unwrap()
}

/// 2,000 clicks in all. Most are on GTK3, where a click need not wait for the one before it.
#[rstest]
#[case::gtk3(Toolkit::Gtk3, 1_700)]
#[case::gtk4(Toolkit::Gtk4, 60)]
#[case::qt6(Toolkit::Qt6, 100)]
#[case::chromium(Toolkit::Chromium, 70)]
#[case::firefox(Toolkit::Firefox, 70)]
fn a_soak_against_changing_rows_hits_no_wrong_target(
    #[case] toolkit: Toolkit,
    #[case] clicks: usize,
) {
    let form = Form::start(toolkit);
    let window = look(&form);
    let a_row = window.get(Role::Button.named("Delete").in_row("Bo")).unwrap();
    let list = std::iter::successors(a_row.parent(), |it| it.parent());
    let list = list.into_iter().find(|it| it.all(Role::Button.named("Delete")).len() == 3).unwrap();

    let mut random = fastrand::Rng::with_seed(clicks as u64);
    let mut people = ["Ann", "Bo", "Bob", "Cy", "Di", "Эд"];
    let (mut tried, mut meant) = (0, Vec::new());
    while tried < clicks {
        let before = list.snapshot().timeout(PATIENCE).blocking().unwrap();
        let swaps = random.usize(0..3);
        (0..swaps).for_each(|_| people.swap(random.usize(0..6), random.usize(0..6)));
        let change = random.choice([
            RowChange::Keep,
            RowChange::Rebind,
            RowChange::Rebind,
            RowChange::Recreate,
        ]);
        form.set_rows(&people[..random.usize(3..=5)], change.unwrap());
        for delete in before.all(Role::Button.named("Delete")) {
            tried += 1;
            match delete.click().timeout(PATIENCE).blocking() {
                Ok(_) => meant.push(delete.row_text().unwrap().to_owned()),
                Err(error) => assert_eq!(error.code(), ErrorCode::StaleRef, "{error}"),
            }
        }
        // A browser drops a click on an element that its page has just removed.
        let fired = crate::support::poll(
            Duration::from_secs(if toolkit.is_web() { 2 } else { 60 }),
            || Some(form.values("Delete", "clicked")).filter(|fired| fired.len() >= meant.len()),
        );
        assert_eq!(fired.unwrap_or_else(|| form.values("Delete", "clicked")), meant);
    }
    assert!(
        (clicks / 10..clicks * 9 / 10).contains(&meant.len()),
        "{} of {tried} fired",
        meant.len()
    );
}

/// Else the next Delete would take the earlier rows too.
#[rstest]
#[case::gtk3("picker_gtk.py", "3", &["Row", "Cell", "Icon"])]
#[case::gtk4("picker_gtk.py", "4", &["Row"])]
#[case::qt5("picker_qt.py", "5", &["Row"])]
#[case::qt6("picker_qt.py", "6", &["Row"])]
fn a_click_leaves_only_its_row_selected(
    #[case] script: &str,
    #[case] version: &str,
    #[case] lists: &[&str],
) {
    let private = PrivateDesktop::start().unwrap();
    let picker = Fixture::start(&private, python(&private, script).arg(version));
    let window = private.desktop().locate(picker.child.pid());
    for list in lists {
        for (index, person) in [(0, "Ann"), (2, "Cy"), (1, "Bo")] {
            let row = window.by_text(format!("{list} {person}")).first();
            row.click().timeout(PATIENCE).blocking().unwrap();
            eventually("that row alone", || {
                (picker.values(list, "selected").pop()? == json!([index])).then_some(())
            });
        }
    }
}

/// A file manager opens what is selected, whichever row was activated.
#[test]
fn a_double_click_on_gtk3_opens_its_own_row() {
    let private = PrivateDesktop::start().unwrap();
    let picker = Fixture::start(&private, python(&private, "picker_gtk.py").arg("3"));
    let window = private.desktop().locate(picker.child.pid());
    window.by_text("Cell Ann").click().timeout(PATIENCE).blocking().unwrap();
    window.by_text("Cell Cy").double_click().timeout(PATIENCE).blocking().unwrap();
    let opened = eventually("the row to open", || picker.values("Cell", "opened").pop());
    assert_eq!(opened, json!([2]));
    // The tab holds the page, whose text is not its name.
    assert_eq!(window.get(Role::Tab).read().blocking().unwrap().name, "");
}

#[rstest]
fn a_huge_list_gives_its_rows_on_screen(
    #[values(Toolkit::Gtk3, Toolkit::Gtk4, Toolkit::Qt5, Toolkit::Qt6)] toolkit: Toolkit,
) {
    let form = Form::start(toolkit);
    form.fill(100_000);
    let snapshot = look(&form);
    let list = snapshot.all(Query::any().named("Fruit"))[0];
    assert!(snapshot.is_complete() && list.truncated, "{snapshot}");
    assert!(list.descendants().len() < 1_000);
    assert!(!list.all(Query::any().named("Cherry").visible()).is_empty(), "{snapshot}");
    snapshot.get(Role::Button.named("Submit")).unwrap().click().blocking().unwrap();
    form.wait_for_event("Submit", "clicked");
}

#[rstest]
fn a_stopped_app_holds_up_nothing_else(
    #[values(Toolkit::Gtk3, Toolkit::Gtk4, Toolkit::Qt6)] toolkit: Toolkit,
) {
    let form = Form::start(toolkit);
    let _bystander = Bystander::start(&form.private);
    let before = look(&form);
    form.app.freeze();

    let briefly = Duration::from_millis(200);
    let mut desktop = form.private.connect().blocking().unwrap();
    let unread = desktop.snapshot(form.pid()).timeout(briefly).blocking().unwrap_err();
    let unsent = before
        .get(Role::Button.named("Submit"))
        .unwrap()
        .click()
        .timeout(briefly)
        .blocking()
        .unwrap_err();
    for error in [unread, unsent] {
        assert_eq!(error.code(), ErrorCode::AppUnresponsive, "{error}");
        assert!(error.delivery().is_retry_safe());
    }
    // Were this to wait for the stopped app, it would end with its deadline and no tree.
    assert!(desktop.snapshot("Bystander").timeout(PATIENCE).blocking().unwrap().is_complete());

    form.app.thaw();
    before.get(Role::Button.named("Play")).unwrap().click().blocking().unwrap();
    form.wait_for_event("Play", "clicked");
    assert_eq!(form.values("Submit", "clicked").len(), 0, "what was called safe to retry landed");
}

#[rstest]
fn a_click_on_text_spares_the_clipboard_and_the_app(
    #[values(Toolkit::Gtk3, Toolkit::Gtk4)] toolkit: Toolkit,
) {
    let form = Form::start(toolkit);
    let mut xclip = form.private.command("xclip");
    let owner = form.private.spawn(
        xclip
            .args(["-quiet", "-selection", "clipboard"])
            .stdin(Stdio::piped())
            .stdout(Stdio::null()),
    );
    owner.unwrap().take_stdin().unwrap().write_all(b"mine").unwrap();
    let paste = || {
        form.private
            .command("xclip")
            .args(["-o", "-selection", "clipboard"])
            .output()
            .unwrap()
            .stdout
    };
    eventually("the clipboard", || (paste() == b"mine").then_some(()));

    form.set_text("Notes", "theirs");
    let snapshot = look(&form);
    for text in [Role::TextField.named("Notes"), Role::StaticText.named("Ready")] {
        if let Err(error) = snapshot.get(text).unwrap().click().blocking() {
            assert_eq!(error.code(), ErrorCode::PolicyDenied, "{error}");
        }
    }
    assert_eq!(form.state()["Notes"], "theirs");
    assert_eq!(paste(), b"mine");
}

#[test]
fn a_gtk3_dialog_outlives_the_handle_that_opened_it_and_a_real_key() {
    let form = Form::start(Toolkit::Gtk3);
    let connect = || -> Desktop { form.private.connect().blocking().unwrap() };
    {
        let mut opener = connect();
        let window = opener.snapshot(form.pid()).blocking().unwrap();
        window.get(Role::Button.named("Ask…")).unwrap().click().blocking().unwrap();
    }
    form.wait_for_event("Question", "opened");
    xdotool(
        &form.private,
        &["search", "--sync", "--onlyvisible", "--name", "^Question$", "windowactivate", "--sync"],
    );
    xdotool(&form.private, &["key", "x"]);
    form.wait_for_log("Answer", "changed", "x");

    let mut desktop = connect();
    let behind = desktop
        .windows_of(form.pid())
        .blocking()
        .unwrap()
        .into_iter()
        .find(|it| it.title == "Form")
        .unwrap();
    let behind = desktop.snapshot(&behind).detached().blocking().unwrap();
    let blocked = behind
        .get(Role::Button.named("Submit"))
        .unwrap()
        .click()
        .timeout(Duration::ZERO)
        .blocking()
        .unwrap_err();
    assert!(blocked.suggestion().unwrap().contains("dialog"), "{blocked}");

    let dialog = desktop.snapshot(form.pid()).surface(Surface::Sheet).blocking().unwrap();
    dialog.get(Role::TextField).unwrap().type_text("y").blocking().unwrap();
    dialog.get(Role::Button.named("OK")).unwrap().click().blocking().unwrap();
    form.wait_for_log("Question", "accepted", "xy");
    assert_eq!(form.values("Submit", "clicked").len(), 0);
}

#[rstest]
#[case("mousepad", Role::MenuItem.named("Save"))]
#[case("gtk4-widget-factory", Role::Button.named("Close").visible())]
fn a_snapshot_right_after_the_start_is_filled(#[case] program: &str, #[case] control: Query) {
    let private = PrivateDesktop::start().unwrap();
    let app = private.spawn(&mut private.app_command(program)).unwrap();
    let mut desktop = private.desktop();
    assert!(
        !desktop.snapshot(app.pid()).timeout(PATIENCE).blocking().unwrap().all(control).is_empty()
    );
}

#[test]
fn a_tree_that_breaks_the_rules_is_read_as_far_as_it_goes() {
    let private = PrivateDesktop::start().unwrap();
    Fixture::start(&private, &mut python(&private, "odd_app.py")).wait_for_event("Odd", "ready");
    let mut desktop = private.desktop();
    for _ in 0..2 {
        let snapshot = desktop.snapshot("odd").timeout(PATIENCE).blocking().unwrap();
        let nodes: Vec<_> = snapshot
            .tree()
            .nodes()
            .map(|node| (node.depth(), node.element().name.as_str()))
            .collect();
        assert_eq!(nodes, [(0, "Odd"), (1, "Loop"), (2, "Inner"), (1, "Future"), (1, "Last")]);
    }
}

#[test]
fn the_same_handle_works_after_the_bus_restarts() {
    let mut form = Form::start(Toolkit::Gtk3);
    let before = look(&form);
    form.private.restart_accessibility_bus().unwrap();
    let error = before.get(Role::Button.named("Submit")).unwrap().click().blocking().unwrap_err();
    assert!(error.delivery().is_retry_safe(), "{error:?}");
    assert_eq!(form.state()["Rows"][0], "Ann", "the app lives");
    assert_eq!(form.values("Submit", "clicked").len(), 0);

    // A running app does not join a new bus.
    form.restart();
    let mut desktop = before.desktop().clone();
    desktop
        .snapshot(form.pid())
        .blocking()
        .unwrap()
        .get(Role::Button.named("Submit"))
        .unwrap()
        .click()
        .blocking()
        .unwrap();
    form.wait_for_event("Submit", "clicked");
}
