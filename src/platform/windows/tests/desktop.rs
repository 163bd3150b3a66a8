//! Windows, input, pictures, launching, events and the shell.

use futures_util::StreamExt;
use rstest::rstest;

use super::super::api::{
    Bitmap, Hwnd, Installed, Message, RawInput, Source, Win32, WinEvent, WindowInfo,
};
use super::super::toplevel::{CORE, FRAME};
use super::model::{BORDER, Model};
use super::start;
use crate::platform::{
    Capture, Environment, Held, InputEvent, LaunchRequest, Platform, WindowControl,
};
use crate::testing::{Signal, Widget};
use crate::{
    Button, Delivery, ErrorCode, EventKind, Image, KeyName, Point, Rect, Role, States, Surface,
    Window, WindowKind,
};

const VISIBLE: u32 = 0x1000_0000;
const DISABLED: u32 = 0x0800_0000;
const POPUP: u32 = 0x8000_0000;

fn platform(model: &Model) -> Platform {
    model.platform(Environment::default())
}

async fn windows(platform: &Platform) -> Vec<Window> {
    platform.windows.list(&platform.apps.list().await.unwrap()[0]).await.unwrap()
}

fn bare(hwnd: i32, pid: u32, class: &str) -> WindowInfo {
    let (hwnd, outer) = (Hwnd(hwnd), Rect::new(0, 0, 9, 9));
    WindowInfo {
        hwnd,
        root: hwnd,
        pid,
        class: class.into(),
        style: VISIBLE,
        outer,
        ..WindowInfo::default()
    }
}

fn key(code: u8, up: bool) -> RawInput {
    RawInput::Key { code: code.into(), extended: false, up }
}

#[rstest]
#[case("Any", VISIBLE, 0, Some(WindowKind::Normal))]
#[case("Borderless", VISIBLE | POPUP, 0, Some(WindowKind::Normal))]
#[case("Flyout", VISIBLE | POPUP, 0x80, Some(WindowKind::Popup))]
#[case("#32768", VISIBLE | POPUP, 0, Some(WindowKind::Popup))]
#[case("#32770", VISIBLE, 0, Some(WindowKind::Dialog))]
#[case("Overlay", VISIBLE, 0x8_0020, None)]
#[case("Progman", VISIBLE, 0, None)]
#[case("Hidden", 0, 0, None)]
fn windows_have_kinds(
    #[case] class: &str,
    #[case] style: u32,
    #[case] extended_style: u32,
    #[case] kind: Option<WindowKind>,
) {
    let window = WindowInfo { style, extended_style, ..bare(1, 1, class) };
    assert_eq!(window.kind(), kind);
    assert_eq!(WindowInfo { cloaked: true, ..window }.kind(), None);
}

#[rstest]
fn a_store_app_owns_its_frame_even_while_minimized(#[values(900, 901)] root: i32) {
    let (model, app, desktop) = start([]);
    let title = String::from("Calculator");
    let core = WindowInfo {
        root: Hwnd(root),
        title: title.clone(),
        cloaked: true,
        ..bare(901, app.pid(), CORE)
    };
    model.setup().bare = vec![WindowInfo { title, ..bare(900, 4, FRAME) }, core];
    assert_eq!(desktop.app("calculator").blocking().unwrap().process.pid, app.pid());
}

#[tokio::test]
async fn a_window_is_placed_by_its_visible_frame() {
    let (model, _app, _) = start([]);
    let platform = platform(&model);
    let window = windows(&platform).await.remove(0);
    let (handle, seen) = (window.handle.unwrap(), window.bounds.unwrap());
    for change in [
        WindowControl::Move(Point::new(100, 50)),
        WindowControl::Resize { width: 300, height: 200 },
    ] {
        platform.windows.control(&handle, change).await.unwrap();
    }
    let moved = Rect::new(100.0 - BORDER, 50, seen.width + 2.0 * BORDER, seen.height + BORDER);
    let resized = Rect::new(seen.x - BORDER, seen.y, 300.0 + 2.0 * BORDER, 200.0 + BORDER);
    assert_eq!(model.setup().messages, [moved, resized].map(Message::Place));
}

