//! Selecting rows and tabs, and choosing in combo boxes.

use atspi::{Interface, Role as Native, State, StateSet};
use futures_util::future::join_all;

use super::act::{Actor, BY_API, BY_INPUT};
use super::object::{Object, SELECTION, TABLE};
use super::text::comes_true;
use super::toolkit::Toolkit;
use crate::platform::Performed;
use crate::platform::linux::display::AddressedKeys;
use crate::{KeyName, Result, Role};

/// A GTK4 list view builds this many rows around the screen. With more, the index of a child is
/// not the index that `SelectChild` takes.
pub(super) const GTK4_BUILT_ROWS: i32 = 200;

async fn selected_rows(table: &Object) -> Vec<i32> {
    table.call(TABLE, "GetSelectedRows", &()).await.unwrap_or_default()
}

fn can_be_chosen(option: &StateSet) -> bool {
    option.contains(State::Selectable) && option.contains(State::Sensitive)
}

/// The options of a page's list that can be selected, those in groups included. Firefox's
/// `SelectChild` counts just these.
async fn page_options(list: &Object) -> Vec<Object> {
    let spread = async |child: Object| match child.role().await {
        Some(Native::Panel) => child.children().await,
        _ => vec![child],
    };
    let all = join_all(list.children().await.into_iter().map(spread)).await.into_iter().flatten();
    let check = async |option: Object| option.states().await.filter(can_be_chosen).map(|_| option);
    join_all(all.map(check)).await.into_iter().flatten().collect()
}

/// Where several items can be selected, `add` leaves the others so, and GTK3 has no state to say
/// where that is. Clearing first would tell any other app that nothing is selected.
async fn select_only<F: Future<Output = Result<bool>>>(
    container: &Object,
    add: impl Fn() -> F,
    has_others: impl Future<Output = bool>,
) -> Result<Performed> {
    add().await?;
    if has_others.await {
        container.write(SELECTION, "ClearSelection", ()).await?;
        add().await?;
    }
    Ok(BY_API)
}

