//! The features as commands, the same through the CLI, MCP and C.

use serde_json::{Value, json};

use super::{BATCH_ENTRIES, Client, Feature, OUTLINE_CHARS, Reply, TABLE_RANGE};
use crate::linux::apps::Stage;
use crate::linux::interface::Interface;
use crate::linux::peer::NoFigure;
use crate::linux::support::PATIENCE;
use crate::linux::{Result, cli};

const TIMEOUT_MS: u64 = PATIENCE.as_millis() as u64;

pub(super) struct Commands<I> {
    interface: I,
    app: String,
    /// The ref of the feature's control.
    control: Value,
    /// The id of the snapshot that a diff starts from.
    earlier: Value,
}

impl<I: Interface> Commands<I> {
    pub(super) fn start(stage: &Stage, interface: I) -> Result<Self> {
        let app = stage.pid.to_string();
        let mut commands = Self { interface, app, control: Value::Null, earlier: Value::Null };
        // So that no sample includes connecting.
        commands.perform(Feature::Skeleton, "")?;
        Ok(commands)
    }

    /// The arguments for a read of the whole window, with more.
    fn of_app(&self, mut args: Value) -> Value {
        (args["app"], args["timeout_ms"]) = (self.app.clone().into(), TIMEOUT_MS.into());
        args
    }

    fn round(&mut self, label: &str) -> Result<Reply> {
        let args = self.of_app(json!({ "max_chars": OUTLINE_CHARS }));
        let (looking, seen) = self.interface.run("snapshot", args)?;
        let mut rows = seen["outline"].as_str().unwrap_or_default().lines();
        let row = rows.find(|row| row.contains(&format!("button \"{label}\"")));
        let id = row.and_then(|row| row.split_whitespace().next()).ok_or("no ref to click")?;
        let (acting, data) = self
            .interface
            .run("click", json!({ "ref_id": id, "observe": true, "timeout_ms": TIMEOUT_MS }))?;
        Ok(Reply { time: looking + acting, text: data["changes"].to_string(), nodes: 1 })
    }
}

impl<I: Interface> Client for Commands<I> {
    fn prepare(&mut self, feature: Feature) -> Result<()> {
        if let Some(name) = feature.control() {
            let args = self.of_app(json!({ "name": name, "exact": true }));
            let (_, found) = self.interface.run("find", args)?;
            let mut matches = found["matches"].as_array().into_iter().flatten();
            let control = matches.find(|it| it["role"] != agent_desktop::Role::StaticText.as_str());
            let control = control.ok_or_else(|| format!("there is no control {name}"))?;
            self.control = control.get("address").unwrap_or(&control["ref_id"]).clone();
        }
        if feature == Feature::Diff {
            let args = self.of_app(json!({}));
            self.earlier = self.interface.run("snapshot", args)?.1["snapshot_id"].take();
        }
        Ok(())
    }

    fn perform(&mut self, feature: Feature, text: &str) -> Result<Reply> {
        let (app, id, name) = (&self.app, &self.control, feature.to_string());
        let submit = self.of_app(json!({ "role": "button", "name": "Submit", "exact": true }));
        let entry = |command, args| json!({ "command": command, "args": args });
        // MCP gives an outline unless it is told not to.
        let (command, args) = match feature {
            Feature::Snapshot => ("snapshot", self.of_app(json!({ "outline": false }))),
            Feature::Outline => ("snapshot", self.of_app(json!({ "max_chars": OUTLINE_CHARS }))),
            Feature::Skeleton => {
                ("snapshot", self.of_app(json!({ "outline": false, "skeleton": true })))
            }
            Feature::DrillDown => ("snapshot", json!({ "outline": false, "root": id })),
            Feature::Find => ("find", submit),
            Feature::ScopedFind => ("find", json!({ "root": id, "name": "Bo", "exact": true })),
            Feature::Locator => {
                let entries = [entry("find", submit), entry("click", json!({ "ref_id": "$0" }))];
                ("batch", json!({ "commands": entries }))
            }
            Feature::ScopedLocator | Feature::RefLocator => return Err(NoFigure::Absent.into()),
            Feature::Diff => {
                ("snapshot", self.of_app(json!({ "outline": false, "since": self.earlier })))
            }
            Feature::Table => ("table", json!({ "ref_id": id, "range": TABLE_RANGE })),
            Feature::Screenshot => ("screenshot", json!({ "app": app, "output_path": text })),
            Feature::Batch => {
                let write =
                    |n| entry("set-value", json!({ "ref_id": id, "value": format!("{text} {n}") }));
                ("batch", json!({ "commands": (1..=BATCH_ENTRIES).map(write).collect::<Value>() }))
            }
            Feature::Round => return self.round(text),
            Feature::WaitOnRef => {
                ("wait", json!({ "element": id, "predicate": "value", "value": text }))
            }
            Feature::WaitForText => ("wait", json!({ "app": app, "text": text })),
            Feature::Press => ("press", json!({ "app": app, "combo": text })),
            Feature::Type => ("type", json!({ "ref_id": id, "text": text })),
            Feature::SetValue | Feature::Select => (&*name, json!({ "ref_id": id, "value": text })),
            _ => (&*name, json!({ "ref_id": id })),
        };
        let (time, data) = self.interface.run(command, args)?;
        if feature == Feature::Diff {
            self.earlier = data["snapshot_id"].clone();
        }
        Ok(Reply { time, nodes: cli::nodes(&data["tree"]).len(), text: data.to_string() })
    }
}