#[tokio::test]
async fn quitting_does_not_answer_an_open_dialog() {
    let (model, app, _) = start([]);
    let platform = platform(&model);
    let dialog = app.ui(|ui| ui.open(Widget::dialog("Save?")));
    let listed = platform.apps.list().await.unwrap().remove(0);
    assert_eq!(
        platform.apps.quit(&listed, false).await.unwrap_err().code(),
        ErrorCode::ActionFailed
    );
    assert_eq!(app.log().len(), 0);
    app.ui(|ui| ui.remove(dialog));
    platform.apps.quit(&listed, false).await.unwrap();
    assert!(!app.is_running());
}

#[rstest]
#[tokio::test]
async fn the_pointer_reaches_each_pixel_of_each_monitor(#[values(-1280, -1, 0, 777, 1919)] x: i32) {
    let (model, _app, _) = start([]);
    let input = platform(&model).input;
    input.send(InputEvent::Move(Point::new(x, 1079))).await.unwrap();
    assert_eq!(model.scripted.pointer(), Point::new(x, 1079));
    let error = input.send(InputEvent::Move(Point::new(x, 1080))).await.unwrap_err();
    assert_eq!(error.code(), ErrorCode::InvalidArgs);
}

#[rstest]
#[case(Held::Key(KeyName::Char('?')), vec![key(0xa0, false), key(b'7', false), key(b'7', true), key(0xa0, true)])]
#[case(Held::Key(KeyName::Char('c')), vec![key(b'C', false), key(b'C', true)])]
#[case(Held::Button(Button::Left), [0x8, 0x10].map(|flags| RawInput::Mouse { flags, x: 0, y: 0, data: 0 }).into())]
#[tokio::test]
async fn input_follows_the_users_settings(#[case] held: Held, #[case] expected: Vec<RawInput>) {
    let (model, _app, _) = start([]);
    let input = platform(&model).input;
    model.setup().swapped_buttons = true;
    input.send(InputEvent::Down(held)).await.unwrap();
    model.setup().swapped_buttons = false;
    input.release(held);
    assert_eq!(model.setup().inputs, expected);
}

#[tokio::test]
async fn input_to_an_elevated_app_is_no_false_success() {
    let (model, app, _) = start([]);
    model.setup().elevated = Some(app.pid());
    let error = platform(&model).input.type_text("a").await.unwrap_err();
    assert_eq!(error.code(), ErrorCode::PermDenied);
    assert_eq!(model.setup().inputs, []);
}

#[tokio::test]
async fn only_a_plain_key_is_posted_to_a_standard_control() {
    let (model, _app, _) = start([Widget::text_area("Notes").state(States::FOCUSED)]);
    let platform = platform(&model);
    let window = windows(&platform).await.remove(0);
    let shortcut = crate::KeyCombo { modifiers: crate::Modifiers::CTRL, key: KeyName::Char('s') };
    assert!(!platform.input.press_in(&window, &shortcut).await.unwrap());
    assert!(platform.input.press_in(&window, &KeyName::End.into()).await.unwrap());
    assert_eq!(model.setup().messages, [Message::Key { code: 0x23, extended: true }]);
}

#[tokio::test]
async fn a_black_picture_is_no_picture() {
    let (model, _app, _) = start([]);
    let platform = platform(&model);
    let window = windows(&platform).await.remove(0);
    let hwnd = model.foreground().unwrap();
    let filled =
        |pixel: [u8; 4]| Bitmap { width: 614, height: 1007, bgra: pixel.repeat(614 * 1007) };
    model.setup().pictures = vec![(Source::Printed(hwnd), filled([0; 4]))];
    assert!(platform.screen.capture(Capture::Window(&window)).await.is_err());

    model.setup().pictures.push((Source::Surface(hwnd), filled([1, 2, 3, 0])));
    let image = platform.screen.capture(Capture::Window(&window)).await.unwrap();
    assert_eq!((image.width, image.height, &image.rgba[..4]), (600, 1000, &[3, 2, 1, 255][..]));
}

