//! Locators: queries that are looked up afresh, and wait, each time that they are used.

mod expect;
mod failure;

use std::fmt;
use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;

pub use expect::{Assertion, Expect, expect};

use crate::action::{Findable, verbs};
use crate::call::Deadline;
use crate::desktop::lock;
use crate::snapshot::{Options, Origin};
use crate::wait::{Look, Match, Scene, Source, or_absent};
use crate::{
    Call, Desktop, Element, Error, ErrorCode, Query, Result, Role, States, Target, Window,
    WindowSelector,
};

/// How long the screenshot of a failed action may take: less than a call's grace.
const SCREENSHOT_PATIENCE: Duration = Duration::from_millis(800);

/// A description of one element, for tests. It holds no ref, so it never goes stale: each use
/// reads the app and waits for a match. Several matches are an error, and hidden elements are
/// passed over.
///
/// ```no_run
/// # async fn run(desktop: agent_desktop::Desktop) -> agent_desktop::Result<()> {
/// use agent_desktop::{Role, expect};
///
/// let app = desktop.locate("contacts");
/// app.by_label("Name").set_value("Ann").await?;
/// app.by_role(Role::Button, "Add").click().await?;
/// expect(&app.get(Role::Row)).to_have_count(1).await?;
/// # Ok(()) }
/// ```
#[derive(Clone)]
#[must_use]
pub struct Locator {
    desktop: Desktop,
    scope: WindowSelector,
    /// The element that it stays within, if not whole windows.
    root: Option<Origin>,
    steps: Vec<Step>,
    hidden: bool,
    #[cfg(feature = "testing")]
    failures: Option<std::path::PathBuf>,
}

#[derive(Clone)]
enum Step {
    Inside(Query),
    Nth(usize),
    Last,
}

impl Desktop {
    /// The start of a [`Locator`]: all the windows, dialogs and menus of an app, or the one window
    /// with an id. The app need not be running yet.
    pub fn locate(&self, app: impl Into<WindowSelector>) -> Locator {
        let (desktop, scope) = (self.clone(), app.into());
        Locator {
            desktop,
            scope,
            root: None,
            steps: Vec::new(),
            hidden: false,
            #[cfg(feature = "testing")]
            failures: None,
        }
    }
}

impl Target {
    /// The start of a [`Locator`] that reads only this element's subtree, and so is as quick in a
    /// large window as in a small one. Once this element is gone, its uses give `STALE_REF`.
    pub fn locate(&self) -> Locator {
        Locator { root: Some(self.origin()), ..self.desktop.locate(self.window()) }
    }
}

impl Locator {
    fn then(&self, step: Step) -> Self {
        let mut narrowed = self.clone();
        narrowed.steps.push(step);
        narrowed
    }

    /// What matches `query` in this one's matches.
    pub fn get(&self, query: impl Into<Query>) -> Self {
        self.then(Step::Inside(query.into()))
    }

    /// What has this role and name.
    pub fn by_role(&self, role: Role, name: impl Into<String>) -> Self {
        self.get(role.named(name))
    }

    /// The control with this label or placeholder.
    pub fn by_label(&self, label: impl Into<String>) -> Self {
        self.get(Query::any().labelled(label))
    }

    /// What has this text as its whole name, value or description.
    pub fn by_text(&self, text: impl Into<String>) -> Self {
        self.get(Query::any().text(text))
    }

    /// What its developer gave this id.
    pub fn by_id(&self, id: impl Into<String>) -> Self {
        self.get(Query::any().id(id))
    }

    /// The match at this position, from 0.
    pub fn nth(&self, position: usize) -> Self {
        self.then(Step::Nth(position))
    }

    /// The first match.
    pub fn first(&self) -> Self {
        self.nth(0)
    }

    /// The last match.
    pub fn last(&self) -> Self {
        self.then(Step::Last)
    }

    /// Lets hidden elements match too, such as the items of a closed menu.
    pub fn include_hidden(&self) -> Self {
        Self { hidden: true, ..self.clone() }
    }

    /// Saves the screenshots of failures in `directory`, and not in the temporary directory.
    #[cfg(feature = "testing")]
    pub fn screenshots_in(&self, directory: impl Into<std::path::PathBuf>) -> Self {
        Self { failures: Some(directory.into()), ..self.clone() }
    }

