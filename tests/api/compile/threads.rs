//! What may cross threads. A private field can take that away unnoticed, so it is pinned here.

use agent_desktop::testing::{ScriptedApp, ScriptedDesktop, Widget};
use agent_desktop::tools::{Definition, Reply, Tools};
use agent_desktop::*;

const fn shared<T: Send + Sync>() {}
const fn cloned<T: Clone + Send + Sync + 'static>() {}
const fn awaited<T: IntoFuture<IntoFuture: Send> + Send>() {}

macro_rules! all {
    ($check:ident: $($type:ty),+) => { const _: () = { $($check::<$type>();)+ }; };
}

all!(cloned: Desktop, Target, Locator, Expect, Wait, Error, Tree, Query, Diff, Changes, Observed);
all!(cloned: App, Window, Outcome, Launched, Screenshot, Notification, ClipboardContent);
all!(cloned: Tools, Definition, Reply, ScriptedDesktop, ScriptedApp, Widget);
all!(shared: Snapshot<'_>, Ref<'_>, Node<'_>, Table<'_>, Spot<'_>, Hold, Events, Observer);
all!(shared: Baseline, NotificationBaseline);
all!(awaited: Connect, Call<'_, ()>, SnapshotBuilder<'_>, Refresh<'_>, TableBuilder<'_>, Assertion);
all!(awaited: ActionBuilder<'_>, Observe<'_>, Launch, Press, Typing, MouseClick, Drag<'_>);
