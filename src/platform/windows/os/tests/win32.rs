//! Win32 for real, on Notepad and on a window that logs its messages.

use std::sync::Mutex;
use std::time::{Duration, Instant};

use futures_util::StreamExt;
use windows::Win32::Foundation::{COLORREF, HWND, LPARAM, LRESULT, WPARAM};
use windows::Win32::Graphics::Gdi::CreateSolidBrush;
use windows::Win32::UI::Accessibility::NotifyWinEvent;
use windows::Win32::UI::Shell::CommandLineToArgvW;
use windows::Win32::UI::WindowsAndMessaging::*;
use windows::core::{HSTRING, w};

use super::super::super::api::{Guard, Hwnd, Message, Win32};
use super::super::super::tree::keys;
use super::super::super::{apps, connect};
use super::super::{Native, pump, text};
use crate::desktop::lock;
use crate::platform::{Capture, Held, InputEvent, LaunchRequest, Platform, WindowControl};
use crate::{
    App, Button, ClipboardContent, ClipboardFormat, ErrorCode, EventKind, Image, KeyName, Point,
    Rect, Window,
};

const PATIENCE: Duration = Duration::from_secs(60);
const ORANGE: [u8; 4] = [255, 128, 0, 255];

fn platform() -> Platform {
    connect(std::env::vars_os().collect())
}

async fn eventually<T>(what: &str, mut look: impl AsyncFnMut() -> Option<T>) -> T {
    let started = Instant::now();
    loop {
        match look().await {
            Some(found) => return found,
            None => assert!(started.elapsed() < PATIENCE, "never seen: {what}"),
        }
        tokio::time::sleep(Duration::from_millis(20)).await;
    }
}

async fn window_where(
    platform: &Platform,
    pid: u32,
    what: &str,
    is_it: impl Fn(&Window) -> bool,
) -> Window {
    eventually(what, async || {
        let app =
            platform.apps.list().await.unwrap().into_iter().find(|app| app.process.pid == pid)?;
        platform.windows.list(&app).await.unwrap().into_iter().find(&is_it)
    })
    .await
}

fn hwnd(window: &Window) -> Hwnd {
    keys::window(window.handle.as_ref().unwrap()).unwrap()
}

async fn control(platform: &Platform, window: &Window, change: WindowControl) {
    platform.windows.control(window.handle.as_ref().unwrap(), change).await.unwrap();
}

async fn until_text(control: Hwnd, wanted: &str) {
    eventually(wanted, async || {
        let mut buffer = [0u16; 256];
        // SAFETY: the buffer has the length that the message gives.
        unsafe {
            SendMessageW(
                control.into(),
                WM_GETTEXT,
                Some(WPARAM(256)),
                Some(LPARAM(buffer.as_mut_ptr() as isize)),
            )
        };
        (text(&buffer) == wanted).then_some(())
    })
    .await;
}

/// Ends its app, even if the test fails.
struct Running(App);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = Native.kill(self.0.process);
    }
}

async fn notepad(platform: &Platform) -> (Window, Running) {
    let request = LaunchRequest { app: "notepad".into(), ..LaunchRequest::default() };
    let pid = platform.apps.spawn(&request).await.unwrap().process.unwrap().pid;
    let window =
        window_where(platform, pid, "Notepad", |window| window.title.contains("Notepad")).await;
    let running = Running(window.app.clone());
    (window, running)
}

/// The window's mouse and command messages, each with its first parameter.
static LOG: Mutex<Vec<(u32, usize)>> = Mutex::new(Vec::new());

async fn until_logged(message: u32, parameter: usize) {
    let what = format!("message {message:#x} with {parameter:#x}");
    eventually(&what, async || lock(&LOG).contains(&(message, parameter)).then_some(())).await;
}