impl Actor<'_> {
    /// Selects this row, cell or tab in its container, as one click would.
    pub(super) async fn select_item(&self) -> Result<Performed> {
        if self.object.cell_of.is_some() {
            // `SelectChild` would leave the cursor behind, and the next keys would go there.
            return Ok(self.focused_input().await?.map_or(Performed::NeedsPhysical, |_| BY_INPUT));
        }
        // Qt's own action toggles the selection and leaves the current item where it was.
        if self.send_click(1).await?.is_some() {
            return Ok(BY_INPUT);
        }
        let (parent, grandparent) = tokio::join!(self.ancestor(1), self.ancestor(2));
        let Some(parent) = parent else { return Ok(Performed::NeedsPhysical) };
        match (self.toolkit, parent.role().await, grandparent) {
            (Toolkit::Qt, ..) if self.object.has(State::Selected).await => {
                Ok(Performed::NeedsPhysical)
            }
            // In a tree it goes by the row's number among its siblings, and selects another. In a
            // table it may leave other cells selected, and Qt does not tell which.
            (Toolkit::Qt, Some(Native::Tree | Native::TreeTable | Native::Table), _) => {
                Ok(Performed::NeedsPhysical)
            }
            (Toolkit::Qt, ..) => self.select_in_qt_list(&parent).await,
            // A GTK4 tree item or cell is inside the row that can be selected.
            (Toolkit::Gtk4 { .. }, Some(Native::ListItem | Native::TableRow), Some(list)) => {
                self.select_child(&list, &parent).await
            }
            // A GTK3 column with an icon and a text is a cell that holds two cells.
            (Toolkit::Gtk3, Some(Native::TableCell), Some(table)) => {
                self.select_row(&table, &parent).await
            }
            (Toolkit::Gtk3, Some(Native::Table | Native::TreeTable), _) => {
                self.select_row(&parent, &self.object).await
            }
            _ => self.select_child(&parent, &self.object).await,
        }
    }

    /// Where several rows can be selected, the action adds to them, and Qt cannot clear them at once.
    async fn select_in_qt_list(&self, list: &Object) -> Result<Performed> {
        let performed = self.do_named(&self.object, &["Toggle"]).await?;
        if performed == BY_API && list.implements(Interface::Table).await {
            let (rows, own) = tokio::join!(selected_rows(list), self.object.index_in_parent());
            for other in
                rows.iter().filter(|row| own.is_some_and(|own| own != **row && rows.contains(&own)))
            {
                list.write(TABLE, "RemoveRowSelection", (*other,)).await?;
            }
        }
        Ok(performed)
    }

    /// The list of this option, if it is a `<select>` in Chromium. There an option's action flips
    /// it, and leaves the others as they are.
    pub(super) async fn toggling_list(&self) -> Option<Object> {
        if self.toolkit != Toolkit::Chromium
            || self.object.attributes().await.get("tag")? != "option"
        {
            return None;
        }
        self.ancestor(self.list_level().await).await
    }

    /// How many levels up this option's list is: a page's option may be in a group.
    pub(super) async fn list_level(&self) -> usize {
        let parent = async { self.ancestor(1).await?.role().await };
        1 + usize::from(self.toolkit.is_browser() && parent.await == Some(Native::Panel))
    }

    pub(super) async fn select_by_toggles(&self, list: &Object) -> Result<Performed> {
        self.atspi.presses.let_land(&self.object, false).await;
        // Where only one can be selected, the other gives way by itself.
        let options = match list.has(State::Multiselectable).await {
            true => page_options(list).await,
            false => vec![self.object.clone()],
        };
        let selected = join_all(options.iter().map(|it| it.has(State::Selected))).await;
        let (own, others): (Vec<_>, Vec<_>) = options
            .iter()
            .zip(selected)
            .filter_map(|(option, is_selected)| is_selected.then_some(option))
            .partition(|option| option.path == self.object.path);
        // Where it is the only one selected already, no action stands for a click.
        let mut performed = Performed::NeedsPhysical;
        if own.is_empty() {
            performed = self.do_named(&self.object, &["select"]).await?;
            if performed != BY_API {
                return Ok(performed);
            }
        }
        for other in others {
            if self.do_named(other, &["select"]).await? != BY_API {
                return Err(self.refused());
            }
            performed = BY_API;
        }
        Ok(performed)
    }

    async fn select_row(&self, table: &Object, cell: &Object) -> Result<Performed> {
        if cell.role().await != Some(Native::TableCell) {
            return self.press().await;
        }
        let row = async {
            table.call::<i32>(TABLE, "GetRowAtIndex", &cell.index_in_parent().await?).await
        };
        let Some(row) = row.await.filter(|row| *row >= 0) else {
            return Ok(Performed::NeedsPhysical);
        };
        // The reply means nothing: GTK3 says true for a row that cannot be selected.
        let add = || table.write(TABLE, "AddRowSelection", (row,));
        let has_others = async {
            let rows = selected_rows(table).await;
            rows.contains(&row) && rows.len() > 1
        };
        select_only(table, add, has_others).await
    }

    async fn select_child(&self, container: &Object, child: &Object) -> Result<Performed> {
        let (selects, siblings) = tokio::join!(
            container.implements(Interface::Selection),
            self.index_among(container, child)
        );
        let Some((index, count)) = siblings.filter(|_| selects) else {
            return Ok(Performed::NeedsPhysical);
        };
        if self.toolkit.is_gtk4()
            && self.role() != Role::Tab
            && !indexes_agree(container, count).await?
        {
            return Ok(Performed::NeedsPhysical);
        }
        // GTK4 answers false for a selection that worked, so the read-back decides.
        let add = || container.write(SELECTION, "SelectChild", (index,));
        let has_others =
            async { container.property::<i32>(SELECTION, "NSelectedChildren").await > Some(1) };
        select_only(container, add, has_others).await
    }

    /// The index at which `container` lists `child`, and how many children it has.
    async fn index_among(&self, container: &Object, child: &Object) -> Option<(i32, i32)> {
        let (index, count) = tokio::join!(child.index_in_parent(), container.child_count());
        if let Some(index) = index
            && container.child(index).await.is_some_and(|found| found.path == child.path)
        {
            return Some((index, count?));
        }
        let count =
            count.filter(|count| *count as usize <= crate::platform::ReadRequest::MAX_CHILDREN)?;
        Some((
            container.children().await.iter().position(|other| other.path == child.path)? as i32,
            count,
        ))
    }

    pub(super) async fn choose(&self, option: &Actor<'_>) -> Result<Performed> {
        if self.role() != Role::ComboBox {
            return option.activate().await;
        }
        let Some(list) = option.ancestor(option.list_level().await).await else {
            return Ok(Performed::NeedsPhysical);
        };
        match self.toolkit {
            Toolkit::Qt => self.choose_in_popup(&list, option).await,
            Toolkit::Gecko => self.choose_by_arrow(&list, option).await,
            Toolkit::Gtk4 { .. } => self.choose_in_popover(&list, option).await,
            _ => self.do_named(&option.object, &["select", "click"]).await,
        }
    }

    /// Qt commits only on a key or click. Arrow keys on the closed box would commit every option
    /// on the way, so the list is opened, where they only highlight.
    async fn choose_in_popup(&self, list: &Object, option: &Actor<'_>) -> Result<Performed> {
        let index = self.index_among(list, &option.object).await;
        let Some((index, _)) = index.filter(|_| self.subject.window.handle.is_some()) else {
            return Ok(Performed::NeedsPhysical);
        };
        let mut input = match self.is_native() {
            true => self.open_by_click().await?,
            false => self.open_by_action().await?,
        };
        let Some(input) = &mut input else { return Ok(Performed::NeedsPhysical) };
        input.press(KeyName::Home.into()).await?;
        for _ in 0..self.steps_to(list, index).await {
            input.press(KeyName::Down.into()).await?;
        }
        // Qt calls a disabled option sensitive, and the keys pass over it, so they may go too far.
        let row = || async { selected_rows(list).await.first().copied() };
        let has_rested = || async {
            let first = row().await;
            first >= Some(index) && row().await == first
        };
        comes_true(has_rested).await;
        while let Some(past) = row().await.filter(|at| *at > index) {
            input.press(KeyName::Up.into()).await?;
            if !comes_true(|| async { row().await != Some(past) }).await {
                break;
            }
        }
        let is_highlighted = option.object.has(State::Selected).await;
        input.press(if is_highlighted { KeyName::Return } else { KeyName::Escape }.into()).await?;
        if is_highlighted { Ok(BY_INPUT) } else { Err(self.refused()) }
    }

    /// Opens a Qt combo box, and gives keys for its list.
    async fn open_by_action(&self) -> Result<Option<Box<dyn AddressedKeys>>> {
        let is_open = || self.object.shows_its_list(&*self.atspi.display);
        if !is_open().await && self.do_named(&self.object, &["ShowMenu", "Press"]).await? != BY_API
        {
            return Ok(None);
        }
        if !comes_true(is_open).await {
            return Err(self.refused());
        }
        // Only now: Qt 6 takes the real focus if it opens the list while it believes that it has it.
        self.popup_input().await?.ok_or_else(|| self.refused()).map(Some)
    }

    /// The same on Wayland, where a list may take the keyboard only in answer to real input.
    async fn open_by_click(&self) -> Result<Option<Box<dyn AddressedKeys>>> {
        if self.object.has(State::Expanded).await {
            return self.popup_input().await;
        }
        // The focus passes to the list. Qt 5 has no other sign, so the click may have closed it.
        for _ in 0..2 {
            let Some(input) = self.send_click(1).await? else { return Ok(None) };
            if comes_true(|| async { !self.soon_has_focus().await }).await {
                return Ok(Some(input));
            }
        }
        Err(self.refused())
    }

    /// How many of the options before `index` an arrow key stops at.
    async fn steps_to(&self, list: &Object, index: i32) -> usize {
        let stops = async |index| list.child(index).await?.states().await.filter(can_be_chosen);
        join_all((0..index).map(stops)).await.into_iter().flatten().count()
    }

    /// Firefox selects an option without telling the page, which hears only of keys. So the one
    /// beside it is selected in silence, and one arrow key makes the change.
    async fn choose_by_arrow(&self, list: &Object, option: &Actor<'_>) -> Result<Performed> {
        let options = page_options(list).await;
        let Some(own) = options.iter().position(|it| it.path == option.object.path) else {
            return Ok(Performed::NeedsPhysical);
        };
        let (index, key) = if own > 0 { (own - 1, KeyName::Down) } else { (1, KeyName::Up) };
        let Some(neighbour) = options.get(index) else { return Ok(Performed::NeedsPhysical) };
        let Some(mut input) = self.focused_input().await? else {
            return Ok(Performed::NeedsPhysical);
        };
        if !neighbour.has(State::Selected).await {
            let owner =
                if list.implements(Interface::Selection).await { list } else { &self.object };
            owner.write(SELECTION, "SelectChild", (index as i32,)).await?;
            if !comes_true(|| neighbour.has(State::Selected)).await {
                return Err(self.refused());
            }
        }
        input.press(key.into()).await?;
        comes_true(|| option.object.has(State::Selected)).await;
        Ok(BY_INPUT)
    }

    /// A GTK4 drop-down lists options only while it is open. Selecting one only highlights it.
    async fn choose_in_popover(&self, list: &Object, option: &Actor<'_>) -> Result<Performed> {
        if option.subject.element.role == Role::MenuItem {
            return option.press().await;
        }
        if option.select_child(list, &option.object).await? != BY_API {
            return Ok(Performed::NeedsPhysical);
        }
        let popover = self.link.object(&option.subject.path[self.subject.path.len()]).await;
        match popover {
            Some(popover) if self.do_named(&popover, &["default.activate"]).await? == BY_API => {
                Ok(BY_API)
            }
            _ => Err(self.refused()),
        }
    }
}

/// Whether GTK4 counts rows for `SelectChild` as it does for children. A list box also counts
/// hidden rows, and a list view those that it has not built, so it would select another row.
async fn indexes_agree(list: &Object, child_count: i32) -> Result<bool> {
    if child_count >= GTK4_BUILT_ROWS {
        return Ok(false);
    }
    // A row past the last child shows itself by being selected, or by letting itself be unselected.
    let is_selected = list.call(SELECTION, "IsChildSelected", &child_count).await.unwrap_or(false);
    Ok(!is_selected && !list.write(SELECTION, "DeselectChild", (child_count,)).await?)
}
