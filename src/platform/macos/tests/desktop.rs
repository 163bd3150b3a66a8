//! Permissions, apps, windows, input, pictures and events.

use std::time::Duration;

use futures_util::StreamExt;
use rstest::rstest;

use super::*;
use crate::platform::macos::model::{SCREEN, US};
use crate::platform::macos::os::{MouseAction, OVERLAY_LAYER, Posted, ServerWindow};
use crate::platform::macos::windows::parse_handle;
use crate::platform::{Capture, Held, InputEvent, LaunchRequest, WindowControl};
use crate::testing::Signal;
use crate::{
    Button, ErrorCode, Event, EventKind, Image, KeyCombo, KeyName, Modifiers, PermissionState,
    Point, Rect, Role, Route,
};

const FRENCH: [&str; 2] = ["qsdfhgwxcv@bazeryt&é\"'§(-çè)!à", "QSDFHGWXCV#BAZERYT123465_97°80"];
const RUSSIAN: [&str; 2] = ["фыварпячсм", "ФЫВАРПЯЧСМ"];

fn rig() -> Rig {
    Rig::new([Widget::button("Go")])
}

fn send(rig: &Rig, events: &[InputEvent]) -> Result<Vec<(Posted, Modifiers)>> {
    for event in events {
        rig.platform(async |mac| mac.input.send(*event).await)?;
    }
    Ok(rig.model.script().posted.drain(..).map(|(event, held, _)| (event, held)).collect())
}

#[test]
fn without_the_permissions_each_call_says_how_to_get_them() {
    let rig = rig();
    rig.model.script().is_untrusted = true;
    rig.model.script().may_not_record = true;
    let permissions = rig.desktop.permissions().blocking().unwrap();
    assert_eq!(permissions.accessibility.state, PermissionState::Denied);
    assert!(matches!(rig.desktop.capabilities().blocking().unwrap().input, Route::Unavailable(_)));

    let window = rig.window();
    let read = rig.desktop.clone().snapshot("app").blocking().unwrap_err();
    let typed = rig.platform(async |mac| mac.input.type_text("lost").await).unwrap_err();
    let pictured =
        rig.platform(async |mac| mac.screen.capture(Capture::Window(&window)).await.map(drop));
    let (accessibility, recording) = (permissions.accessibility, permissions.screen_recording);
    for (error, needed) in
        [(read, &accessibility), (typed, &accessibility), (pictured.unwrap_err(), &recording)]
    {
        assert_eq!(error.code(), ErrorCode::PermDenied);
        assert_eq!(error.suggestion(), needed.suggestion.as_deref());
    }

    rig.model.script().is_untrusted = false;
    rig.snapshot().get(Role::Button).unwrap();
    rig.model.script().is_untrusted = true;
    assert_eq!(
        rig.desktop.clone().snapshot("app").blocking().unwrap_err().code(),
        ErrorCode::PermDenied
    );
}

#[test]
fn a_window_is_moved_maximized_restored_and_closed() {
    let rig = rig();
    rig.model.scripted.launch("other", Widget::window("Other"));
    let handle = rig.window().handle.unwrap();
    let after = |change| {
        rig.platform(async |mac| mac.windows.control(&handle, change).await).unwrap();
        rig.window()
    };
    after(WindowControl::Move(Point::new(50, 60)));
    let small = after(WindowControl::Resize { width: 300, height: 200 });
    assert_eq!((small.bounds, small.maximized), (Some(Rect::new(50, 60, 300, 200)), false));
    let large = after(WindowControl::Maximize);
    assert!(large.maximized && large.bounds.unwrap().width == SCREEN.width);
    assert_eq!(after(WindowControl::Restore), small);
    assert!(after(WindowControl::Minimize).minimized);
    assert!(after(WindowControl::Focus).focused);

    let found = rig.platform(async |mac| {
        Ok([mac.windows.active().await?, mac.windows.at(Point::new(55, 65)).await?])
    });
    assert_eq!(found.unwrap().map(|window| window.unwrap().key), [handle.clone(), handle.clone()]);

    let close =
        || rig.platform(async |mac| mac.windows.control(&handle, WindowControl::Close).await);
    close().unwrap();
    assert_eq!(rig.app.log(), [("Main", Signal::Closed)]);
    assert_eq!(close().unwrap_err().code(), ErrorCode::WindowNotFound);
}

