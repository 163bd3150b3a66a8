//! Monitors, and how they are laid out.

use wayland_client::WEnum;
use wayland_client::protocol::wl_output::{self, Mode, Transform, WlOutput};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_manager_v1::{
    Request, ZxdgOutputManagerV1,
};
use wayland_protocols::xdg::xdg_output::zv1::client::zxdg_output_v1::{Event, ZxdgOutputV1};

use super::link::Link;
use crate::{Display, Point, Result};

pub(super) struct Output {
    pub(super) proxy: WlOutput,
    pub(super) display: Display,
    pub(super) transform: Transform,
}

/// Wayland has no primary output, so it is the one at the origin, or else the first.
pub(super) async fn read(link: &Link) -> Result<Vec<Output>> {
    let manager: ZxdgOutputManagerV1 = link.bind(3)?;
    let ask = |proxy: WlOutput| {
        let logical = link.make(&manager, Request::GetXdgOutput { output: proxy.clone() })?;
        Ok((proxy, logical))
    };
    let asked = link.bind_all(2)?.into_iter().map(ask).collect::<Result<Vec<_>>>()?;
    link.sync().await?;
    let mut outputs: Vec<_> = asked.into_iter().map(|it| describe(link, it.0, &it.1)).collect();
    outputs.retain(|output| output.display.bounds.width > 0.0);
    outputs.sort_by_key(|output| !output.display.bounds.contains(Point::default()));
    if let Some(first) = outputs.first_mut() {
        first.display.primary = true;
    }
    Ok(outputs)
}

pub(super) async fn find(link: &Link, is_it: impl Fn(&Display) -> bool) -> Result<Option<Output>> {
    Ok(read(link).await?.into_iter().find(|output| is_it(&output.display)))
}

fn describe(link: &Link, proxy: WlOutput, logical: &ZxdgOutputV1) -> Output {
    let (mut display, mut transform, mut pixels) = (Display::default(), Transform::Normal, 0);
    for event in link.events(logical) {
        let bounds = &mut display.bounds;
        match event {
            Event::LogicalPosition { x, y } => (bounds.x, bounds.y) = (x.into(), y.into()),
            Event::LogicalSize { width, height } => {
                (bounds.width, bounds.height) = (width.into(), height.into());
            }
            Event::Name { name } => display.id = name,
            _ => {}
        }
    }
    for event in link.events(&proxy) {
        match event {
            wl_output::Event::Geometry { transform: WEnum::Value(it), .. } => transform = it,
            wl_output::Event::Mode { flags: WEnum::Value(flags), width, height, .. }
                if flags.contains(Mode::Current) =>
            {
                pixels = width.max(height);
            }
            _ => {}
        }
    }
    // The scale that an output states is rounded up. True ones are multiples of 1/120.
    let scale = f64::from(pixels) / display.bounds.width.max(display.bounds.height);
    display.scale = if scale.is_normal() { (scale * 120.0).round() / 120.0 } else { 1.0 };
    Output { proxy, display, transform }
}