/// An orange window with a button, whose id is 7, and a combo box, whose id is 8.
async fn logging_window(platform: &Platform) -> (Window, Guard) {
    extern "system" fn handle(
        window: HWND,
        message: u32,
        first: WPARAM,
        second: LPARAM,
    ) -> LRESULT {
        lock(&LOG).push((message, first.0));
        // SAFETY: passes on what Windows gave.
        unsafe { DefWindowProcW(window, message, first, second) }
    }
    lock(&LOG).clear();
    // SAFETY: every text is static. The windows end with their thread.
    let guard = pump::run(|| unsafe {
        RegisterClassW(&WNDCLASSW {
            lpfnWndProc: Some(handle),
            lpszClassName: w!("Logging"),
            hbrBackground: CreateSolidBrush(COLORREF(0x0080ff)),
            ..Default::default()
        });
        let make = |class, style, [x, y, width, height]: [i32; 4], parent, id: usize| {
            let (style, id) = (style | WS_VISIBLE, Some(HMENU(id as _)));
            CreateWindowExW(
                Default::default(),
                class,
                w!("Log"),
                style,
                x,
                y,
                width,
                height,
                parent,
                id,
                None,
                None,
            )
        };
        let top = make(w!("Logging"), WS_OVERLAPPEDWINDOW, [100, 100, 400, 300], None, 0)?;
        make(w!("Button"), WS_CHILD, [0, 0, 60, 20], Some(top), 7)?;
        let list = WS_CHILD | WINDOW_STYLE(CBS_DROPDOWNLIST as u32);
        let combo = make(w!("ComboBox"), list, [70, 0, 80, 90], Some(top), 8)?;
        for option in [w!("Red"), w!("Blue")] {
            SendMessageW(combo, CB_ADDSTRING, None, Some(LPARAM(option.0 as isize)));
        }
        Ok(())
    });
    let guard = guard.unwrap();
    (
        window_where(platform, std::process::id(), "the window", |window| window.title == "Log")
            .await,
        guard,
    )
}

fn pixel_at(image: &Image, point: Point) -> &[u8] {
    &image.rgba[(point.y as usize * image.width as usize + point.x as usize) * 4..][..4]
}

#[tokio::test]
async fn an_app_is_started_heard_moved_and_closed() {
    let platform = platform();
    let mut events = platform.accessibility.watch(None).await.unwrap().map(|it| it.event);
    let (window, _running) = notepad(&platform).await;
    let (app, pid) = (&window.app, window.app.process.pid);
    assert_eq!(app.name, "notepad");
    assert_eq!(Native.integrity(Some(pid)), Ok(Native.integrity(None).unwrap()));
    // SAFETY: takes only numbers. Wine 8 does not raise this event by itself.
    unsafe { NotifyWinEvent(EVENT_OBJECT_SHOW, hwnd(&window).into(), OBJID_WINDOW.0, 0) };
    let opened = crate::Event { kind: EventKind::WindowsChanged, pid: Some(pid) };
    let heard = async { while events.next().await != Some(opened) {} };
    tokio::time::timeout(PATIENCE, heard).await.unwrap();

    control(&platform, &window, WindowControl::Resize { width: 500, height: 300 }).await;
    window_where(&platform, pid, "resized", |it| it.bounds.unwrap().width == 500.0).await;
    control(&platform, &window, WindowControl::Move(Point::new(40, 60))).await;
    let placed = Some(Rect::new(40, 60, 500, 300));
    window_where(&platform, pid, "moved", |it| it.bounds == placed).await;
    assert_eq!(platform.windows.at(Point::new(200, 200)).await.unwrap().unwrap().pid, Some(pid));
    for change in [WindowControl::Minimize, WindowControl::Maximize] {
        control(&platform, &window, change).await;
        window_where(&platform, pid, "changed", |it| it.minimized || it.maximized).await;
        control(&platform, &window, WindowControl::Restore).await;
        window_where(&platform, pid, "restored", |it| it.bounds == placed).await;
    }

    platform.apps.quit(app, false).await.unwrap();
    eventually("the exit", async || (!platform.apps.is_running(app.process).await).then_some(()))
        .await;
    let error =
        platform.windows.control(window.handle.as_ref().unwrap(), WindowControl::Close).await;
    assert_eq!(error.unwrap_err().code(), ErrorCode::WindowNotFound);
}

