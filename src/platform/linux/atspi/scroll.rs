//! Scrolling, for which each toolkit has another route.

use std::time::Duration;

use atspi::{CoordType, Role as Native, ScrollType, State};
use futures_util::future::join_all;

use super::act::{Actor, BY_API, BY_INPUT};
use super::object::{COMPONENT, Object, VALUE};
use super::toolkit::Toolkit;
use crate::call::Deadline;
use crate::platform::Performed;
use crate::{Direction, Error, ErrorCode, Point, Rect, Result, Role};

/// About what one click of a wheel scrolls, in pixels.
const CLICK: f64 = 50.0;
/// How long a step has to show. GTK animates a scroll, and lays out on the next frame.
const STEP_PATIENCE: Duration = Duration::from_millis(400);
const LINES_PER_CLICK: f64 = 3.0;
/// What has more children than this is content, not a pane around it.
const MAX_PANE_CHILDREN: i32 = 16;
const MAX_STEPS: usize = 40;

/// A scroll bar that has somewhere to go.
struct Bar {
    value: Object,
    position: f64,
    least: f64,
    most: f64,
    /// How far one click of a wheel moves it.
    click: f64,
}

impl Bar {
    async fn of(pane: &Object, vertical: bool) -> Option<Self> {
        let toolkit = pane.toolkit();
        if pane.child_count().await? > MAX_PANE_CHILDREN {
            return None;
        }
        let mut candidates = pane.children().await;
        // Qt keeps each bar in a container of its own.
        if toolkit == Toolkit::Qt {
            candidates = join_all(candidates.iter().map(|it| it.child(0)))
                .await
                .into_iter()
                .flatten()
                .collect();
        }
        let is_it = async |bar: &Object| {
            bar.role().await == Some(Native::ScrollBar) && bar.is_vertical().await == Some(vertical)
        };
        let index = join_all(candidates.iter().map(is_it)).await.iter().position(|found| *found)?;
        let bar = candidates.swap_remove(index);
        // GTK4 keeps the value on a range inside the bar.
        let value = if toolkit.is_gtk4() { bar.child(0).await? } else { bar };
        let number = |name| value.property::<f64>(VALUE, name);
        let (position, least, most, line, actions) = tokio::join!(
            number("CurrentValue"),
            number("MinimumValue"),
            number("MaximumValue"),
            number("MinimumIncrement"),
            value.action_names(),
        );
        let click = match toolkit {
            Toolkit::Qt => LINES_PER_CLICK * line?.max(1.0),
            // LibreOffice's own bars, which have actions, count rows where GTK's count pixels.
            Toolkit::Gtk3 if !actions.is_empty() => LINES_PER_CLICK,
            _ => CLICK,
        };
        let (position, least, most) = (position?, least?, most?);
        (least < most).then_some(Self { value, position, least, most, click })
    }

    async fn move_to(&self, position: f64) -> Result<()> {
        self.value.set_number(position.clamp(self.least, self.most)).await
    }
}

impl Object {
    async fn is_vertical(&self) -> Option<bool> {
        match self.toolkit() {
            // Qt gives no orientation, and no extents for a bar that it does not show.
            Toolkit::Qt => self.extents().await.map(|bar| bar.height > bar.width),
            _ => Some(self.has(State::Vertical).await),
        }
    }
}

fn signed(direction: Direction, distance: f64) -> (bool, f64) {
    let vertical = matches!(direction, Direction::Up | Direction::Down);
    (
        vertical,
        if matches!(direction, Direction::Up | Direction::Left) { -distance } else { distance },
    )
}

/// The way to scroll, and how far, to bring the middle of `target` into `view`.
fn way_to(target: Rect, view: Rect) -> Option<(Direction, f64)> {
    let (to, from) = (target.center(), view.center());
    let outside = |distance: f64, size: f64| distance.abs() > size / 2.0;
    match (to.x - from.x, to.y - from.y) {
        (_, dy) if outside(dy, view.height) => {
            Some((if dy > 0.0 { Direction::Down } else { Direction::Up }, dy.abs()))
        }
        (dx, _) if outside(dx, view.width) => {
            Some((if dx > 0.0 { Direction::Right } else { Direction::Left }, dx.abs()))
        }
        _ => None,
    }
}

