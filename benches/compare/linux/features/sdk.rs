//! The features through the Rust API.

use std::fmt::Display;
use std::fs;

use agent_desktop::{Condition, Desktop, Policy, Query, Role, Snapshot, SnapshotBuilder, Target};

use super::{Client, Feature, OUTLINE_CHARS, Reply, TABLE_RANGE};
use crate::linux::Result;
use crate::linux::apps::{Stage, read};
use crate::linux::peer::NoFigure;
use crate::linux::support::PATIENCE;
use crate::linux::timing::timed;

pub(super) struct Sdk {
    desktop: Desktop,
    pid: u32,
    /// What its controls are taken from, and what a diff starts from.
    whole: Snapshot<'static>,
    control: Option<Target>,
}

/// The element of that name which is not just its label.
pub(super) fn control(whole: &Snapshot<'_>, name: &str) -> Result<Target> {
    let named = whole.all(Query::any().named(name));
    let found = named.into_iter().find(|it| it.role != Role::StaticText);
    Ok(whole.desktop().resolve(found.ok_or_else(|| format!("there is no control {name}"))?.id())?)
}

/// Times `work`, and shows what it gives afterwards.
fn shown<T: Display>(work: impl FnOnce() -> Result<T>) -> Result<Reply> {
    let (time, result) = timed(work)?;
    Ok(Reply { time, text: result.to_string(), nodes: 1 })
}

fn tree(builder: SnapshotBuilder<'_>) -> Result<Reply> {
    let (time, snapshot) = timed(|| read(builder))?;
    Ok(Reply { time, text: snapshot.to_string(), nodes: snapshot.tree().nodes().len() })
}

fn first(builder: SnapshotBuilder<'_>, query: Query) -> Result<Reply> {
    shown(|| Ok(read(builder)?.all(query).first().ok_or("nothing matches")?.to_string()))
}

impl Sdk {
    pub(super) fn start(stage: &Stage, is_headed: bool) -> Result<Self> {
        let policy = if is_headed { Policy::Headed } else { Policy::Headless };
        let mut desktop = stage.private().connect().policy(policy).blocking()?;
        let whole = read(desktop.snapshot(stage.pid).detached())?;
        Ok(Self { desktop, pid: stage.pid, whole, control: None })
    }
}

impl Client for Sdk {
    fn prepare(&mut self, feature: Feature) -> Result<()> {
        if feature == Feature::Diff || feature.control().is_some() {
            self.whole = read(self.desktop.snapshot(self.pid).detached())?;
        }
        self.control = feature.control().map(|name| control(&self.whole, name)).transpose()?;
        Ok(())
    }

    fn perform(&mut self, feature: Feature, text: &str) -> Result<Reply> {
        let Self { desktop, pid, whole, control } = self;
        let (pid, control) = (*pid, control.as_ref().ok_or("the feature has no control"));
        let submit = Role::Button.named("Submit");
        match feature {
            Feature::Snapshot => tree(desktop.snapshot(pid)),
            Feature::Outline => {
                shown(|| Ok(read(desktop.snapshot(pid).max_chars(OUTLINE_CHARS))?.to_string()))
            }
            Feature::Skeleton => tree(desktop.snapshot(pid).skeleton()),
            Feature::DrillDown => tree(control?.snapshot()),
            Feature::Find => first(desktop.snapshot(pid), submit),
            Feature::ScopedFind => first(control?.snapshot(), Query::any().named("Bo")),
            Feature::Locator => shown(|| {
                Ok(desktop.locate(pid).get(submit).click().timeout(PATIENCE).blocking()?.delivery)
            }),
            Feature::ScopedLocator => shown(|| {
                let people = desktop.locate(pid).get(Query::any().named("People"));
                Ok(people.by_text("Bo").first().read().timeout(PATIENCE).blocking()?)
            }),
            Feature::RefLocator => shown(|| {
                Ok(control?.locate().by_text("Bo").first().read().timeout(PATIENCE).blocking()?)
            }),
            Feature::Diff => shown(|| Ok(whole.refresh().timeout(PATIENCE).blocking()?)),
            Feature::Table => shown(|| {
                let table = control?.table().range(TABLE_RANGE).blocking()?;
                Ok(table.rows().concat().iter().map(|it| it.cell_text()).collect::<String>())
            }),
            Feature::Screenshot => shown(|| {
                fs::write(text, desktop.screenshot(pid).blocking()?.image.to_png()?)?;
                Ok(text)
            }),
            Feature::Round => shown(|| {
                let mut snapshot = read(desktop.snapshot(pid))?;
                snapshot.get(Role::Button.named(text))?.click().blocking()?;
                Ok(snapshot.refresh().settled().timeout(PATIENCE).blocking()?)
            }),
            Feature::WaitOnRef => {
                shown(|| Ok(control?.wait_until(Condition::Value(text.into())).blocking()?))
            }
            Feature::WaitForText => shown(|| {
                Ok(desktop.wait().within(pid).for_text(text).blocking()?.node().to_string())
            }),
            Feature::Press => shown(|| Ok(desktop.press(text).window(pid).blocking()?.delivery)),
            _ => {
                let action = feature.action(text).ok_or(NoFigure::Absent)?;
                shown(|| Ok(control?.act(action).blocking()?.delivery))
            }
        }
    }
}