    /// Waits for the one match, and gives a handle that stays with that element.
    ///
    /// # Errors
    /// `TIMEOUT` with the near misses and the tree, or `AMBIGUOUS_TARGET` with the matches.
    pub fn target(&self) -> Call<'static, Target> {
        let locator = self.clone();
        Call::new(&self.desktop, |_, deadline| async move { locator.find(deadline).await })
    }

    /// Waits for the one match, and reads it with its bounds.
    pub fn read(&self) -> Call<'static, Element> {
        let locator = self.clone();
        Call::new(
            &self.desktop,
            |_, deadline| async move { locator.find(deadline).await?.read().await },
        )
    }

    /// Waits for the one match, and gives its [stable](crate::Outline::stable) outline.
    pub fn outline(&self) -> Call<'static, String> {
        let locator = self.clone();
        Call::new(&self.desktop, |_, deadline| async move {
            Ok(locator.find(deadline).await?.node().outline().stable().to_string())
        })
    }

    /// The matches that there are now, without waiting.
    pub fn all(&self) -> Call<'static, Vec<Target>> {
        let locator = self.clone();
        Call::new(&self.desktop, |desktop, deadline| async move {
            Ok(locator.scene(deadline).await?.keep(&desktop, |scene| locator.matches(scene)))
        })
    }

    fn actor(&self) -> (&Desktop, Self) {
        (&self.desktop, self.clone())
    }

    verbs!('static);

    async fn scene(&self, deadline: Deadline) -> Result<Scene> {
        let options = self.steps.iter().fold(Options::default(), |options, step| match step {
            Step::Inside(query) => options.for_query(query),
            _ => options,
        });
        if let Some(root) = &self.root {
            self.desktop.require_allowed(&root.window.app, deadline).await?;
            let record = self.desktop.read_fully(root.clone(), options, deadline).await?;
            return Ok(Scene { records: vec![record] });
        }
        let wanted = |window: &Window| self.scope.id.is_none_or(|id| window.has_id(id));
        self.desktop.scene(&self.scope.app, wanted, options, deadline).await
    }

    fn matches<'s>(&self, scene: &'s Scene) -> Vec<Match<'s>> {
        self.steps.iter().fold(scene.roots(), |found, step| self.advance(scene, &found, step))
    }

    /// How many match, unless rows that were not read could be among them.
    fn count(&self, scene: &Scene) -> Result<usize> {
        let mut found = scene.roots();
        for step in &self.steps {
            if let Step::Inside(query) = step {
                Scene::require_countable(&found, query)?;
            }
            found = self.advance(scene, &found, step);
        }
        Ok(found.len())
    }

    fn advance<'s>(&self, scene: &'s Scene, found: &[Match<'s>], step: &Step) -> Vec<Match<'s>> {
        match step {
            Step::Inside(query) if self.hidden => scene.matches_in(found, query),
            Step::Inside(query) => {
                scene.matches_in(found, &query.clone().not_state(States::HIDDEN))
            }
            Step::Nth(position) => Vec::from_iter(found.get(*position).copied()),
            Step::Last => Vec::from_iter(found.last().copied()),
        }
    }

    /// The match, if there is one.
    fn only<'s>(&self, scene: &'s Scene) -> Result<Option<Match<'s>>> {
        match self.matches(scene)[..] {
            [] => Ok(None),
            [only] => Ok(Some(only)),
            ref all => Err(Error::new(
                ErrorCode::AmbiguousTarget,
                format!("{} elements match {self}", all.len()),
            )
            .with_suggestion("Narrow it by row, ancestor or state, or pick one with nth.")),
        }
    }

    /// Waits until `judge` is met. A failure is reported with what was last read.
    async fn until<T>(
        &self,
        goal: &Goal,
        deadline: Deadline,
        judge: impl Fn(&mut Scene) -> Result<Look<T>>,
    ) -> Result<T> {
        let last = Mutex::new(Scene::default());
        let look = || async {
            let read = self.scene(deadline).await;
            let mut scene = if goal.accepts_absence { or_absent(read)? } else { read? };
            let verdict = judge(&mut scene);
            *lock(&last) = scene;
            verdict
        };
        let (what, source) = (format!("{self}{}", goal.words), Source::App(self.scope.app.clone()));
        match self.desktop.wait_for("locator", &what, source, deadline, look).await {
            Ok(found) => Ok(found),
            Err(error) => {
                let scene = std::mem::take(&mut *lock(&last));
                // One try is a question, and its answer is no failure to take a picture of.
                let patience =
                    Some(goal.screenshot_patience).filter(|_| !deadline.timeout().is_zero());
                Err(self.report(error, &scene, patience).await)
            }
        }
    }
}

/// What a locator is waited on for.
struct Goal {
    /// What follows the locator in a message.
    words: String,
    /// Whether an app or window that is not there is as good as one with no match.
    accepts_absence: bool,
    screenshot_patience: Duration,
}

#[async_trait]
impl Findable for Locator {
    async fn find(&self, deadline: Deadline) -> Result<Target> {
        let judge = |scene: &mut Scene| {
            if self.only(scene)?.is_none() {
                return Ok(Look::not_yet(()));
            }
            let mut found = std::mem::take(scene).keep(&self.desktop, |scene| self.matches(scene));
            Ok(Look::of(found.pop(), ()))
        };
        let screenshot_patience = SCREENSHOT_PATIENCE;
        let goal = Goal { words: String::new(), accepts_absence: false, screenshot_patience };
        self.until(&goal, deadline, judge).await
    }

    fn is_lookup(&self) -> bool {
        true
    }
}

impl fmt::Display for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for step in self.steps.iter().rev() {
            match step {
                Step::Inside(query) => write!(f, "{query} in ")?,
                Step::Nth(position) => write!(f, "match {position} of ")?,
                Step::Last => f.write_str("the last ")?,
            }
        }
        if let Some(anchor) = self.root.as_ref().and_then(|root| root.anchor.as_ref()) {
            write!(f, "{} in ", anchor.element)?;
        }
        match self.scope.id {
            Some(id) => write!(f, "window {id}"),
            None => self.scope.app.fmt(f),
        }
    }
}

impl fmt::Debug for Locator {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Locator({self})")
    }
}
