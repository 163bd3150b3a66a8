//! Each feature through each interface, and through the peers that have it.

mod commands;
mod sdk;
mod trial;

use std::time::Duration;

use agent_desktop::{Action, Direction};
use serde_json::json;
use strum::Display;

use self::Feature::*;
use self::commands::Commands;
use self::sdk::Sdk;
use super::Result;
use super::apps::{Stage, Subject};
use super::interface::{CLibrary, Cli, Mcp};
use super::peer::{NoFigure, Peer};
use super::report::{Cell, Report, Sheet};
use super::timing::{OTHERS, PACED};

const OURS: [&str; 4] = ["SDK", "CLI", "MCP", "C"];
const PEERS: [&str; 2] = ["xa11y", "cua-driver"];

/// What MCP allows an outline by default.
const OUTLINE_CHARS: usize = 30_000;
const TABLE_RANGE: &str = "A1:C3";
const BATCH_ENTRIES: usize = 10;

/// An action has the name of its command.
#[derive(Clone, Copy, PartialEq, Display)]
#[strum(serialize_all = "kebab-case")]
enum Feature {
    Snapshot,
    Outline,
    Skeleton,
    DrillDown,
    Find,
    ScopedFind,
    Locator,
    ScopedLocator,
    RefLocator,
    Diff,
    Table,
    Screenshot,
    Batch,
    Round,
    WaitOnRef,
    WaitForText,
    Press,
    Click,
    DoubleClick,
    TripleClick,
    RightClick,
    Type,
    SetValue,
    Clear,
    Focus,
    Select,
    Toggle,
    Check,
    Uncheck,
    Expand,
    Collapse,
    Scroll,
    ScrollTo,
}

impl Feature {
    /// The name of the control that a client finds beforehand, outside the timed part.
    fn control(self) -> Option<&'static str> {
        Some(match self {
            DrillDown | ScopedFind | RefLocator => "People",
            Table => "Stock",
            Click => "Submit",
            DoubleClick => "Apple",
            RightClick => "Menu",
            Batch | WaitOnRef | TripleClick | Type | SetValue | Clear | Focus => "Name",
            Select => "Colour",
            Toggle | Check | Uncheck => "Subscribe",
            Expand | Collapse => "Details",
            Scroll => "Fruit",
            ScrollTo => "Item 40",
            _ => return None,
        })
    }

    fn action(self, text: &str) -> Option<Action> {
        Some(match self {
            Click => Action::Click,
            DoubleClick => Action::DoubleClick,
            TripleClick => Action::TripleClick,
            RightClick => Action::RightClick,
            Type => Action::Type(text.into()),
            SetValue => Action::SetValue(text.into()),
            Clear => Action::Clear,
            Focus => Action::Focus,
            Select => Action::Select(text.into()),
            Toggle => Action::Toggle,
            Check => Action::Check,
            Uncheck => Action::Uncheck,
            Expand => Action::Expand,
            Collapse => Action::Collapse,
            Scroll => Action::Scroll(Direction::Down, 3),
            ScrollTo => Action::ScrollTo,
            _ => return None,
        })
    }

    /// Whether GTK3 needs the real pointer or focus for it.
    fn is_headed(self) -> bool {
        matches!(self, RightClick | Focus)
    }
}

/// How long a call took, and what it gave.
#[derive(Default)]
struct Reply {
    time: Duration,
    text: String,
    nodes: usize,
}

trait Client {
    /// Gets ready for samples of a feature: finds its control, or reads what a diff starts from.
    fn prepare(&mut self, feature: Feature) -> Result<()>;

    /// Uses the feature once. `text` is what it writes, chooses, awaits, presses or saves to.
    fn perform(&mut self, feature: Feature, text: &str) -> Result<Reply>;
}

impl Client for Peer {
    fn prepare(&mut self, feature: Feature) -> Result<()> {
        self.ask(json!(["prepare", feature.to_string(), feature.control()])).map(drop)
    }

    fn perform(&mut self, feature: Feature, text: &str) -> Result<Reply> {
        let (time, reply) = self.time(json!(["perform", feature.to_string(), text]))?;
        let text = reply["text"].as_str().unwrap_or_default().to_owned();
        Ok(Reply { time, nodes: text.lines().count(), text })
    }
}

fn connect<'s>(
    name: &str,
    stage: &'s Stage,
    is_headed: bool,
    limit: u64,
) -> Result<Box<dyn Client + 's>> {
    Ok(match name {
        "SDK" => Box::new(Sdk::start(stage, is_headed)?),
        "CLI" => Box::new(Commands::start(stage, Cli { stage, is_headed })?),
        "MCP" => Box::new(Commands::start(stage, Mcp::start(stage, is_headed)?)?),
        "C" => Box::new(Commands::start(stage, CLibrary::start(stage, is_headed)?)?),
        peer => Box::new(Peer::start(peer, stage, limit)?),
    })
}

/// One feature's times, in the order of the clients, and the nodes that the first one returned.
struct Row {
    feature: Feature,
    cells: Vec<Cell>,
    nodes: usize,
}

