//! Bounds are where the user sees things.

use agent_desktop::testing::Compositor;
use agent_desktop::{Image, Point, Role};
use rstest::rstest;

use super::{headed, snapshot};
use crate::support::Kind::{self, Wayland, X11, Xwayland};
use crate::support::Toolkit::{self, *};
use crate::support::{Desk, Form, PATIENCE, eventually};

/// Less than any frame, shadow or title bar, and more than a button's margin and round corner.
const INSET: f64 = 6.0;

/// Undoes the compositor's enlarging of a window that Xwayland draws at scale 1.
fn shrunk(mut image: Image, width: u32) -> Image {
    let step = (image.width / width).max(1);
    let rows = image.rgba.chunks(image.width as usize * 4).step_by(step as usize);
    let rgba = rows.flat_map(|row| row.chunks(4).step_by(step as usize)).flatten().copied();
    image.rgba = rgba.collect();
    (image.width, image.height) = (image.width / step, image.height / step);
    image
}

#[rstest]
#[case::x11_gtk3_at_double_scale(X11, Gtk3, 2, false)]
#[case::x11_gtk4_at_double_scale(X11, Gtk4, 2, false)]
#[case::x11_qt6_at_double_scale(X11, Qt6, 2, false)]
#[case::wayland_gtk3_with_a_shadow(Wayland, Gtk3, 1, true)]
#[case::wayland_gtk4_with_a_shadow(Wayland, Gtk4, 1, true)]
#[case::wayland_chromium(Wayland, Chromium, 1, false)]
#[case::wayland_gtk3_at_double_scale(Wayland, Gtk3, 2, false)]
#[case::wayland_gtk4_at_double_scale(Wayland, Gtk4, 2, false)]
#[case::wayland_qt6_at_double_scale(Wayland, Qt6, 2, false)]
#[case::xwayland_gtk3_at_double_scale(Xwayland, Gtk3, 2, false)]
fn a_ref_is_where_its_bounds_say(
    #[case] kind: Kind,
    #[case] toolkit: Toolkit,
    #[case] scale: u8,
    #[case] draws_its_frame: bool,
) {
    let mut builder = kind.builder().screen(1200 * u16::from(scale), 900 * u16::from(scale));
    if draws_its_frame {
        builder = builder.env("GTK_CSD", "1");
    }
    let form = Form::start_in(builder.scale(scale).start().unwrap(), toolkit);
    let (desktop, desk) = (headed(&form.private), Desk::of(&form.private));
    let area = desk.move_window("Form", 62.0, 94.0);
    assert_eq!(desk.window("Form").x11, kind != Wayland);
    assert_eq!(desktop.window(form.pid()).blocking().unwrap().bounds, Some(area));

    let snapshot = snapshot(&desktop, &form);
    let delete = snapshot.get(Role::Button.named("Delete").in_row("Bo")).unwrap();
    let bounds = delete.read().timeout(PATIENCE).blocking().unwrap().bounds.unwrap();
    let outside = Point::new(area.x + area.width + 30.0, area.y);
    desk.move_pointer(outside);
    eventually("both pictures to agree", || {
        let picture = delete.screenshot().timeout(PATIENCE).blocking().unwrap();
        let (ours, shown) =
            (&picture.image, shrunk(desk.picture(picture.area), picture.image.width));
        // KWin blurs what it enlarges, so there only the size and the clicks can tell.
        let is_blurred = kind == Xwayland && kind.compositor() == Compositor::Kwin;
        let is_as_large = (ours.width, ours.height) == (shown.width, shown.height);
        (is_as_large && (is_blurred || *ours == shown)).then_some(())
    });

    let mut clicks = Vec::new();
    let mut click = || {
        desk.click();
        clicks.push("Bo");
        eventually(&format!("click {} in {bounds:?}", clicks.len()), || {
            (form.values("Delete", "clicked").len() == clicks.len()).then_some(())
        });
        assert_eq!(form.values("Delete", "clicked"), clicks);
    };
    for (x, y) in [(INSET, INSET), (bounds.width - INSET, bounds.height - INSET)] {
        desk.move_pointer(Point::new(bounds.x + x, bounds.y + y));
        click();
    }
    for start in [area.center(), outside] {
        desk.move_pointer(start);
        let point = delete.hover().timeout(PATIENCE).blocking().unwrap().target;
        click();
        assert!(desk.pointer().is_none_or(|it| (it.x - point.x).hypot(it.y - point.y) < 1.5));
    }
}