impl Actor<'_> {
    /// What may scroll this element, from itself upwards. Qt's scroll areas have no role.
    async fn panes(&self) -> Vec<Object> {
        let is_pane = async |levels| {
            let ancestor = self.ancestor(levels).await?;
            (self.toolkit == Toolkit::Qt || ancestor.role().await? == Native::ScrollPane)
                .then_some(ancestor)
        };
        join_all((0..self.subject.path.len()).map(is_pane)).await.into_iter().flatten().collect()
    }

    /// Qt's lists and tables expose no scroll bar, and it ignores a sent wheel.
    fn is_in_qt_view(&self) -> bool {
        self.toolkit == Toolkit::Qt
            && (self.is_item()
                || matches!(self.role(), Role::ListBox | Role::Table | Role::Outline))
    }

    pub(super) async fn scroll(&self, direction: Direction, clicks: u32) -> Result<Performed> {
        let (vertical, signed_clicks) = signed(direction, f64::from(clicks));
        match self.toolkit {
            Toolkit::Chromium => return self.wheel(direction, clicks).await,
            Toolkit::Gecko => return self.shift_content(vertical, signed_clicks * CLICK).await,
            _ if self.is_in_qt_view() => return Ok(Performed::NeedsPhysical),
            _ => {}
        }
        for pane in self.panes().await {
            if let Some(bar) = Bar::of(&pane, vertical).await {
                bar.move_to(bar.position + signed_clicks * bar.click).await?;
                return Ok(BY_API);
            }
        }
        if self.toolkit == Toolkit::Other {
            return Ok(Performed::NeedsPhysical);
        }
        let message = format!("nothing around {} scrolls that way", self.subject.element);
        Err(Error::new(ErrorCode::ActionNotSupported, message)
            .with_suggestion("Scroll a list or scroll area that has more than it shows."))
    }

    async fn wheel(&self, direction: Direction, clicks: u32) -> Result<Performed> {
        let window = self.subject.window;
        let (extents, projection) =
            tokio::join!(self.object.extents(), self.atspi.projection(&self.link, window));
        let point = async {
            let area =
                projection?.place(&self.object, extents?).await.intersection(window.bounds?)?;
            // At the edge, where it is least likely to be over something inside that also scrolls.
            Some(projection?.addressed(Point::new(area.x + 4.0, area.center().y)))
        };
        let Some(point) = point.await.filter(|_| self.subject.element.is_visible()) else {
            return Ok(Performed::NeedsPhysical);
        };
        let Some(mut input) = self.window_input().await? else {
            return Ok(Performed::NeedsPhysical);
        };
        input.wheel(point, direction, clicks).await?;
        Ok(BY_INPUT)
    }

    /// Firefox takes no sent wheel, but scrolls so that an element comes to a given point.
    async fn shift_content(&self, vertical: bool, distance: f64) -> Result<Performed> {
        let content = self.object.child(0).await.unwrap_or_else(|| self.object.clone());
        let Some(at) = content.extents().await else { return Ok(Performed::NeedsPhysical) };
        let (x, y) = if vertical { (at.x, at.y - distance) } else { (at.x - distance, at.y) };
        let moved = content
            .write(COMPONENT, "ScrollToPoint", (CoordType::Screen as u32, x as i32, y as i32))
            .await?;
        Ok(if moved { BY_API } else { Performed::NeedsPhysical })
    }

    pub(super) async fn scroll_into_view(&self) -> Result<Performed> {
        match self.toolkit {
            _ if self.is_in_qt_view() => Ok(Performed::NeedsPhysical),
            Toolkit::Gtk4 { .. } if self.object.extents().await.is_none() => {
                self.page_until_showing().await
            }
            Toolkit::Qt | Toolkit::Gtk4 { .. } => self.place_by_extents().await,
            Toolkit::Gtk3 if self.object.cell_of.is_some() => self.select_item().await,
            Toolkit::Gtk3 => self.page_until_showing().await,
            _ if self
                .object
                .write(COMPONENT, "ScrollTo", (ScrollType::Anywhere as u32,))
                .await? =>
            {
                Ok(BY_API)
            }
            _ => Ok(Performed::NeedsPhysical),
        }
    }

    async fn place_by_extents(&self) -> Result<Performed> {
        let mut performed = Performed::NeedsPhysical;
        let Some(mut target) = self.object.extents().await else { return Ok(performed) };
        for pane in self.panes().await {
            let Some(view) = pane.extents().await else { continue };
            if let Some((direction, distance)) = way_to(target, view) {
                let (vertical, distance) = signed(direction, distance);
                let Some(bar) = Bar::of(&pane, vertical).await else { continue };
                bar.move_to(bar.position + distance).await?;
                performed = BY_API;
                // The next pane out has to show this one.
                target = view;
            }
        }
        Ok(performed)
    }

    /// GTK gives no extents for a row that is scrolled out, so it is looked for: first where its
    /// place among its siblings suggests, then page by page.
    async fn page_until_showing(&self) -> Result<Performed> {
        let Some(pane) = self.panes().await.into_iter().next() else {
            return Ok(Performed::NeedsPhysical);
        };
        let (Some(bar), Some(view)) = tokio::join!(Bar::of(&pane, true), pane.extents()) else {
            return Ok(Performed::NeedsPhysical);
        };
        let siblings = async { self.ancestor(1).await?.child_count().await };
        let (index, count) = tokio::join!(self.object.index_in_parent(), siblings);
        let fraction = (f64::from(index.unwrap_or(0)) + 0.5) / f64::from(count.unwrap_or(1).max(1));
        // The bar ends one view short of the content's end.
        let guess = bar.least + fraction * (bar.most - bar.least + view.height) - view.height / 2.0;
        let pages = (0..MAX_STEPS).map(|page| bar.least + page as f64 * view.height * 0.8);
        for position in [guess]
            .into_iter()
            .chain(pages.take_while(|position| *position < bar.most + view.height))
        {
            bar.move_to(position).await?;
            let patience = Deadline::after(STEP_PATIENCE / 8);
            loop {
                if self.object.extents().await.is_some_and(|row| view.intersection(row).is_some()) {
                    return Ok(BY_API);
                }
                if !patience.pause().await {
                    break;
                }
            }
        }
        bar.move_to(bar.position).await?;
        Ok(BY_API)
    }
}