/// One client at a time, ours first, since a peer may move the focus or leave an action pending.
fn measure(stage: &Stage, features: &[Feature], peers: &[&str], report: &mut Report) -> Vec<Row> {
    let row = |&feature| Row { feature, cells: Vec::new(), nodes: 0 };
    let mut rows: Vec<_> = features.iter().map(row).collect();
    for rows in rows.chunk_by_mut(|one, next| one.feature.is_headed() == next.feature.is_headed()) {
        for name in OURS.iter().chain(peers) {
            let is_ours = OURS.contains(name);
            let effort = if is_ours { PACED } else { OTHERS };
            // In a round only the fastest peer counts.
            let rivals = rows[0].cells.get(OURS.len()..).filter(|_| rows[0].feature == Round);
            let limit = Peer::limit(stage, rivals.unwrap_or_default());
            let is_headed = rows[0].feature.is_headed();
            let mut client = connect(name, stage, is_headed, limit);
            for row in &mut *rows {
                let task = row.feature.to_string();
                let mut excuse = |error: &super::Error| {
                    if !is_ours || error.is::<NoFigure>() {
                        return Peer::explain(error, name, &task, stage, report);
                    }
                    report.fail(format!("{}, {task}, {name}: {error}", stage.subject.title()));
                    Cell::Text("failed")
                };
                let run = |client: &mut Box<dyn Client + '_>| {
                    trial::run(stage, &mut **client, row.feature, effort)
                };
                let cell = match client.as_mut().map(run) {
                    Ok(Ok((time, nodes))) => {
                        row.nodes = if row.cells.is_empty() { nodes } else { row.nodes };
                        Cell::Number(time)
                    }
                    Ok(Err(error)) => excuse(&error),
                    Err(error) => excuse(error),
                };
                if matches!(cell, Cell::Over(_)) && row.feature != Round {
                    client = connect(name, stage, is_headed, limit);
                }
                row.cells.push(cell);
            }
        }
    }
    rows
}

impl Row {
    fn label(&self, stage: &Stage) -> String {
        let note = if self.feature.is_headed() { ", headed" } else { "" };
        format!("{}: `{}`{note}", stage.subject.title(), self.feature)
    }

    /// Its cells, with ours held to these limits.
    fn judged(&self, limits: &[f64]) -> Vec<Cell> {
        let judge = |(column, cell): (usize, &Cell)| match limits.get(column) {
            Some(limit) => cell.clone().at_most(*limit),
            None => cell.clone(),
        };
        self.cells.iter().enumerate().map(judge).collect()
    }
}

pub(crate) fn reads(stage: &Stage, report: &mut Report) -> Result<()> {
    let (features, peers): (&[_], &[_]) = match stage.subject {
        // Each of these would take a peer as long as its whole tree.
        Subject::Chromium => (&[Outline, Find, Locator, Diff, Table], &[]),
        _ => (
            &[
                Snapshot, Outline, Skeleton, DrillDown, Find, Locator, Diff, Table, Screenshot,
                Batch,
            ],
            &PEERS,
        ),
    };
    for mut row in measure(stage, features, peers, report) {
        row.cells.resize(OURS.len() + PEERS.len(), Cell::Text("not run"));
        report.add(Sheet::Features, row.label(stage), row.cells);
    }
    Ok(())
}

pub(crate) fn parts(stage: &Stage, report: &mut Report) -> Result<()> {
    for mut row in
        measure(stage, &[Skeleton, DrillDown, ScopedFind, ScopedLocator, RefLocator], &[], report)
    {
        row.cells.push(Cell::Count(row.nodes));
        report.add(Sheet::Parts, row.label(stage), row.cells);
    }
    Ok(())
}

pub(crate) fn actions(stage: &Stage, report: &mut Report) -> Result<()> {
    #[rustfmt::skip]
    let all = [
        Click, SetValue, Type, Clear, Select, Toggle, Check, Uncheck, Expand, Collapse, Scroll,
        ScrollTo, DoubleClick, TripleClick, Press, Focus, RightClick,
    ];
    let (usual, _) = all.split_at(2);
    let features = if stage.subject == Subject::FormGtk3 { &all } else { usual };
    for row in measure(stage, features, &PEERS, report) {
        let limits: &[_] =
            if usual.contains(&row.feature) { &[10.0, 25.0, 25.0, 25.0] } else { &[] };
        report.add(Sheet::Actions, row.label(stage), row.judged(limits));
    }
    Ok(())
}

pub(crate) fn waits(stage: &Stage, report: &mut Report) -> Result<()> {
    for row in measure(stage, &[WaitOnRef, WaitForText], &PEERS, report) {
        report.add(Sheet::Waits, row.label(stage), row.judged(&[20.0; OURS.len()]));
    }
    Ok(())
}

pub(crate) fn round(stage: &Stage, report: &mut Report) -> Result<()> {
    for Row { cells, .. } in measure(stage, &[Round], &["pyatspi", "xa11y", "cua-driver"], report) {
        let ratios = [0, 1].map(|ours| cells[ours].speed_up(&cells[OURS.len()..]).at_least(10.0));
        report.add(Sheet::Round, stage.subject.title(), [&cells[..], &ratios].concat());
    }
    Ok(())
}
