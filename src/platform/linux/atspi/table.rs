//! Tables: cells by position, and the part on screen of one that is too large to read.

use atspi::{Interface, Role as Native};
use futures_util::future::join_all;
use futures_util::{StreamExt, stream};

use super::Atspi;
use super::object::{Object, TABLE};
use super::visit::Job;
use super::walk::Walk;
use crate::call::Deadline;
use crate::platform::{CellRange, Cells, ReadRequest, Subject};
use crate::{Error, Point, Rect, Result};

/// More than fit on any screen.
const MAX_ROWS_ON_SCREEN: i32 = 200;
const MAX_COLUMNS_ON_SCREEN: i32 = 80;
const IN_FLIGHT: usize = 64;

/// The shape of a table.
#[derive(Clone, Copy, Debug)]
pub(super) struct Grid {
    rows: i32,
    columns: i32,
    child_count: i32,
}

impl Grid {
    pub(super) async fn of(table: &Object, child_count: i32) -> Option<Self> {
        let (rows, columns) =
            tokio::join!(table.property(TABLE, "NRows"), table.property(TABLE, "NColumns"));
        Some(Self { rows: rows?, columns: columns.filter(|columns| *columns > 0)?, child_count })
    }

    /// A spreadsheet makes a cell up each time that it is asked for it.
    fn is_spreadsheet(self) -> bool {
        self.rows >= 65_536 && self.columns >= 256
    }

    /// How many rows and columns of headers come first among its children.
    fn headers(self) -> Option<(i32, i32)> {
        let fits = |(above, beside): &(i32, i32)| {
            (i64::from(self.rows) + i64::from(*above)) * i64::from(self.columns + beside)
                == i64::from(self.child_count)
        };
        [(0, 0), (1, 0), (1, 1)].into_iter().find(fits)
    }

    /// The row and column of the child at `index`, unless it is a header.
    pub(super) fn position(self, index: i32) -> Option<(u32, u32)> {
        let (above, beside) = self.headers()?;
        let stride = self.columns + beside;
        u32::try_from(index / stride - above).ok().zip(u32::try_from(index % stride - beside).ok())
    }

    async fn cells(self, table: &Object, positions: Vec<(i32, i32)>) -> Vec<Job> {
        let cell = async |(row, column): (i32, i32)| {
            let object = table.cell(row, column, self.is_spreadsheet()).await?;
            Some(Job::new(object, Some((row as u32, column as u32))))
        };
        let found: Vec<_> = stream::iter(positions).map(cell).buffered(IN_FLIGHT).collect().await;
        found.into_iter().flatten().collect()
    }

    pub(super) async fn cells_on_screen(self, table: &Object) -> Vec<Job> {
        let Some(area) = table.extents().await else { return Vec::new() };
        let Some((top, left)) = self.first_on_screen(table, area).await else { return Vec::new() };
        let is_on_screen = async |row, column| {
            let extents = async { table.cell(row, column, false).await?.extents().await };
            extents.await.is_some_and(|cell| cell.intersection(area).is_some())
        };
        // Hidden rows and columns leave gaps, so each is tried until a long run is off screen.
        let (rows, columns) = tokio::join!(
            while_mostly(top..self.rows.min(top.saturating_add(MAX_ROWS_ON_SCREEN)), |row| {
                is_on_screen(row, left)
            }),
            while_mostly(left..self.columns.min(left + MAX_COLUMNS_ON_SCREEN), |column| {
                is_on_screen(top, column)
            }),
        );
        let mut jobs = Vec::new();
        if self.headers().is_some_and(|(above, _)| above > 0) {
            let header = async |column: &i32| {
                table.relative(table.call(TABLE, "GetColumnHeader", column).await?)
            };
            jobs.extend(
                join_all(columns.iter().map(header))
                    .await
                    .into_iter()
                    .flatten()
                    .map(|it| Job::new(it, None)),
            );
        }
        let positions = rows.iter().flat_map(|row| columns.iter().map(|column| (*row, *column)));
        jobs.extend(self.cells(table, positions.collect()).await);
        jobs
    }