#[tokio::test]
async fn keys_and_messages_reach_another_process() {
    let platform = platform();
    let (window, _running) = notepad(&platform).await;
    let edit = Native.windows_of_class(Some(hwnd(&window)), "Edit")[0];
    control(&platform, &window, WindowControl::Focus).await;
    eventually("the focus", async || {
        (Native.focused_control(hwnd(&window)) == Some(edit)).then_some(())
    })
    .await;

    platform.input.type_text("Aж😀\r\n青").await.unwrap();
    let key = Held::Key(KeyName::Char('?'));
    platform.input.send(InputEvent::Down(key)).await.unwrap();
    platform.input.release(key);
    until_text(edit, "Aж😀\r\n青?").await;

    assert!(platform.input.press_in(&window, &KeyName::Backspace.into()).await.unwrap());
    until_text(edit, "Aж😀\r\n青").await;
    assert!(platform.input.press_in(&window, &KeyName::Char('é').into()).await.unwrap());
    until_text(edit, "Aж😀\r\n青é").await;

    let replace = |text: &str| Message::ReplaceSelection(text.into());
    for message in [Message::SelectAll, replace("новый"), replace("!")] {
        Native.deliver(edit, &message).unwrap();
    }
    until_text(edit, "новый!").await;
}

#[tokio::test]
async fn the_pointer_and_commands_reach_a_window() {
    let platform = platform();
    let (window, _guard) = logging_window(&platform).await;
    control(&platform, &window, WindowControl::Focus).await;
    let (point, right) = (Point::new(301, 257), Held::Button(Button::Right));
    let wheel = InputEvent::Wheel { dx: 0, dy: 1 };
    for event in [InputEvent::Move(point), InputEvent::Down(right), InputEvent::Up(right), wheel] {
        platform.input.send(event).await.unwrap();
    }
    assert_eq!(platform.input.pointer().await.unwrap(), Some(point));
    until_logged(WM_RBUTTONUP, 0).await;
    until_logged(WM_MOUSEWHEEL, 120 << 16).await;

    let child = |class| Native.windows_of_class(Some(hwnd(&window)), class)[0];
    Native.deliver(child("Button"), &Message::Notify(0)).unwrap();
    until_logged(WM_COMMAND, 7).await;
    for message in [Message::SetCurrent(1), Message::Notify(1)] {
        Native.deliver(child("ComboBox"), &message).unwrap();
    }
    until_logged(WM_COMMAND, 1 << 16 | 8).await;
    until_text(child("ComboBox"), "Blue").await;
    assert!(Native.deliver(child("ComboBox"), &Message::SetCurrent(2)).unwrap_err().is_gone());
}

#[tokio::test]
async fn pictures_show_a_window_and_an_overlay_that_takes_no_input() {
    let platform = platform();
    let (window, _guard) = logging_window(&platform).await;
    let (screen, middle) = (&platform.screen, window.bounds.unwrap().center());
    let display = screen.displays().await.unwrap().remove(0);
    let until_shown = async |what: Capture<'_>, point, colour: [u8; 4]| {
        let look = async || {
            screen.capture(what).await.ok().filter(|image| pixel_at(image, point) == colour)
        };
        eventually(&format!("{colour:?} in {what:?}"), look).await
    };
    let image = until_shown(Capture::Window(&window), Point::new(200, 150), ORANGE).await;
    assert_eq!(f64::from(image.width), window.bounds.unwrap().width);

    let blue = [0, 0, 255, 255];
    let dot = Image { width: 1, height: 1, rgba: blue.into() };
    let focused = platform.windows.active().await.unwrap();
    screen.overlay(Some((&dot, Rect::new(middle.x - 9.0, middle.y - 9.0, 20, 20)))).await.unwrap();
    until_shown(Capture::Display(&display), middle, blue).await;
    assert_eq!(platform.windows.at(middle).await.unwrap().map(|it| it.key), window.handle);
    assert_eq!(platform.windows.active().await.unwrap(), focused);
    assert_eq!(platform.windows.list(&window.app).await.unwrap().len(), 1);
    screen.overlay(None).await.unwrap();
    until_shown(Capture::Display(&display), middle, ORANGE).await;
}