#[tokio::test]
async fn the_picture_of_a_stretched_window_has_no_black_margin() {
    let (model, _app, _) = start([]);
    let platform = platform(&model);
    let window = windows(&platform).await.remove(0);
    let is_drawn = |index: usize| index % 614 < 307 && index / 614 < 504;
    let bgra = (0..614 * 1007).flat_map(|index| [u8::from(is_drawn(index)); 4]).collect();
    let source = Source::Printed(model.foreground().unwrap());
    model.setup().pictures = vec![(source, Bitmap { width: 614, height: 1007, bgra })];
    model.setup().dpi = (192, 96);
    let image = platform.screen.capture(Capture::Window(&window)).await.unwrap();
    assert_eq!((image.width, image.height), (300, 500));
    assert!(!image.rgba.contains(&0));
}

#[rstest]
#[case::a_console_program(false, Some("ConsoleWindowClass"), true)]
#[case::a_program_with_no_window(false, None, true)]
#[case::a_program_with_a_window(false, Some("Own"), false)]
#[case::a_program_that_has_chosen(true, None, false)]
fn bounds_on_a_scaled_monitor_are_true_or_refused(
    #[case] has_manifest: bool,
    #[case] own_window: Option<&str>,
    #[case] becomes_aware: bool,
) {
    let (model, _app, mut desktop) = start([Widget::button("Save")]);
    model.setup().scaled = true;
    model.setup().has_manifest = has_manifest;
    model.setup().bare.extend(own_window.map(|class| bare(900, std::process::id(), class)));
    desktop
        .snapshot("app")
        .blocking()
        .unwrap()
        .get(Role::Button)
        .unwrap()
        .click()
        .blocking()
        .unwrap();
    assert_eq!(model.setup().scaled, !becomes_aware);
    match desktop.snapshot("app").bounds().blocking() {
        Ok(snapshot) => assert!(becomes_aware && snapshot.root().bounds.is_some()),
        Err(error) => assert!(!becomes_aware && error.details()["kind"] == "dpi_unaware"),
    }
}

#[tokio::test]
async fn a_disabled_window_covers_what_is_below_it() {
    let (model, app, _) = start([]);
    let platform = platform(&model);
    let area = windows(&platform).await[0].bounds.unwrap();
    let pid_at = async || platform.windows.at(area.center()).await.unwrap().unwrap().pid;
    assert_eq!(pid_at().await, Some(app.pid()));
    model.setup().bare =
        vec![WindowInfo { style: VISIBLE | DISABLED, outer: area, ..bare(900, 4, "Owner") }];
    assert_eq!(pid_at().await, Some(4));
}

#[tokio::test]
async fn the_keyboard_stays_off_blocked_and_minimized_windows() {
    let (model, app, _) = start([]);
    let platform = platform(&model);
    let main = windows(&platform).await.remove(0).handle.unwrap();
    let dialog = app.ui(|ui| ui.open(Widget::dialog("Save?")));
    let error = platform.windows.control(&main, WindowControl::Focus).await.unwrap_err();
    assert!(error.message().contains("blocked by a dialog"), "{error}");
    app.ui(|ui| ui.remove(dialog));
    platform.windows.control(&main, WindowControl::Focus).await.unwrap();
    platform.windows.control(&main, WindowControl::Minimize).await.unwrap();
    assert_eq!(model.setup().messages, [Message::Show(6)]);
}

#[tokio::test]
async fn nothing_is_left_in_the_queue_of_a_frozen_window() {
    let (model, _app, _) = start([Widget::text_area("Notes").state(States::FOCUSED)]);
    let platform = platform(&model);
    let window = windows(&platform).await.remove(0);
    model.setup().hung = true;
    let errors = [
        platform.input.press_in(&window, &KeyName::Return.into()).await.map(drop),
        platform.windows.control(window.handle.as_ref().unwrap(), WindowControl::Close).await,
        platform.apps.quit(&window.app, false).await,
    ];
    assert_eq!(errors.map(|it| it.unwrap_err().code()), [ErrorCode::AppUnresponsive; 3]);
    assert_eq!(model.setup().messages, []);
}