#[rstest]
fn a_window_that_lets_clicks_through_is_in_the_way_only_without_the_hit_test(
    #[values(false, true)] lacks_skylight: bool,
) {
    let rig = rig();
    let dock = ServerWindow { pid: 1, layer: 20, bounds: SCREEN, ..ServerWindow::default() };
    rig.model.script().floating.push(dock);
    rig.model.script().lacks_skylight = lacks_skylight;
    let middle = rig.window().bounds.unwrap().center();
    let found =
        rig.platform(async |mac| Ok([mac.windows.active().await?, mac.windows.at(middle).await?]));
    let pid = rig.app.pid();
    assert_eq!(
        found.unwrap().map(|it| it.unwrap().pid.unwrap()),
        [pid, if lacks_skylight { 1 } else { pid }]
    );
}

#[rstest]
fn neither_the_overlay_nor_a_clear_window_is_in_the_way(
    #[values(false, true)] lacks_skylight: bool,
) {
    let rig = rig();
    let over_all = ServerWindow { number: 1, bounds: SCREEN, ..ServerWindow::default() };
    rig.model.script().floating = vec![
        ServerWindow { pid: std::process::id(), layer: OVERLAY_LAYER, ..over_all.clone() },
        ServerWindow { pid: rig.app.pid(), number: 2, is_clear: true, ..over_all },
    ];
    rig.model.script().lacks_skylight = lacks_skylight;
    let window = rig.window();
    let middle = window.bounds.unwrap().center();
    let found =
        rig.platform(async |mac| Ok([mac.windows.active().await?, mac.windows.at(middle).await?]));
    assert_eq!(found.unwrap().map(|it| window.is(&it.unwrap())), [true, true]);
}

#[test]
fn without_window_numbers_actions_work_and_what_needs_a_number_is_refused() {
    let rig = Rig::new([Widget::button("Go"), Widget::button("Drawn").needs_physical_input()]);
    rig.fail(AxError::NOT_IMPLEMENTED, |_, call| *call == Call::WindowNumber);
    let (snapshot, window) = (rig.snapshot(), rig.window());
    let click = |name| snapshot.get(Role::Button.named(name)).unwrap().click().blocking();
    click("Go").unwrap();
    let refusals = [
        click("Drawn").unwrap_err(),
        rig.desktop.close_window(&window).blocking().unwrap_err(),
        rig.desktop.screenshot(&window).blocking().unwrap_err(),
    ];
    assert_eq!(refusals.map(|error| error.code()), [ErrorCode::PlatformNotSupported; 3]);
    assert_eq!(rig.app.log(), [("Go", Signal::Clicked)]);
}

#[test]
fn a_window_is_focused_and_closed_though_its_app_reports_errors() {
    let rig = rig();
    rig.model.scripted.launch("other", Widget::window("Other"));
    rig.model.script().after = Some(Box::new(|_, call| {
        matches!(call, Call::Perform(_)).then_some(AxError::INVALID_ELEMENT)
    }));
    let window = rig.window();
    assert!(rig.desktop.focus_window(&window).blocking().unwrap().target.focused);
    assert!(rig.desktop.close_window(&window).blocking().unwrap().outcome.is_verified());
}

#[test]
fn a_minimized_window_has_not_closed_because_its_app_is_busy() {
    let rig = rig();
    let window = rig.desktop.minimize_window(&rig.window()).blocking().unwrap().target;
    let (pid, number) = parse_handle(window.handle.as_ref().unwrap()).unwrap();
    rig.model.script().off_screen.push(ServerWindow { pid, number, ..ServerWindow::default() });
    rig.fail(AxError::CANNOT_COMPLETE, |_, _| true);
    let listed = rig.desktop.windows_of(pid).blocking().unwrap();
    assert_eq!(Vec::from_iter(listed.iter().map(|it| (it.id, it.minimized))), [(window.id, true)]);
}

