//! Pictures of outputs, by wlr-screencopy.

use std::os::unix::fs::FileExt;
use std::sync::Arc;

use async_trait::async_trait;
use wayland_client::WEnum;
use wayland_client::protocol::wl_output::Transform;
use wayland_client::protocol::wl_shm::Format;
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_frame_v1::{
    Event, Flags, ZwlrScreencopyFrameV1,
};
use wayland_protocols_wlr::screencopy::v1::client::zwlr_screencopy_manager_v1::{
    Request, ZwlrScreencopyManagerV1,
};

use super::Layout;
use crate::platform::linux::wayland::link::lost;
use crate::platform::linux::wayland::routes::{CaptureRoute, Named, lacking};
use crate::platform::linux::wayland::{Compositor, outputs};
use crate::{Display, Error, ErrorCode, Image, Permission, PermissionState, Rect, Result};

struct Screencopy(Arc<Compositor>);

pub(in super::super) async fn probe(compositor: &Arc<Compositor>) -> Result<Arc<dyn CaptureRoute>> {
    compositor.connect().await?.bind::<ZwlrScreencopyManagerV1>(1)?;
    Ok(Arc::new(Screencopy(compositor.clone())))
}

impl Named for Screencopy {
    fn name(&self) -> String {
        "wlr-screencopy".to_owned()
    }
}

#[async_trait]
impl CaptureRoute for Screencopy {
    async fn screen(&self, display: &Display) -> Result<(Image, Rect)> {
        let failed = || {
            Error::new(ErrorCode::ActionFailed, format!("{} gave no picture", display.id))
                .with_suggestion("It may be switched off or unplugged.")
        };
        let link = self.0.connect().await?;
        let output = outputs::find(&link, |it| it.id == display.id).await?.ok_or_else(failed)?;
        let request = Request::CaptureOutput { overlay_cursor: 0, output: output.proxy };
        let frame: ZwlrScreencopyFrameV1 =
            link.make(&link.bind::<ZwlrScreencopyManagerV1>(1)?, request)?;
        let Event::Buffer { format: WEnum::Value(format), width, height, stride } =
            link.next(&frame).await?
        else {
            return Err(failed());
        };
        let layout = Layout { format, width, height, stride };
        let (buffer, memory) = layout.buffer(&link, &[])?;
        frame.copy(&buffer);
        let mut is_inverted = false;
        loop {
            match link.next(&frame).await? {
                Event::Flags { flags } => is_inverted = flags == WEnum::Value(Flags::YInvert),
                Event::Ready { .. } => break,
                _ => return Err(failed()),
            }
        }
        let mut bytes = vec![0; layout.size()];
        memory.read_exact_at(&mut bytes, 0).map_err(lost)?;
        Ok((upright(decode(layout, &bytes, is_inverted)?, output.transform), output.display.bounds))
    }

    async fn permission(&self, _request: bool) -> Permission {
        PermissionState::NotRequired.into()
    }
}

fn decode(layout: Layout, bytes: &[u8], is_inverted: bool) -> Result<Image> {
    let Layout { format, width, height, stride } = layout;
    // The bytes of a pixel, and where the top eight bits of red, green and blue start.
    let (size, [red, green, blue]) = match format {
        Format::Argb8888 | Format::Xrgb8888 => (4, [16, 8, 0]),
        Format::Abgr8888 | Format::Xbgr8888 => (4, [0, 8, 16]),
        Format::Argb2101010 | Format::Xrgb2101010 => (4, [22, 12, 2]),
        Format::Abgr2101010 | Format::Xbgr2101010 => (4, [2, 12, 22]),
        Format::Rgb888 => (3, [16, 8, 0]),
        Format::Bgr888 => (3, [0, 8, 16]),
        other => return Err(lacking(format!("the pixel format {other:?} cannot be read"))),
    };
    let mut rgba = vec![0; width as usize * height as usize * 4];
    let mut rows: Vec<_> = bytes.chunks(stride.max(1) as usize).collect();
    if is_inverted {
        rows.reverse();
    }
    for (line, row) in rgba.as_chunks_mut().0.chunks_mut(width.max(1) as usize).zip(rows) {
        for (pixel, it) in line.iter_mut().zip(row.chunks_exact(size)) {
            let word = u32::from_le_bytes([it[0], it[1], it[2], it[size - 1]]);
            *pixel = [(word >> red) as u8, (word >> green) as u8, (word >> blue) as u8, u8::MAX];
        }
    }
    Ok(Image { width, height, rgba })
}

/// A frame lies as the monitor's panel does. It is turned clockwise, then mirrored.
fn upright(frame: Image, transform: Transform) -> Image {
    if transform == Transform::Normal {
        return frame;
    }
    let (turns, is_mirrored) = (transform as u32 % 4, transform as u32 >= 4);
    let (width, height) =
        if turns % 2 == 0 { (frame.width, frame.height) } else { (frame.height, frame.width) };
    let pixel = |x: u32, y: u32| {
        let x = if is_mirrored { width - 1 - x } else { x };
        let (left, up) = (width - 1 - x, height - 1 - y);
        let (x, y) = [(x, y), (y, left), (left, up), (up, x)][turns as usize];
        frame.rgba.as_chunks::<4>().0[(y * frame.width + x) as usize]
    };
    let places = (0..height).flat_map(|y| (0..width).map(move |x| (x, y)));
    Image { width, height, rgba: places.flat_map(|(x, y)| pixel(x, y)).collect() }
}

#[cfg(test)]
mod tests {
    use rstest::rstest;

    use super::*;

    #[rstest]
    #[case(Format::Xrgb8888, [3, 2, 1, 0])]
    #[case(Format::Abgr8888, [1, 2, 3, 0])]
    #[case(Format::Xrgb2101010, (1_u32 << 22 | 2 << 12 | 3 << 2).to_le_bytes())]
    #[case(Format::Bgr888, [1, 2, 3, 9])]
    fn pixels_are_read_in_each_format(#[case] format: Format, #[case] pixel: [u8; 4]) {
        let layout = Layout { format, width: 1, height: 2, stride: 4 };
        let image = decode(layout, &[[0; 4], pixel].concat(), true).unwrap();
        assert_eq!(image.rgba, [1, 2, 3, 255, 0, 0, 0, 255]);
    }

    #[rstest]
    #[case(Transform::_90, [3, 1, 4, 2])]
    #[case(Transform::_180, [4, 3, 2, 1])]
    #[case(Transform::_270, [2, 4, 1, 3])]
    #[case(Transform::Flipped90, [1, 3, 2, 4])]
    fn a_frame_is_set_upright(#[case] transform: Transform, #[case] expected: [u8; 4]) {
        let image =
            |it: [u8; 4]| Image { width: 2, height: 2, rgba: it.map(|it| [it; 4]).concat() };
        assert_eq!(upright(image([1, 2, 3, 4]), transform).rgba, image(expected).rgba);
    }
}
