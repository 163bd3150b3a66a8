//! What is particular to KWin's scripts.

use agent_desktop::testing::{Compositor, PrivateDesktop};
use agent_desktop::{Desktop, ErrorCode, EventKind, Point, Policy, Rect, Role, Surface, Window};

use crate::programs::call;
use crate::stage::PYTHON;
use crate::support::{Form, Kind, PATIENCE, Toolkit, eventually, xdotool};

/// It would end a string, a line or a comment if it were ever taken for code.
const TITLE: &str = "\"'); workspace = null; /* ${x} \\ 日本 <2>";

/// Two windows with one title, of which the second has a fixed size.
const TWINS: &str = "
import sys, gi
gi.require_version('Gtk', '3.0')
from gi.repository import Gtk
for width in (300, 400):
    window = Gtk.Window(title=sys.argv[1], resizable=width == 300)
    window.set_size_request(width, 200)
    window.show()
Gtk.main()
";

fn start() -> PrivateDesktop {
    let private = PrivateDesktop::builder().compositor(Compositor::Kwin).start().unwrap();
    private.spawn(private.app_command(PYTHON).args(["-c", TWINS, TITLE])).unwrap();
    private
}

/// The narrower one first.
fn twins(desktop: &Desktop) -> [Window; 2] {
    eventually("both windows", || {
        let mut all = desktop.windows().timeout(PATIENCE).blocking().unwrap();
        all.retain(|it| it.bounds.is_some());
        all.sort_by_key(|it| it.bounds.map(|bounds| bounds.width as u32));
        all.try_into().ok()
    })
}

fn scripting(private: &PrivateDesktop, method: &str, with: &[&str]) -> String {
    let method = format!("org.kde.kwin.Scripting.{method}");
    call(private, ["org.kde.KWin", "/Scripting", &method], with)
}

/// KWin numbers a new script by how many it has.
fn await_scripts(private: &PrivateDesktop, count: usize) {
    eventually(&format!("{count} scripts"), || {
        let number = scripting(private, "loadScript", &["/nonexistent", "probe"]);
        scripting(private, "unloadScript", &["probe"]);
        (number == format!("({count},)")).then_some(())
    });
}

#[test]
fn titles_are_the_apps_own_and_a_forbidden_change_is_refused() {
    let private = start();
    let desktop = private.desktop();
    let [free, fixed] = twins(&desktop);
    assert_eq!([&free.title, &fixed.title], [TITLE; 2]);
    let refused = desktop.resize_window(fixed.id, 500, 500).blocking().unwrap_err();
    assert_eq!(refused.code(), ErrorCode::ActionNotSupported);
    assert!(refused.delivery().is_retry_safe());

    // As large as a maximized window is not maximized.
    let full = desktop.maximize_window(free.id).timeout(PATIENCE).blocking().unwrap().target;
    let full = full.bounds.unwrap();
    desktop.move_window(free.id, Point::new(full.x, full.y + 5.0)).blocking().unwrap();
    let large = desktop.resize_window(free.id, full.width as u32, full.height as u32).blocking();
    assert!(!large.unwrap().target.maximized);
}

/// As Plasma does by default on a scaled display, X11 apps get its pixels and scale themselves.
#[test]
fn an_x11_window_and_its_menu_are_placed_in_the_compositors_units() {
    let settings = tempfile::tempdir().unwrap();
    std::fs::write(settings.path().join("kwinrc"), "[Xwayland]\nScale=2\n").unwrap();
    let builder = Kind::Xwayland.builder().compositor(Compositor::Kwin).screen(2400, 1800).scale(2);
    let folders = format!("{}:/etc/xdg", settings.path().display());
    let builder = builder.env("XDG_CONFIG_DIRS", folders).env("GDK_SCALE", "2");
    let form = Form::start_in(builder.start().unwrap(), Toolkit::Gtk3);
    let desktop = form.private.connect().policy(Policy::Headed).blocking().unwrap();

    desktop.move_window(form.pid(), Point::new(60, 90)).timeout(PATIENCE).blocking().unwrap();
    let resized = desktop.resize_window(form.pid(), 920, 600).timeout(PATIENCE).blocking();
    assert_eq!(resized.unwrap().target.bounds, Some(Rect::new(60, 90, 920, 600)));
    let id = xdotool(&form.private, &["search", "--onlyvisible", "--name", "^Form"]);
    let in_x11 = crate::support::stdout_of(form.private.command("xwininfo").args(["-id", &id]));
    for fact in ["upper-left X:  120\n", "upper-left Y:  180\n", "Width: 1840", "Height: 1200"] {
        assert!(in_x11.contains(fact), "{in_x11}");
    }

    let snapshot = |surface| {
        desktop
            .clone()
            .snapshot(form.pid())
            .surface(surface)
            .detached()
            .timeout(PATIENCE)
            .blocking()
    };
    let window = snapshot(Surface::Window).unwrap();
    window.all(Role::Button.named("Menu"))[0].right_click().timeout(PATIENCE).blocking().unwrap();
    let menu = eventually("the menu", || snapshot(Surface::Menu).ok());
    let item = menu.get(Role::MenuItem.named("Archive")).unwrap();
    let point = item.hover().timeout(PATIENCE).blocking().unwrap().target;
    desktop.mouse_click(point).timeout(PATIENCE).blocking().unwrap();
    form.wait_for_event("Archive", "clicked");
}

#[test]
fn a_script_lasts_only_while_it_is_used() {
    let private = start();
    let connect = || private.connect().blocking().unwrap();
    let (first, second) = (connect(), connect());
    twins(&first);
    twins(&second);
    drop(first);
    await_scripts(&private, 1);

    // Its number is that of the second, which is still loaded.
    let third = connect();
    let [window, _] = twins(&third);
    let mut events = third.events().blocking().unwrap();
    // The second's script ends for want of use, and the third's is kept for its events.
    await_scripts(&private, 1);
    second.minimize_window(window.id).timeout(PATIENCE).blocking().unwrap();
    let runtime = tokio::runtime::Builder::new_current_thread().enable_time().build().unwrap();
    let changed = async {
        // The app's own events have a pid.
        while events.recv().await.map(|it| (it.kind, it.pid))
            != Some((EventKind::WindowsChanged, None))
        {}
    };
    runtime.block_on(async { tokio::time::timeout(PATIENCE, changed).await }).unwrap();

    drop((events, second, third));
    await_scripts(&private, 0);
    let runtime_dir = crate::support::variable(&private, "XDG_RUNTIME_DIR").unwrap();
    let mut files = std::fs::read_dir(runtime_dir).unwrap().map(|it| it.unwrap().path());
    assert_eq!(files.find(|file| file.extension().is_some_and(|it| it == "js")), None);
}
