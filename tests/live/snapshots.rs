//! Finding apps and windows, and what is said when that fails.

use std::collections::BTreeSet;
use std::fs;
use std::process::Command;
use std::time::Duration;

use agent_desktop::testing::PrivateDesktop;
use agent_desktop::{ErrorCode, Role, States, Tree, WindowId};
use rstest::rstest;

use crate::support::{Bystander, Form, PATIENCE, Toolkit, chromium, eventually, firefox, serve};

#[test]
fn an_app_answers_to_each_of_its_names() {
    let (private, app) = PrivateDesktop::with_app("gtk3-widget-factory", &[]).unwrap();
    let form = Form::start_unread(private, Toolkit::Gtk3);
    let desktop = form.desktop();
    let pid_of =
        |name: &str| desktop.app(name).timeout(PATIENCE).blocking().map(|app| app.process.pid);

    eventually("the Form on the bus", || pid_of(" fORM ").ok());
    for name in ["form_gtk", "Form", &form.pid().to_string()] {
        assert_eq!(pid_of(name).unwrap(), form.pid(), "{name}");
    }
    for name in ["GTK3-Widget-Factory", "widget factory"] {
        assert_eq!(pid_of(name).unwrap(), app.process.pid, "{name}");
    }
    let unknown = pid_of("gtk3-wigdet-factory").unwrap_err();
    assert_eq!(unknown.code(), ErrorCode::AppNotFound);
    assert!(unknown.candidates()[0].starts_with("gtk3-widget-factory"), "{unknown}");
}

#[rstest]
fn several_windows_are_ambiguous_until_one_is_named(
    #[values(Toolkit::Gtk3, Toolkit::Gtk4, Toolkit::Qt5)] toolkit: Toolkit,
) {
    let form = Form::start(toolkit);
    let mut desktop = form.desktop();
    form.open_second_window();
    desktop.wait().for_window("Second").timeout(PATIENCE).blocking().unwrap();
    let _bystander = Bystander::start(&form.private);

    let error = desktop.snapshot(form.pid()).blocking().unwrap_err();
    assert_eq!(error.code(), ErrorCode::AmbiguousTarget, "{error}");
    let second = error.candidates().iter().find(|window| window.contains("Second")).unwrap();
    let id: WindowId = second.split(' ').next().unwrap().parse().unwrap();
    let snapshot = desktop.snapshot(form.pid()).window(id).blocking().unwrap();
    snapshot.get(Role::Button.named("Other")).unwrap();
}

#[test]
fn an_app_without_a_tree_is_told_how_to_get_one() {
    let private = PrivateDesktop::start().unwrap();
    private.spawn(private.app_command("mousepad").env("NO_AT_BRIDGE", "1")).unwrap();
    let mut desktop = private.desktop();
    let window = desktop.wait().for_window("Mousepad").timeout(PATIENCE).blocking().unwrap();
    assert!(!window.is_accessible());
    let error =
        desktop.snapshot("mousepad").timeout(Duration::from_millis(200)).blocking().unwrap_err();
    assert!(error.message().contains("no accessibility tree in 200 ms"), "{error}");
    assert!(error.suggestion().unwrap().contains("launch"));
}

fn shape(tree: &Tree) -> BTreeSet<(usize, usize, String)> {
    let below_root = tree.nodes().enumerate().skip(1);
    below_root.map(|(index, node)| (index, node.depth(), node.element().to_string())).collect()
}

/// The first read of a GTK4 app is a walk, and later ones come from its bulk reply. A depth limit
/// starts any read as a walk.
#[rstest]
fn the_bulk_reply_and_a_walk_give_one_tree(
    #[values(Toolkit::Gtk3, Toolkit::Gtk4)] toolkit: Toolkit,
) {
    let form = Form::start_unread(PrivateDesktop::start().unwrap(), toolkit);
    let mut desktop = form.desktop();
    let walked = shape(
        desktop.snapshot(form.pid()).max_depth(500).timeout(PATIENCE).blocking().unwrap().tree(),
    );
    for _ in 0..2 {
        let bulk = shape(desktop.snapshot(form.pid()).timeout(PATIENCE).blocking().unwrap().tree());
        assert_eq!(
            bulk.symmetric_difference(&walked).take(4).collect::<Vec<_>>(),
            Vec::<&_>::new()
        );
    }
}

/// ATK never frees a connection, so every run of a command line would slow the app for good.
#[test]
fn only_a_process_that_asks_much_connects_to_the_app_itself() {
    let (private, app) = PrivateDesktop::with_app("mousepad", &[]).unwrap();
    let socket = format!("/at-spi2-socket-{}", app.process.pid);
    let connections = || {
        let all = fs::read_to_string("/proc/net/unix").unwrap();
        all.lines().filter(|line| line.ends_with(&socket)).count() - 1
    };
    let mut desktop = private.connect().blocking().unwrap();
    let mut read = || drop(desktop.snapshot(&app).timeout(PATIENCE).blocking().unwrap());
    read();
    let before = connections();
    (0..20).for_each(|_| read());
    assert_eq!(connections(), before + 1);
}

const SECOND_PAGE: &str = r#"<!doctype html><title>Second</title><button>Top</button>
<footer style="margin-top: 5000px; height: 50px"><p>Far <a href="first.html">down</a></p>
<div><p>Note</p><button style="position: fixed; top: 60px">Chat</button></div></footer>"#;

/// Chromium's bulk reply lacks a page that was loaded after the first read.
#[rstest]
#[case::chromium(chromium)]
#[case::firefox(firefox)]
fn a_page_is_read_whole_after_a_navigation(#[case] browser: fn(&PrivateDesktop, &str) -> Command) {
    let private = PrivateDesktop::start().unwrap();
    let first = r#"<!doctype html><title>First</title><a href="second.html">Onward</a>"#;
    fs::write(private.home().join("first.html"), first).unwrap();
    fs::write(private.home().join("second.html"), SECOND_PAGE).unwrap();
    let (_server, site) = serve(&private, private.home());
    let app = private.launch(&mut browser(&private, &format!("{site}/first.html"))).unwrap();
    let mut desktop = private.desktop();
    let on_page = |role: Role, name| role.named(name).within(Role::WebArea);
    let window = desktop.locate(&app);
    window.get(on_page(Role::Link, "Onward")).click().timeout(PATIENCE).blocking().unwrap();
    window.get(on_page(Role::Link, "down")).target().timeout(PATIENCE).blocking().unwrap();

    let whole = desktop.snapshot(&app).timeout(PATIENCE).blocking().unwrap();
    assert!(whole.all(on_page(Role::Link, "Onward").not_state(States::HIDDEN)).is_empty());
    whole.get(on_page(Role::Button, "Chat")).unwrap();
    // A depth limit reads node by node.
    let page = |tree: &Tree| {
        let page = tree.get(Role::WebArea.named("Second")).unwrap();
        page.outline().stable().to_string()
    };
    let outlined = page(whole.tree());
    let walked = desktop.snapshot(&app).max_depth(500).timeout(PATIENCE).blocking().unwrap();
    assert_eq!(outlined, page(walked.tree()));
    // The browser tells what is on screen a moment after the content.
    eventually("only what is on screen", || {
        let visible = desktop.snapshot(&app).visible().blocking().ok()?;
        let count = |role, name| visible.all(on_page(role, name)).len();
        let counts = [(Role::Button, "Top"), (Role::Button, "Chat"), (Role::Link, "down")];
        (counts.map(|(role, name)| count(role, name)) == [1, 1, 0]).then_some(())
    });
}