#[tokio::test]
async fn no_button_goes_down_where_the_pointer_was_not_sent() {
    let (model, _app, _) = start([]);
    let input = platform(&model).input;
    model.setup().confined = true;
    input.send(InputEvent::Move(Point::new(777, 777))).await.unwrap();
    let error = input.send(InputEvent::Down(Held::Button(Button::Left))).await.unwrap_err();
    assert_eq!((error.code(), model.setup().inputs.len()), (ErrorCode::ActionFailed, 1));
}

#[tokio::test]
async fn input_that_is_cut_short_leaves_no_key_down() {
    let (model, _app, _) = start([]);
    model.setup().input_limit = Some(1);
    let question = InputEvent::Down(Held::Key(KeyName::Char('?')));
    let error = platform(&model).input.send(question).await.unwrap_err();
    assert_eq!(error.delivery(), Delivery::DeliveryUncertain);
    assert_eq!(model.setup().inputs, [key(0xa0, false), key(0xa0, true)]);
}

#[tokio::test]
async fn displays_have_their_own_scales_and_the_overlay_fills_its_area() {
    let (model, _app, _) = start([]);
    let screen = platform(&model).screen;
    let scales: Vec<_> = screen.displays().await.unwrap().iter().map(|it| it.scale).collect();
    assert_eq!(scales, [1.0, 1.5]);
    let image = Image { width: 2, height: 1, rgba: vec![1, 2, 3, 255, 9, 9, 9, 0] };
    screen.overlay(Some((&image, Rect::new(0, 0, 4, 1)))).await.unwrap();
    assert_eq!(
        model.setup().pictures[0].1.bgra,
        [[3, 2, 1, 255], [3, 2, 1, 255], [0; 4], [0; 4]].concat()
    );
}

