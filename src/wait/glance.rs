//! Reading only the parts of a window that events have named.

use futures_util::future::join_all;

use super::Scene;
use crate::action::Rigour;
use crate::call::Deadline;
use crate::platform::ReadRequest;
use crate::snapshot::{Origin, Record};
use crate::tree::Key;
use crate::{Desktop, Node, Query};

/// Past this many nodes, the read of the whole window that follows is left to do the work.
const MAX_NODES: usize = 100;
/// A control or row with more nodes than this is not read for a change of one of them.
const MAX_UNIT: usize = 32;

impl Desktop {
    /// The one element that matches on screen in the `changed` parts of `last`, read afresh.
    /// `None` proves nothing: only a read of the whole window can say that there is no match.
    pub(super) async fn glance(
        &self,
        last: &Scene,
        changed: &[Key],
        query: &Query,
        deadline: Deadline,
    ) -> Option<Record> {
        let parts = parts(last, changed).filter(|_| !query.looks_around())?;
        let read =
            join_all(parts.iter().map(|(record, part)| self.read_part(record, *part, deadline)));
        let fresh = Scene { records: read.await.into_iter().flatten().collect() };
        let [(at, found)] = fresh.matches(query)[..] else { return None };
        if !found.is_visible() || (found.is_interactive() && !is_known_alone(last, found)) {
            return None;
        }
        // Its place and its row come from the last read, so they are checked as for an action.
        let record = fresh.records[at].part(found.index).ok()?;
        let Origin { window, anchor } = &record.origin;
        let now = self.recognise(window, anchor.as_ref()?, Rigour::ToAct, false, deadline).await;
        (now.ok()?.states == found.states).then_some(record)
    }

    async fn read_part(
        &self,
        record: &Record,
        part: Node<'_>,
        deadline: Deadline,
    ) -> Option<Record> {
        let origin = record.origin_at(part.index);
        let request = ReadRequest {
            ids: record.options.ids,
            ..ReadRequest::subtree(&origin.window, &part.key, deadline)
        };
        let tree = self.read_whole(request).await.ok()??;
        // Some toolkits tell a cell's position only through its table.
        let tree = Some(tree).filter(|tree| tree.root().cell == part.cell)?;
        Record::new(origin, record.options, tree, true).ok()
    }
}

/// The subtrees to read again, none inside another. `None` if that would save little.
fn parts<'s>(last: &'s Scene, changed: &[Key]) -> Option<Vec<(&'s Record, Node<'s>)>> {
    let changed: foldhash::HashSet<_> = changed.iter().collect();
    let mut parts: Vec<(&Record, Node<'_>)> = Vec::new();
    for record in &last.records {
        let named = record.view.nodes().filter(|node| changed.contains(&node.key));
        let mut units: Vec<_> = named.map(unit_of).collect();
        units.sort_by_key(|unit| unit.index);
        units.dedup_by(|inner, outer| outer.span().contains(&inner.index));
        parts.extend(units.into_iter().map(|unit| (record, unit)));
    }
    // What happens to a window itself may take it out of the wait's scope.
    let is_small = parts.iter().all(|(_, part)| part.index > 0)
        && parts.iter().map(|(_, part)| part.span().len()).sum::<usize>() <= MAX_NODES;
    is_small.then_some(parts)
}

/// The control or row that `node` is a part of, whose name and identity may have changed with it.
fn unit_of(node: Node<'_>) -> Node<'_> {
    let near =
        node.ancestors().take_while(|outer| outer.index > 0 && outer.span().len() <= MAX_UNIT);
    near.filter(|outer| outer.named_by_content || outer.role.is_row()).last().unwrap_or(node)
}

/// Whether `control` had its name already, and no twin. Only a whole window shows what tells twins
/// apart.
fn is_known_alone(last: &Scene, control: Node<'_>) -> bool {
    let nodes = last.records.iter().flat_map(|record| record.view.nodes());
    let alike = nodes.filter(|node| node.role == control.role && node.name == control.name);
    alike.map(|node| &node.element().key).eq([&control.key])
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use rstest::rstest;

    use super::*;
    use crate::snapshot::Options;
    use crate::testing::{ScriptedDesktop, Ui, Widget};
    use crate::{Role, States};

    /// The name of what a glance finds after `change`, when an event has named `source`.
    async fn found(source: &str, change: fn(&mut Ui), query: Query) -> Option<String> {
        let scripted = ScriptedDesktop::new();
        let row = |name| {
            Widget::new(Role::Row, "").child(Widget::label(name)).child(Widget::button("Delete"))
        };
        let window = Widget::window("Notes")
            .child(Widget::new(Role::Group, "Status").child(Widget::label("Saving")))
            .child(Widget::button("Play"))
            .child(Widget::new(Role::List, "People").child(row("Ann")).child(row("Bo")));
        let app = scripted.launch("notes", window);
        let (desktop, deadline) = (scripted.desktop(), Deadline::after(Duration::from_secs(60)));
        let last = desktop.scene(&"notes".into(), |_| true, Options::default(), deadline).await;
        let last = last.unwrap();
        let key = last.matches(&Query::any().named(source))[0].1.key.clone();
        app.ui(change);
        let record = desktop.glance(&last, &[key], &query, deadline).await?;
        Some(record.view.root().name.clone())
    }

    fn rename(ui: &mut Ui, from: &str, to: &str) {
        ui.edit(ui.get(Query::any().named(from))).name = to.into();
    }

    fn saved(ui: &mut Ui) {
        rename(ui, "Saving", "Saved");
    }

    fn text(part: &str) -> Query {
        Query::any().text_contains(part)
    }

    #[rstest]
    #[case::itself("Saving", saved, text("saved"), Some("Saved"))]
    #[case::inside("Status", saved, text("saved"), Some("Saved"))]
    #[case::in_a_row("Bo", |ui: &mut Ui| rename(ui, "Bo", "Cy"), text("cy"), Some("Cy"))]
    #[case::no_longer_so("Saving", saved, text("saving"), None)]
    #[case::elsewhere("Play", saved, text("saved"), None)]
    #[case::the_window("Notes", saved, text("saved"), None)]
    #[case::by_an_old_ancestor("Status", saved, text("saved").within(Role::Group), None)]
    #[case::one_of_two("People", saved, text("delete"), None)]
    #[case::a_twin("Bo", saved, text("delete"), None)]
    #[case::a_known_control("Play", saved, text("play"), Some("Play"))]
    #[case::a_new_twin("Play", |ui: &mut Ui| rename(ui, "Play", "Delete"), text("delete"), None)]
    #[case::hidden_above("Saving", |ui: &mut Ui| {
        saved(ui);
        ui.edit(ui.get(Role::Group)).states |= States::HIDDEN;
    }, text("saved"), None)]
    #[tokio::test]
    async fn a_glance_finds_only_what_is_sure(
        #[case] source: &str,
        #[case] change: fn(&mut Ui),
        #[case] query: Query,
        #[case] expected: Option<&str>,
    ) {
        assert_eq!(found(source, change, query).await.as_deref(), expected);
    }
}
