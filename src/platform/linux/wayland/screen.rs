//! Pictures of outputs and of windows.

use async_trait::async_trait;

use super::Wayland;
use super::routes::{Stacked, lacking};
use super::windows::x11_key;
use super::wlr::overlay::Overlay;
use crate::desktop::lock;
use crate::platform::{Capture, Screen};
use crate::{Display, Error, ErrorCode, Image, Rect, Result, Window};

impl Wayland {
    /// Where `area` spans outputs, it has the pixels of the finest. What none shows is transparent.
    async fn picture(&self, area: Rect, outputs: &[Display]) -> Result<Image> {
        let route = self.capture_route().await?;
        let mut parts = Vec::new();
        for output in outputs.iter().filter(|it| it.bounds.intersection(area).is_some()) {
            let (image, shown) = route.screen(output).await?;
            if shown == area {
                return Ok(image);
            }
            let is_enough = shown.intersection(area) == Some(area);
            parts.push((image, shown));
            if is_enough {
                break;
            }
        }
        compose(area, &parts).ok_or_else(|| unseen("is outside every display"))
    }

    async fn picture_of(&self, window: &Window) -> Result<Image> {
        let x11 = window.handle.as_ref().and_then(x11_key);
        if x11.is_some() {
            let mut window = window.clone();
            window.handle = x11;
            return self.xwayland.capture(Capture::Window(&window)).await;
        }
        let stack = self.window_route().await?.stack().await?;
        let index = stack.iter().position(|it| Some(it.key()) == window.handle);
        let area = exposed(&stack[index.unwrap_or(stack.len())..])?;
        self.picture(area, &self.compositor.outputs().await?).await
    }
}

fn unseen(reason: &str) -> Error {
    let message =
        format!("the window {reason}, and this desktop gives pictures only of the screen");
    Error::new(ErrorCode::ActionNotSupported, message).with_suggestion("Focus it first.")
}

/// The area of the first of `stack`, if the screen shows it there and nothing else.
fn exposed(stack: &[Stacked]) -> Result<Rect> {
    let placed = stack.split_first().and_then(|(it, above)| Some((it, it.toplevel.bounds?, above)));
    let Some((window, area, above)) = placed else {
        return Err(lacking("the compositor does not tell where the window is")
            .with_suggestion("Take a screenshot of the display."));
    };
    if !window.showing {
        return Err(unseen("is not showing"));
    }
    let mut covers = above.iter().filter(|it| !it.is_menu_of(window)).filter_map(Stacked::cover);
    match covers.any(|cover| cover.intersection(area).is_some()) {
        true => Err(unseen("is covered by another")),
        false => Ok(area),
    }
}

/// `area`, from pictures and the areas that they show.
fn compose(area: Rect, parts: &[(Image, Rect)]) -> Option<Image> {
    let zoom_of = |(image, shown): &(Image, Rect)| f64::from(image.width) / shown.width;
    let zoom = parts.iter().map(zoom_of).reduce(f64::max)?;
    let [width, height] = [area.width, area.height].map(|it| (it * zoom).round().max(1.0) as u32);
    let mut whole = Image { width, height, rgba: vec![0; width as usize * height as usize * 4] };
    for part @ (image, shown) in parts {
        // For each of our pixels along one axis, the part's pixel under its middle.
        let under = |count: u32, offset: f64, limit: u32| {
            let place = move |at| (offset + (f64::from(at) + 0.5) / zoom) * zoom_of(part);
            let inside = move |it: f64| (0.0..limit.into()).contains(&it).then_some(it as usize);
            (0..count).map(place).map(inside)
        };
        let columns: Vec<_> = under(width, area.x - shown.x, image.width).collect();
        let lines = whole.rgba.as_chunks_mut::<4>().0.chunks_mut(width as usize);
        for (line, row) in lines.zip(under(height, area.y - shown.y, image.height)) {
            let Some(row) = row else { continue };
            let source = image.rgba.as_chunks::<4>().0.get(row * image.width as usize..)?;
            for (pixel, column) in line.iter_mut().zip(&columns) {
                *pixel = *column.and_then(|it| source.get(it)).unwrap_or(pixel);
            }
        }
    }
    Some(whole)
}

#[async_trait]
impl Screen for Wayland {
    async fn displays(&self) -> Result<Vec<Display>> {
        self.compositor.outputs().await
    }

    async fn capture(&self, what: Capture<'_>) -> Result<Image> {
        match what {
            Capture::Display(it) => self.picture(it.bounds, std::slice::from_ref(it)).await,
            Capture::Window(window) => self.picture_of(window).await,
        }
    }

    async fn overlay(&self, picture: Option<(&Image, Rect)>) -> Result<()> {
        let shown = match picture {
            Some((image, area)) => Some(Overlay::show(&self.compositor, image, area).await?),
            None => None,
        };
        *lock(&self.overlay) = shown;
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_area_across_outputs_has_the_pixels_of_the_finest() {
        let image = |width, height, pixels: &[u8]| Image {
            width,
            height,
            rgba: pixels.iter().flat_map(|it| [*it; 4]).collect(),
        };
        let coarse = (image(2, 1, &[1, 2]), Rect::new(0, 0, 2, 1));
        let fine = (image(2, 2, &[3, 4, 5, 6]), Rect::new(2, 0, 1, 1));
        let whole = compose(Rect::new(1, 0, 3, 1), &[coarse, fine]).unwrap();
        assert_eq!(whole.rgba, image(6, 2, &[2, 2, 3, 4, 0, 0, 2, 2, 5, 6, 0, 0]).rgba);
    }
}
