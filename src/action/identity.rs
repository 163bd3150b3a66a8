//! The check that an element is still the one that a snapshot showed.

use futures_util::future::try_join_all;

use crate::call::Deadline;
use crate::platform::ReadRequest;
use crate::snapshot::{Anchor, Witness};
use crate::tree::{Key, identifying_texts, text};
use crate::{Desktop, Element, Error, Result, States, Window};

/// How much of the fingerprint must hold.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Rigour {
    /// All of it.
    ToAct,
    /// All but its own name, since a changed name may be what the reader is after.
    ToRead,
}

impl Desktop {
    /// The element as it is now, or `STALE_REF`. There is no fall-back to a look-alike.
    pub(crate) async fn recognise(
        &self,
        window: &Window,
        anchor: &Anchor,
        rigour: Rigour,
        bounds: bool,
        deadline: Deadline,
    ) -> Result<Element> {
        let was = &*anchor.element;
        let app = &window.app;
        if !window.synthetic && !self.platform().apps.is_running(app.process).await {
            return Err(Error::stale(format!("{app} has exited since the snapshot")));
        }
        let is_own = |witness: &&Witness| {
            witness.root == was.key || witness.texts.contains(&was.name) && !was.is_interactive()
        };
        let witnesses = anchor.witnesses.iter().filter(|it| rigour == Rigour::ToAct || !is_own(it));
        let reads = async {
            tokio::try_join!(
                self.platform().tree_of(window).ancestry(window, &anchor.path),
                self.inspect(window, was, bounds, deadline),
                try_join_all(
                    witnesses.map(|it| self.check_witness(window, it, &was.key, rigour, deadline))
                ),
            )
        };
        let (inherited, now, changed_rows) = deadline.ask(&app.name, reads).await?;
        let (Some(inherited), Some(mut now)) = (inherited, now) else {
            return Err(Error::stale(format!(
                "{was} is no longer in its window: it was removed or hidden"
            )));
        };
        if now.role != was.role || (rigour == Rigour::ToAct && now.name != was.name) {
            return Err(Error::stale(format!("{was} has become {now}")));
        }
        if let Some(row) = changed_rows.into_iter().flatten().next() {
            let row = text::shorten(&row.texts.join(" "), 80);
            return Err(Error::stale(format!("{was} is no longer in the row {row:?}")));
        }
        now.states |= inherited;
        if now.states.contains(States::HIDDEN) {
            now.states -= States::OFFSCREEN;
        }
        now.cell = now.cell.or(was.cell);
        Ok(now)
    }

    /// Reads one element by its native identity alone. `None` if it is gone.
    pub(crate) async fn inspect(
        &self,
        window: &Window,
        was: &Element,
        bounds: bool,
        deadline: Deadline,
    ) -> Result<Option<Element>> {
        let request = ReadRequest {
            max_depth: (!was.named_by_content).then_some(0),
            bounds,
            detailed: true,
            ..ReadRequest::subtree(window, &was.key, deadline)
        };
        Ok(self.read_whole(request).await?.map(|tree| tree.root().element().clone()))
    }

    /// The witness, if it no longer shows its texts. It may have gained others, as on hover.
    async fn check_witness<'w>(
        &self,
        window: &Window,
        witness: &'w Witness,
        target: &Key,
        rigour: Rigour,
        deadline: Deadline,
    ) -> Result<Option<&'w Witness>> {
        let request = ReadRequest::subtree(window, &witness.root, deadline);
        let row =
            self.read_whole(ReadRequest { decisive: rigour == Rigour::ToAct, ..request }).await?;
        let holds = row.is_some_and(|row| {
            let mut now = identifying_texts(row.root(), target).into_iter();
            witness.texts.iter().all(|text| now.any(|found| found == text))
        });
        Ok((!holds).then_some(witness))
    }
}
