//! The samples of one feature through one client: what sets each up, and what shows that it worked.

use std::fs;
use std::sync::atomic::{AtomicU64, Ordering};
use std::thread::{self, sleep};
use std::time::{Duration, Instant};

use agent_desktop::{Action, Direction, Image, Policy, Target};
use serde_json::{Value, json};

use super::Feature::{self, *};
use super::{BATCH_ENTRIES, Client, Reply, sdk};
use crate::linux::Result;
use crate::linux::apps::{Stage, Subject, read};
use crate::linux::support::{poll, xdotool};
use crate::linux::timing::{Effort, median};

/// An action that the app has not logged by then did not happen.
const LOG_PATIENCE: Duration = Duration::from_secs(3);
/// GTK4 and Qt log a press as they release the button. Our pacing of presses ends 25 ms later.
const PAUSE: Duration = Duration::from_millis(40);

/// Numbers the samples of a run, so that no text is used twice.
static SERIAL: AtomicU64 = AtomicU64::new(1000);

/// The median time, and the number of nodes in the last reply.
pub(super) fn run(
    stage: &Stage,
    client: &mut dyn Client,
    feature: Feature,
    effort: Effort,
) -> Result<(f64, usize)> {
    client.prepare(feature)?;
    let hand = set_up(feature, "").map(|(name, _)| reach(stage, feature, name)).transpose()?;
    median(stage.options, effort, || {
        let serial = SERIAL.fetch_add(1, Ordering::Relaxed);
        let text = text_for(stage, feature, serial);
        if let Some((hand, (_, action))) = hand.as_ref().zip(set_up(feature, &text)) {
            hand.act(action).blocking().map_err(|error| format!("in setting it up: {error}"))?;
        }
        let reply = match logged(feature, &text) {
            Some(entry) => act(stage, client, feature, &text, entry)?,
            None if matches!(feature, WaitOnRef | WaitForText) => {
                wait(stage, client, feature, &text, serial)?
            }
            None => client.perform(feature, &text)?,
        };
        if !shows_result(stage, feature, &text, &reply)? {
            return Err(format!("its reply lacks the result: {:.300}", reply.text).into());
        }
        Ok((reply.time, reply.nodes))
    })
}

/// A control, for the benchmark's own use.
fn reach(stage: &Stage, feature: Feature, name: &str) -> Result<Target> {
    let mut desktop = match feature.is_headed() {
        true => stage.private().connect().policy(Policy::Headed).blocking()?,
        false => stage.desktop(),
    };
    sdk::control(&read(desktop.snapshot(stage.pid))?, name)
}

fn text_for(stage: &Stage, feature: Feature, serial: u64) -> String {
    let latest = |widget, event| stage.fixture().values(widget, event).pop().unwrap_or_default();
    match feature {
        // The label that the button has now.
        Round => other_label(latest("Play", "clicked").as_str().unwrap_or("Pause")).into(),
        Select => if latest("Colour", "changed") == "Blue" { "Green" } else { "Blue" }.into(),
        Press => "f2".into(),
        Screenshot => stage.private().home().join(format!("{serial}.png")).display().to_string(),
        _ => format!("Text {serial}"),
    }
}

fn other_label(label: &str) -> &'static str {
    if label == "Play" { "Pause" } else { "Play" }
}

/// What is done to which control before each sample, so that the sample has work to do.
fn set_up(feature: Feature, text: &str) -> Option<(&'static str, Action)> {
    Some(match feature {
        Diff | Clear | TripleClick => ("Name", Action::SetValue(text.into())),
        Type => ("Name", Action::Clear),
        Focus => ("Notes", Action::Focus),
        Toggle | Check => ("Subscribe", Action::Uncheck),
        Uncheck => ("Subscribe", Action::Check),
        Expand => ("Details", Action::Collapse),
        Collapse => ("Details", Action::Expand),
        Scroll | ScrollTo => ("Fruit", Action::Scroll(Direction::Up, 40)),
        _ => return None,
    })
}