    /// The row and column of the cell at the top left.
    async fn first_on_screen(self, table: &Object, area: Rect) -> Option<(i32, i32)> {
        // Steps down and across, past the headers.
        for step in 0..12 {
            let point =
                Point::new(area.x + 3.0 + f64::from(step * 5), area.y + 3.0 + f64::from(step * 7));
            let Some(cell) = table.child_at(point).await else { continue };
            let position = match tokio::join!(cell.role(), cell.name(), cell.index_in_parent()) {
                // A spreadsheet's indexes overflow, but its cells are named by their addresses.
                (Some(Native::TableCell), Some(name), _) if self.is_spreadsheet() => {
                    crate::tree::text::parse_address(name.rsplit(' ').next()?)
                }
                (Some(Native::TableCell | Native::ListItem | Native::TreeItem), _, Some(index)) => {
                    self.position(index)
                }
                _ => None,
            };
            if let Some((row, column)) = position {
                return Some((row as i32, column as i32));
            }
        }
        None
    }
}

/// The numbers for which `holds`, tried in batches until one has none.
async fn while_mostly<F: Future<Output = bool>>(
    numbers: std::ops::Range<i32>,
    holds: impl Fn(i32) -> F,
) -> Vec<i32> {
    let mut kept = Vec::new();
    for batch in numbers.collect::<Vec<_>>().chunks(16) {
        let verdicts = join_all(batch.iter().map(|number| holds(*number))).await;
        if !verdicts.contains(&true) {
            break;
        }
        kept.extend(
            batch.iter().zip(verdicts).filter_map(|(number, holds)| holds.then_some(*number)),
        );
    }
    kept
}

impl Object {
    /// For a huge container that is no table: its children from the top left to the bottom right.
    pub(super) async fn children_on_screen(&self, count: i32) -> Vec<Self> {
        let first = async {
            let area = geometry_on_screen(self).await?;
            let probes = (1..8)
                .map(|step| Point::new(area.x + f64::from(step * 8), area.y + f64::from(step * 4)));
            let found = join_all(probes.map(|point| self.child_at(point))).await;
            found.into_iter().flatten().next()?.index_in_parent().await
        };
        let first = first.await.unwrap_or(0);
        let indexes = first..count.min(first.saturating_add(MAX_ROWS_ON_SCREEN));
        join_all(indexes.map(|index| self.child(index))).await.into_iter().flatten().collect()
    }
}

async fn geometry_on_screen(object: &Object) -> Option<Rect> {
    let (extents, clip) = tokio::join!(object.extents(), object.clip_above());
    super::geometry::narrow(clip, extents)
}

impl Atspi {
    pub(super) async fn read_cells(
        &self,
        table: Subject<'_>,
        range: &CellRange,
    ) -> Result<Option<Cells>> {
        let link = self.link().await?;
        let gone = || Error::stale(format!("{} is gone", table.element));
        let object = link.object(&table.element.key).await.ok_or_else(gone)?;
        // A page's cells are read through their rows, which is where their identity is checked.
        if object.toolkit().is_browser() || !object.implements(Interface::Table).await {
            return Ok(None);
        }
        let Some(grid) = Grid::of(&object, object.child_count().await.ok_or_else(gone)?).await
        else {
            return Ok(None);
        };
        let within = |wanted: &std::ops::Range<u32>, size: i32| {
            let size = size.max(0) as u32;
            wanted.start.min(size) as i32..wanted.end.min(size) as i32
        };
        let columns = within(&range.columns, grid.columns);
        let positions = within(&range.rows, grid.rows)
            .flat_map(|row| columns.clone().map(move |column| (row, column)));
        let cells = grid.cells(&object, positions.collect()).await;
        // The caller enforces the deadline, and a part of the range would be of no use.
        let request = ReadRequest::subtree(
            table.window,
            &table.element.key,
            Deadline::after(std::time::Duration::MAX),
        );
        let reading = Walk::new(self, &link, request, object)
            .await
            .run(Some(cells))
            .await?
            .ok_or_else(gone)?;
        Ok(Some(Cells {
            row_count: grid.rows.max(0) as u32,
            column_count: grid.columns as u32,
            reading,
        }))
    }
}