#[test]
fn files_are_opened_as_documents_and_anything_else_is_an_argument() {
    let rig = rig();
    let editor = rig.model.scripted.install("Editor", Widget::window("Untitled"));
    let file = tempfile::NamedTempFile::new().unwrap();
    let launch = |arg: &str| {
        let request = LaunchRequest {
            app: "Editor".into(),
            args: vec![arg.into()],
            ..LaunchRequest::default()
        };
        let spawned = rig.platform(async |mac| mac.apps.spawn(&request).await).unwrap();
        assert_eq!(spawned.process.unwrap().pid, editor.pid());
        rig.model.script().opened.pop().unwrap()
    };
    let opened = launch(file.path().to_str().unwrap());
    assert_eq!((opened.documents.len(), opened.args.len(), opened.new_instance), (1, 0, false));
    let opened = launch("--safe-mode");
    assert_eq!((opened.documents.len(), opened.args.len(), opened.new_instance), (0, 1, true));
    assert_eq!(opened.env, [("LANG".into(), "C".into())]);

    let app = rig.desktop.app(editor.pid()).blocking().unwrap();
    rig.platform(async |mac| mac.apps.quit(&app, false).await).unwrap();
    assert!(!editor.is_running());
}

#[rstest]
#[case::us(US, 'a', Some((0x00, Modifiers::META)))]
#[case::a_symbol_that_needs_shift(US, '?', Some((0x2c, Modifiers::META | Modifiers::SHIFT)))]
#[case::not_the_key_that_quits(FRENCH, 'a', Some((0x0c, Modifiers::META)))]
#[case::no_latin_letters(RUSSIAN, 'c', Some((0x08, Modifiers::META)))]
#[case::not_another_latin_key(["qsdf", "QSDF"], 'a', None)]
#[case::no_such_key(US, 'ж', None)]
fn a_shortcut_follows_the_layout(
    #[case] layout: [&'static str; 2],
    #[case] letter: char,
    #[case] expected: Option<(u16, Modifiers)>,
) {
    let rig = rig();
    rig.model.script().layout = Some(layout);
    let sent = send(
        &rig,
        &[KeyName::Meta, KeyName::Char(letter)].map(|key| InputEvent::Down(Held::Key(key))),
    );
    let key = |(code, held)| (Posted::Key { code, down: true, text: String::new() }, held);
    assert_eq!(sent.ok().and_then(|mut events| events.pop()), expected.map(key));
}

#[test]
fn pointer_events_carry_the_click_count_the_drag_and_the_modifiers() {
    let rig = rig();
    let (here, there, left) = (Point::new(5, 5), Point::new(90, 5), Held::Button(Button::Left));
    let shift = Held::Key(KeyName::Shift);
    let mut devices = crate::platform::macos::input::Devices::default();
    use InputEvent::*;
    for event in [
        Move(here),
        Down(left),
        Up(left),
        Down(left),
        Down(shift),
        Move(there),
        Up(shift),
        Up(left),
        Down(left),
    ] {
        devices.send(&rig.model, event).unwrap();
    }
    let mouse = |(event, held)| match event {
        Posted::Mouse { action, clicks, .. } => Some((action, clicks, held == Modifiers::SHIFT)),
        _ => None,
    };
    let (down, up) = (MouseAction::Down(Button::Left), MouseAction::Up(Button::Left));
    let drag = (MouseAction::Drag(Button::Left), 1, true);
    assert_eq!(
        Vec::from_iter(send(&rig, &[]).unwrap().into_iter().filter_map(mouse)),
        [
            (MouseAction::Move, 0, false),
            (down, 1, false),
            (up, 1, false),
            (down, 2, false),
            drag,
            (up, 2, false),
            (down, 1, false)
        ]
    );
}

#[test]
fn the_wheel_turns_where_the_pointer_was_sent_and_ten_lines_at_a_time() {
    let (rig, at) = (rig(), Point::new(40, 50));
    let sent = send(&rig, &[InputEvent::Move(at), InputEvent::Wheel { dx: 2, dy: -13 }]).unwrap();
    let turn = |up, left| (Posted::Wheel { at, up, left }, Modifiers::empty());
    assert_eq!(sent[1..], [turn(-10, -2), turn(-3, 0)]);
}

#[test]
fn a_shortcut_follows_the_letters_that_command_moves() {
    let rig = rig();
    rig.model.script().layout = Some(["aoeudi;qjk§x", "AOEUDI:QJK±X"]);
    rig.model.script().command_layout = Some(US[0]);
    rig.desktop.press("cmd+x").window(&rig.window()).blocking().unwrap();
    assert!(matches!(rig.model.script().posted[0].0, Posted::Key { code: 0x07, .. }));
}