#[tokio::test]
async fn an_app_is_started_by_its_program_or_its_name_in_the_start_menu() {
    let (model, _app, _) = start([]);
    let folder = tempfile::tempdir().unwrap();
    std::fs::write(folder.path().join("calc.exe"), "").unwrap();
    model.setup().installed = vec![Installed { name: "Paint".into(), id: "Paint_8!App".into() }];
    let apps = model.platform([("Path", folder.path())].into_iter().collect()).apps;
    let request = |app: &str| LaunchRequest {
        app: app.into(),
        args: vec![r#"a "b" c\"#.into()],
        ..LaunchRequest::default()
    };

    assert_eq!(apps.spawn(&request("calc")).await.unwrap().names, ["calc", "CalculatorApp"]);
    apps.spawn(&request(" paint")).await.unwrap();
    assert_eq!(apps.spawn(&request("Pain")).await.unwrap_err().candidates(), ["Paint"]);
    assert_eq!(
        model.setup().started,
        ["calc.exe", r#"shell:AppsFolder\Paint_8!App "a \"b\" c\\""#]
    );
}

#[tokio::test]
async fn both_kinds_of_event_arrive_until_the_stream_is_dropped() {
    let (model, app, _) = start([]);
    let notices = platform(&model).accessibility.watch(Some(app.pid())).await.unwrap();
    let mut events = notices.map(|notice| notice.event);
    let window = model.foreground().unwrap();
    let hook = model.setup().hook.take().unwrap();
    hook(WinEvent { id: 0x8005, of_window: false, window });
    while model.setup().listeners.is_empty() {
        std::thread::yield_now();
    }
    model.setup().listeners[0](EventKind::ContentChanged);
    for kind in [EventKind::FocusChanged, EventKind::ContentChanged] {
        assert_eq!(events.next().await, Some(crate::Event { kind, pid: Some(app.pid()) }));
    }
    model.setup().hook = Some(hook);
    drop(events);
    assert!(model.setup().hook.is_none());
}

fn with_shell(panel: Widget) -> (Platform, Model, crate::testing::ScriptedApp) {
    let (model, _app, _) = start([]);
    model.scripted.launch("explorer", Widget::window("Taskbar").child(Widget::button("Start")));
    let host = model.scripted.launch("ShellExperienceHost", Widget::window("Panel").child(panel));
    model.setup().classes = vec![("Taskbar", "Shell_TrayWnd"), ("Panel", CORE)];
    (platform(&model), model, host)
}

#[tokio::test]
async fn a_banner_is_read_and_pressed_while_it_says_the_same() {
    let (platform, _model, host) =
        with_shell(Widget::new(Role::Group, "New").id("NormalToastView").children([
            Widget::label("Mail").id("SenderName"),
            Widget::label("Ann").id("Title"),
            Widget::label("Lunch?").id("MessageText"),
            Widget::button("Yes").id("VerbButton"),
            Widget::button("No").id("VerbButton"),
            Widget::button("Hide").id("DismissButton"),
        ]));
    let banner = platform.shell.notifications().await.unwrap().remove(0);
    assert_eq!([&banner.app_name, &banner.title, &banner.body], ["Mail", "Ann", "Lunch?"]);
    platform.shell.invoke(&banner, 1).await.unwrap();
    platform.shell.dismiss(&banner).await.unwrap();
    host.ui(|ui| ui.edit(ui.get(Role::StaticText.named("Ann"))).name = "Bo".into());
    let error = platform.shell.invoke(&banner, 0).await.unwrap_err();
    assert_eq!(error.code(), ErrorCode::NotificationNotFound);
    assert_eq!(host.log(), [("No", Signal::Clicked), ("Hide", Signal::Clicked)]);
}

#[tokio::test]
async fn a_closed_panel_is_told_from_an_empty_one_and_opened_once() {
    let (platform, model, host) = with_shell(Widget::label("Another panel"));
    let shell = platform.shell;
    assert_eq!(shell.surface(Surface::Taskbar).await.unwrap().app.name, "explorer");
    assert_eq!(
        shell.surface(Surface::Dock).await.unwrap_err().code(),
        ErrorCode::PlatformNotSupported
    );
    assert_eq!(shell.notifications().await.unwrap_err().code(), ErrorCode::WindowNotFound);
    shell.open(Surface::NotificationCenter).await.unwrap();

    host.ui(|ui| ui.edit(ui.get(Role::StaticText)).native_id = "MainListView".into());
    shell.open(Surface::NotificationCenter).await.unwrap();
    assert_eq!(shell.notifications().await.unwrap(), []);
    assert_eq!(model.setup().inputs[1..3], [key(b'A', false), key(b'A', true)]);
    assert_eq!(model.setup().inputs.len(), 4);
}

#[rstest]
#[case(&["Ausgeblendete Symbole", "Mail", "Netzwerk"], true)]
#[case(&["Show Hidden Icons", "Network"], true)]
#[case(&["Mail", "Network"], false)]
#[case(&["Network"], false)]
#[tokio::test]
async fn only_the_arrow_opens_the_trays_overflow(#[case] icons: &[&str], #[case] has_arrow: bool) {
    let (model, _app, _) = start([]);
    let icon = |name: &&str| {
        Widget::button(*name).id(if *name == "Mail" { "NotifyItemIcon" } else { "SystemTrayIcon" })
    };
    let tray = Widget::window("Taskbar").children(icons.iter().map(icon));
    let explorer = model.scripted.launch("explorer", tray);
    model.setup().classes = vec![("Taskbar", "Shell_TrayWnd")];
    let root = model.windows_of_class(None, "Shell_TrayWnd")[0];
    let island = bare(900, explorer.pid(), "Windows.UI.Composition.DesktopWindowContentBridge");
    model.setup().bare = vec![WindowInfo { root, ..island }];

    let opened = platform(&model).shell.open(Surface::SystemTrayOverflow).await;
    assert_eq!(opened.is_ok(), has_arrow);
    assert_eq!(explorer.log(), Vec::from_iter(has_arrow.then_some((icons[0], Signal::Clicked))));
}
