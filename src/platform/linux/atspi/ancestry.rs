//! Whether an element is still where a snapshot found it.
//!
//! Removed elements go on answering, and some still fire, so an answer proves nothing. An element
//! is present only if each of its ancestors still lists the next.

use atspi::{Role as Native, State};
use futures_util::future::join_all;

use super::Atspi;
use super::meaning::Context;
use super::object::{ACCESSIBLE, Object, Reference};
use super::toolkit::Toolkit;
use super::visit::is_other_page;
use crate::platform::ReadRequest;
use crate::tree::Key;
use crate::{Result, States, Window};

/// Up to this many children, listing them all is as quick as asking for one.
const FEW_CHILDREN: i32 = 48;

impl Atspi {
    pub(super) async fn check_ancestry(
        &self,
        window: &Window,
        path: &[Key],
    ) -> Result<Option<States>> {
        let link = self.link().await?;
        let objects: Option<Vec<_>> =
            join_all(path.iter().map(|key| link.object(key))).await.into_iter().collect();
        // After the bus restarts, another app can have the same name there.
        let Some(objects) = objects.filter(|all| {
            all.first().is_some_and(|frame| frame.peer.pid == window.app.process.pid)
        }) else {
            return Ok(None);
        };
        let links = join_all(
            objects
                .windows(2)
                .enumerate()
                .map(|(index, pair)| lists(&pair[0], &pair[1], index + 2 == objects.len())),
        );
        let (blocked, links, inherited) =
            tokio::join!(is_blocked(&objects[0]), links, inherited(&objects));
        let Some(blocked) = blocked.filter(|_| !links.contains(&false)) else { return Ok(None) };
        Ok(Some(if blocked { inherited | States::DISABLED } else { inherited }))
    }
}

async fn lists(parent: &Object, child: &Object, is_last: bool) -> bool {
    if let Some((table, ..)) = &child.cell_of {
        return *table == parent.path;
    }
    let lists_among_all = async || {
        parent.child_references().await.is_some_and(|all| all.iter().any(|it| child.is(it)))
    };
    // GTK4 builds only the rows near the screen, so its lists of children are never huge.
    if parent.toolkit().is_gtk4() && lists_among_all().await {
        return true;
    }
    // Only Qt's item views are huge, and their items are no one's ancestors.
    if parent.toolkit() == Toolkit::Qt && !is_last {
        return lists_among_all().await;
    }
    let Some(count) = parent.child_count().await else { return false };
    if parent.toolkit() == Toolkit::Qt && parent.role().await == Some(Native::Tree) {
        let listed = async { parent.child(child.index_in_parent().await?).await };
        return match listed.await {
            Some(listed) => child.is_same_item(&listed).await,
            None => false,
        };
    }
    if parent.toolkit().is_gtk4() {
        return parent.children_by_index(count).await.iter().any(|it| it.path == child.path);
    }
    if count > FEW_CHILDREN
        && let Some(index) = child.index_in_parent().await.filter(|index| *index < count)
        && parent
            .call::<Reference>(ACCESSIBLE, "GetChildAtIndex", &index)
            .await
            .is_some_and(|it| child.is(&it))
    {
        return true;
    }
    // An element's own idea of its index is not always its parent's.
    count as usize <= ReadRequest::MAX_CHILDREN && lists_among_all().await
}

/// Whether a modal dialog blocks `frame`. `None` if its app no longer lists it.
async fn is_blocked(frame: &Object) -> Option<bool> {
    let mut others = frame.peer.root().children().await;
    others.remove(others.iter().position(|other| other.path == frame.path)?);
    if others.is_empty() {
        return Some(false);
    }
    let describe = async |object: &Object| tokio::join!(object.role(), object.states());
    let ((role, states), others) =
        tokio::join!(describe(frame), join_all(others.iter().map(describe)));
    let showing = || {
        others
            .iter()
            .filter_map(|(role, states)| role.zip(*states))
            .filter(|(_, it)| it.contains(State::Showing) || frame.toolkit().is_gtk4())
    };
    // Where there are several main windows, a dialog may block just one of them.
    let is_the_main_window = role == Some(Native::Frame)
        && !states?.contains(State::Modal)
        && !showing().any(|(role, states)| role == Native::Frame && !states.contains(State::Modal));
    Some(
        is_the_main_window
            && showing()
                .any(|(role, states)| states.contains(State::Modal) && role != Native::Window),
    )
}

/// What the last of `path` inherits from the others.
async fn inherited(path: &[Object]) -> States {
    let Some((target, ancestors)) = path.split_last() else { return States::empty() };
    let toolkit = target.toolkit();
    if toolkit.is_gtk4() {
        let insensitive = join_all(ancestors.iter().map(Object::states));
        let (states, mapped) = tokio::join!(insensitive, target.is_mapped());
        let mut inherited = States::empty();
        inherited.set(
            States::DISABLED,
            states.iter().flatten().any(|states| !states.contains(State::Sensitive)),
        );
        // A widget with no size yet holds no point either, so its ancestors have the last word.
        let hides = async |it: &Object| is_other_page(it).await || it.is_folded_away().await;
        inherited.set(
            States::HIDDEN,
            !mapped && join_all(ancestors.iter().map(hides)).await.contains(&true),
        );
        return inherited;
    }
    // Qt calls the rows of a hidden list showing.
    if toolkit != Toolkit::Qt && target.has(State::Showing).await {
        return States::empty();
    }
    let near = if toolkit == Toolkit::Qt { &path[path.len().saturating_sub(2)..] } else { path };
    let described =
        join_all(near.iter().map(async |object| tokio::join!(object.role(), object.states())))
            .await;
    let mut context = Context::default();
    for (role, states) in described.into_iter().filter_map(|(role, states)| role.zip(states)) {
        context.scrolls |= states.contains(State::Iconified);
        context = context.below(toolkit, role, context.availability(toolkit, role, states));
    }
    context.inherited & States::HIDDEN
}