#[test]
fn a_key_is_not_pressed_late_in_an_app_that_hung() {
    let rig = rig();
    let (window, combo) = (rig.window(), KeyCombo::from(KeyName::Return));
    let (app, (asked, is_asking)) = (rig.app.clone(), tokio::sync::oneshot::channel());
    let mut asked = Some(asked);
    rig.model.script().before = Some(Box::new(move |_, _| {
        asked.take().map(|asked| (app.freeze(), asked.send(()))).and(None)
    }));
    let gave_up = rig.platform(async |mac| {
        Ok(tokio::select! {
            _ = mac.input.press_in(&window, &combo) => false,
            _ = is_asking => true,
        })
    });
    assert!(gave_up.unwrap());
    rig.app.thaw();
    // This waits for the abandoned job, which is on the same thread.
    rig.snapshot();
    assert_eq!(rig.model.script().posted, []);
}

#[test]
fn keys_go_to_a_process_only_if_it_would_give_them_to_the_window_meant() {
    let rig = rig();
    let main = rig.window();
    let bystander = rig.model.scripted.launch("other", Widget::window("Other"));
    let combo = KeyCombo { modifiers: Modifiers::META, key: KeyName::Char('s') };
    let press = || rig.platform(async |mac| mac.input.press_in(&main, &combo).await).unwrap();
    assert!(press());
    rig.app.ui(|ui| ui.open(Widget::window("Second")));
    assert!(!press());
    assert_eq!(rig.app.log(), [("Main", Signal::Key(combo))]);
    assert!(bystander.log().is_empty());
}

#[test]
fn a_window_is_pictured_by_its_number_and_one_overlay_shows_at_a_time() {
    let Rig { model, desktop, .. } = {
        let rig = rig();
        let (window, area) = (rig.window(), Rect::new(1, 2, 3, 4));
        let shown = rig.platform(async |mac| {
            mac.screen.overlay(Some((&Image::default(), SCREEN))).await?;
            mac.screen.overlay(Some((&Image::default(), area))).await?;
            mac.screen.capture(Capture::Window(&window)).await
        });
        assert_eq!(f64::from(shown.unwrap().width), window.bounds.unwrap().width * 2.0);
        assert_eq!(rig.model.script().overlays, [None, Some(area)]);
        rig
    };
    drop(desktop);
    assert_eq!(model.script().overlays, [None, None]);
}

#[test]
fn events_come_from_running_apps_and_tell_of_new_ones_despite_a_hung_one() {
    let rig = rig();
    rig.model.scripted.launch("hung", Widget::window("Hung")).freeze();
    let watched = rig.platform(async |mac| {
        let mut events = mac.accessibility.watch(None).await?.map(|it| it.event);
        let mut wait_for = async |kind, pid| {
            let wanted = Event { kind, pid: Some(pid) };
            let arrives = async { while events.next().await != Some(wanted) {} };
            tokio::time::timeout(Duration::from_secs(30), arrives).await.unwrap();
        };
        rig.app.ui(|ui| ui.edit(ui.get(Role::Button)).name = "Stop".into());
        wait_for(EventKind::ContentChanged, rig.app.pid()).await;
        let new = rig.model.scripted.launch("new", Widget::window("New"));
        wait_for(EventKind::AppsChanged, new.pid()).await;
        Ok(())
    });
    watched.unwrap();
}

#[test]
fn real_keys_go_to_a_sheet_of_the_window_meant_and_to_no_other() {
    let field = || Widget::text_field("").state(crate::States::FOCUSED);
    let rig = Rig::new([field().id("meant")]);
    let main = rig.window();
    rig.app.ui(|ui| ui.open(Widget::new(Role::MenuBar, "")));
    rig.app.ui(|ui| ui.open(Widget::window("Second").child(field().id("other"))));
    // A sheet is a window only to the window server.
    let sheet = ServerWindow { pid: rig.app.pid(), number: 1, ..ServerWindow::default() };
    rig.model.script().floating.push(sheet);
    rig.desktop.type_text("x").window(&main).blocking().unwrap();
    let value = |id| rig.app.ui(|ui| ui.value(ui.get(Query::any().id(id))).to_owned());
    assert_eq!([value("meant"), value("other")], ["x", ""]);
}