#[tokio::test]
async fn the_clipboard_is_shared_with_another_process() {
    let platform = platform();
    let (window, _running) = notepad(&platform).await;
    let edit = Native.windows_of_class(Some(hwnd(&window)), "Edit")[0];
    platform.clipboard.set(Some(ClipboardContent::Text("привет".into()))).await.unwrap();
    // SAFETY: the message carries nothing.
    unsafe { SendMessageW(edit.into(), WM_PASTE, None, None) };
    until_text(edit, "привет").await;

    let picture = Image { width: 1, height: 1, rgba: ORANGE.into() };
    platform.clipboard.set(Some(ClipboardContent::Image(picture.to_png().unwrap()))).await.unwrap();
    let Some(ClipboardContent::Image(png)) =
        platform.clipboard.get(ClipboardFormat::Image).await.unwrap()
    else {
        panic!("the clipboard has no picture");
    };
    assert_eq!(Image::from_png(&png).unwrap().rgba, ORANGE);
    let file = tempfile::NamedTempFile::with_suffix(" я.txt").unwrap();
    let files = Some(ClipboardContent::Files(vec![file.path().into()]));
    platform.clipboard.set(files.clone()).await.unwrap();
    assert_eq!(platform.clipboard.get(ClipboardFormat::Files).await.unwrap(), files);
    assert!(platform.clipboard.get(ClipboardFormat::Image).await.unwrap().is_none());
    platform.clipboard.set(None).await.unwrap();
    assert!(platform.clipboard.get(ClipboardFormat::Text).await.unwrap().is_none());
}

#[tokio::test]
async fn the_shell_opens_a_program_and_a_missing_one_is_reported() {
    let platform = platform();
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("two words.txt");
    std::fs::write(&file, "").unwrap();
    Native.open("notepad.exe", &apps::quoted(file.to_str().unwrap()), None).unwrap();
    let running = eventually("Notepad", async || {
        for app in platform.apps.list().await.unwrap() {
            if platform
                .windows
                .list(&app)
                .await
                .unwrap()
                .iter()
                .any(|it| it.title.contains("two words"))
            {
                return Some(Running(app));
            }
        }
        None
    });
    drop(running.await);

    assert!(Native.registered_program("iexplore.exe").unwrap().is_file());
    let request = LaunchRequest { app: "no such app".into(), ..LaunchRequest::default() };
    assert_eq!(platform.apps.spawn(&request).await.unwrap_err().code(), ErrorCode::AppNotFound);
}

#[tokio::test]
async fn a_program_is_named_by_its_version_resource() {
    let platform = platform();
    let request = LaunchRequest { app: "winver".into(), ..LaunchRequest::default() };
    let process = platform.apps.spawn(&request).await.unwrap().process.unwrap();
    let running = Running(App::new(process, []));
    window_where(&platform, process.pid, "its dialog", |_| true).await;
    assert!(platform.apps.display_names(&running.0).await[0].contains("Version"));
}

#[tokio::test]
async fn only_the_very_process_is_killed() {
    let platform = platform();
    let (window, _running) = notepad(&platform).await;
    let process = window.app.process;
    Native.kill(crate::Process { started: process.started - 100, ..process }).unwrap();
    assert!(Native.is_running(process));
    platform.apps.quit(&window.app, true).await.unwrap();
    eventually("the exit", async || (!Native.is_running(process)).then_some(())).await;
}

#[test]
fn a_process_that_declares_its_awareness_is_not_scaled() {
    Native.declare_dpi_awareness();
    assert!(!Native.scales_this_process());
    assert!(Native.monitors()[0].dpi >= 96);
}

#[test]
fn windows_reads_quoted_arguments_back() {
    let arguments = ["", "a b", r"c:\d\", r#"say "hi\" \\"#, "&|%x%"];
    let line = HSTRING::from(format!("program {}", arguments.map(apps::quoted).join(" ")));
    let mut count = 0;
    // SAFETY: the list has `count` texts.
    let parsed: Vec<_> = unsafe {
        let list = CommandLineToArgvW(&line, &mut count);
        (1..count as usize).map(|index| text((*list.add(index)).as_wide())).collect()
    };
    assert_eq!(parsed, arguments);
}