/// A widget, its event, and the value. With no value, any but 0 will do.
type Entry = (&'static str, &'static str, Option<Value>);

/// What the app must log, if the feature acts.
fn logged(feature: Feature, text: &str) -> Option<Entry> {
    Some(match feature {
        Click | Locator => ("Submit", "clicked", None),
        Round => ("Play", "clicked", Some(text.into())),
        Type | SetValue => ("Name", "changed", Some(text.into())),
        Batch => ("Name", "changed", Some(format!("{text} {BATCH_ENTRIES}").into())),
        Clear => ("Name", "changed", Some("".into())),
        TripleClick => ("Name", "selected", Some(text.into())),
        Focus => ("Name", "focus", None),
        DoubleClick => ("Fruit", "activated", Some("Apple".into())),
        RightClick => ("Menu", "context", None),
        Select => ("Colour", "changed", Some(text.into())),
        Toggle | Check | Uncheck => ("Subscribe", "toggled", Some((feature != Uncheck).into())),
        Expand | Collapse => ("Details", "expanded", Some((feature == Expand).into())),
        Scroll | ScrollTo => ("Fruit", "scrolled", None),
        Press => ("Form", "key", Some(text.into())),
        _ => return None,
    })
}

fn act(
    stage: &Stage,
    client: &mut dyn Client,
    feature: Feature,
    text: &str,
    (widget, event, value): Entry,
) -> Result<Reply> {
    sleep(PAUSE);
    let log = || stage.fixture().values(widget, event);
    let before = log().len();
    let reply = client.perform(feature, text)?;
    let has_landed = || match &log()[before..] {
        [] => false,
        [_, _, ..] if event == "clicked" => false,
        [.., last] => value.as_ref().map_or(*last != 0, |value| last == value),
    };
    poll(LOG_PATIENCE, || has_landed().then_some(()))
        .ok_or("it reported success, and the app's log does not show it")?;
    if feature == RightClick {
        sleep(PAUSE);
        xdotool(stage.private(), &["key", "Escape"]);
    }
    Ok(reply)
}

/// Has the app change a field during the wait. The reply's time runs from then.
fn wait(
    stage: &Stage,
    client: &mut dyn Client,
    feature: Feature,
    text: &str,
    serial: u64,
) -> Result<Reply> {
    let fixture = stage.fixture();
    // Late enough for the wait to be under way, and spread over a period of polling.
    let delay = Duration::from_millis(60 + serial * 62 % 100);
    thread::scope(|scope| {
        let change = scope.spawn(|| {
            sleep(delay);
            let asked = Instant::now();
            fixture.command("set_text", json!({ "widget": "Name", "text": text }));
            asked
        });
        let reply = client.perform(feature, text)?;
        let returned = Instant::now();
        let asked = change.join().map_err(|_| "the app did not make the change")?;
        let time = returned.checked_duration_since(asked);
        Ok(Reply { time: time.ok_or("the wait returned before the change")?, ..reply })
    })
}

fn shows_result(stage: &Stage, feature: Feature, text: &str, reply: &Reply) -> Result<bool> {
    let has = |part| reply.text.contains(part);
    Ok(match feature {
        Snapshot | Outline | Find => has("Submit"),
        Skeleton => reply.nodes > 1,
        DrillDown | ScopedFind | ScopedLocator | RefLocator => has("Bo") && !has("Submit"),
        Diff => has(text) && !has("Stock"),
        Round => has(other_label(text)),
        Table => has(if stage.subject == Subject::Chromium { "Customer 1" } else { "Nut" }),
        Screenshot => {
            let image = Image::from_png(&fs::read(text)?)?;
            let mut pixels = image.rgba.chunks(4);
            image.width >= 500 && pixels.any(|pixel| pixel != &image.rgba[..4])
        }
        _ => true,
    })
}
