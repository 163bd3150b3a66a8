//! What a handle is allowed to do, and to which apps.

use std::sync::Arc;

use crate::call::Deadline;
use crate::{App, AppSelector, Desktop, Error, ErrorCode, Result};

/// How much of the desktop a handle may use. Each allows all that the one before it does.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Policy {
    /// Reads only: no action, launch, close or clipboard write.
    ObserveOnly,
    /// Acts, but moves neither the pointer nor the focus.
    #[default]
    Headless,
    /// May also use the real pointer and keyboard, and move the focus.
    Headed,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Limits {
    pub(crate) policy: Policy,
    /// An app must be on every one of them.
    pub(crate) allow_lists: Vec<Vec<AppSelector>>,
}

impl Desktop {
    /// What this handle may do.
    pub fn policy(&self) -> Policy {
        self.limits.policy
    }

    /// A handle with the stricter of this policy and `policy`. Nothing widens one.
    #[must_use]
    pub fn narrowed(&self, policy: Policy) -> Self {
        let mut narrowed = self.clone();
        Arc::make_mut(&mut narrowed.limits).policy = policy.min(self.policy());
        narrowed
    }

    /// A handle that reaches only those of `apps` that this one reaches.
    #[must_use]
    pub fn narrowed_to(&self, apps: impl IntoIterator<Item = impl Into<AppSelector>>) -> Self {
        let mut narrowed = self.clone();
        let list = apps.into_iter().map(Into::into).collect();
        Arc::make_mut(&mut narrowed.limits).allow_lists.push(list);
        narrowed
    }

    /// Refuses `what` unless the policy is at least `needed`.
    pub(crate) fn require(&self, needed: Policy, what: &str) -> Result<()> {
        let (reason, suggestion) = match self.policy() {
            policy if policy >= needed => return Ok(()),
            Policy::ObserveOnly => (
                "would change something, and this handle only observes",
                "Use a handle without Policy::ObserveOnly (--observe-only).",
            ),
            _ => (
                "needs the real pointer, keyboard or focus",
                "Allow that with Policy::Headed (--headed).",
            ),
        };
        Err(Error::new(ErrorCode::PolicyDenied, format!("{what} {reason}"))
            .with_suggestion(suggestion))
    }

    /// Refuses `what`, which no one app owns, if there is an allow-list.
    pub(crate) fn require_all_apps(&self, what: &str) -> Result<()> {
        if self.limits.allow_lists.is_empty() {
            return Ok(());
        }
        Err(outside_allow_list(&format!("{what} may reach apps that are")))
    }

    /// Whether `app` is allowed, going by the names known so far.
    pub(crate) fn lists(&self, app: &App) -> bool {
        self.limits.allow_lists.iter().all(|list| list.iter().any(|allowed| allowed.selects(app)))
    }

    /// `app` with the name by which it is allowed, if it is.
    pub(crate) async fn admitted(&self, app: &App, deadline: Deadline) -> Option<App> {
        if self.lists(app) {
            return Some(app.clone());
        }
        Some(self.with_every_name(app.clone(), deadline).await).filter(|named| self.lists(named))
    }

    pub(crate) async fn allows(&self, app: &App, deadline: Deadline) -> bool {
        self.admitted(app, deadline).await.is_some()
    }

    pub(crate) async fn require_allowed(&self, app: &App, deadline: Deadline) -> Result<()> {
        if self.allows(app, deadline).await {
            return Ok(());
        }
        Err(outside_allow_list(&format!("{app} is")))
    }
}

pub(crate) fn outside_allow_list(subject: &str) -> Error {
    Error::new(ErrorCode::PolicyDenied, format!("{subject} not on this handle's allow-list"))
        .with_detail("retryable", false)
        .with_suggestion("Work in an allowed app, or add this one with allow_app (--allow-app).")
}
