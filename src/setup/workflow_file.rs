//! Reads the workflows that a project has, as far as `init` and `doctor` need them.

use anyhow::Result;
use serde::Deserialize;
use serde_json::{Map, Value};
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;
use yoke_core::input::{self, InputError, MAX_FILE};

/// Which of Yoke's two actions a step uses.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Action {
    Gate,
    Prove,
}

/// A workflow file that mentions Yoke.
pub(super) struct Workflow {
    pub path: String,
    /// What `workflow_run` knows it by.
    pub name: String,
    /// The title of its runs.
    pub run_name: String,
    events: BTreeMap<String, Filters>,
    jobs: Vec<Job>,
}

pub(super) struct Job {
    /// As GitHub shows it.
    pub name: String,
    /// Its own, else its workflow's. `None` is the repository's default.
    pub permissions: Option<Permissions>,
    pub steps: Vec<Step>,
    /// Whether it is given any secret but the workflow's token.
    pub has_secrets: bool,
}

#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "`read-all`, `write-all` or a map of scopes")]
pub(super) enum Permissions {
    All(String),
    Scopes(BTreeMap<String, Option<String>>),
}

#[derive(Deserialize)]
pub(super) struct Step {
    pub uses: Option<String>,
    with: Option<Map<String, Value>>,
}

/// What narrows an event.
#[derive(Default, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub(super) struct Filters {
    types: Option<Names>,
    workflows: Option<Names>,
    pub paths: Option<Value>,
    pub paths_ignore: Option<Value>,
}

/// Workflows may write a list of one without its brackets.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a name or a list of names")]
enum Names {
    One(String),
    Many(Vec<String>),
}

#[derive(Default, Deserialize)]
struct WrittenWorkflow {
    name: Option<Value>,
    #[serde(rename = "run-name")]
    run_name: Option<Value>,
    on: Option<WrittenEvents>,
    permissions: Option<Permissions>,
    #[serde(default)]
    env: Value,
    jobs: Option<Map<String, Value>>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "an event, a list of events or a map of them")]
enum WrittenEvents {
    Plain(Names),
    Filtered(Map<String, Value>),
}

#[derive(Deserialize)]
struct WrittenJob {
    name: Option<Value>,
    permissions: Option<Permissions>,
    steps: Option<Vec<Step>>,
}

impl Workflow {
    /// Other workflows are not parsed: their faults are not Yoke's to report.
    pub(super) fn all(files: &Snapshot, folder: &str) -> Result<Vec<Self>> {
        let mut found = Vec::new();
        for name in files.list(folder)? {
            if !name.ends_with(".yml") && !name.ends_with(".yaml") {
                continue;
            }
            let path = format!("{folder}/{name}");
            if name.contains("yoke") || mentions_action(files, &path) {
                let written = files.yaml(&path)?.unwrap_or_default();
                found.push(Self::new(&path, written).map_err(|error| {
                    InputError::new(
                        &path,
                        None,
                        format!("this is no workflow: {error}; correct it"),
                    )
                })?);
            }
        }
        Ok(found)
    }

    fn new(path: &str, written: WrittenWorkflow) -> serde_json::Result<Self> {
        let mut events = BTreeMap::new();
        match written.on {
            Some(WrittenEvents::Plain(names)) => {
                for event in names.list() {
                    events.insert(event.clone(), Filters::default());
                }
            }
            Some(WrittenEvents::Filtered(filtered)) => {
                for (event, filters) in filtered {
                    // A schedule holds a list, and an event with no filter holds nothing.
                    let filters = if filters.is_object() {
                        Filters::deserialize(filters)?
                    } else {
                        Filters::default()
                    };
                    events.insert(event, filters);
                }
            }
            None => {}
        }
        let mut jobs = Vec::new();
        for (id, job) in written.jobs.unwrap_or_default() {
            let has_secrets = names_a_secret(&job) || names_a_secret(&written.env);
            let job = WrittenJob::deserialize(job)?;
            jobs.push(Job {
                name: text_or(job.name, &id),
                // A job's own permissions replace its workflow's whole.
                permissions: job.permissions.or(written.permissions.clone()),
                steps: job.steps.unwrap_or_default(),
                has_secrets,
            });
        }
        Ok(Self {
            path: path.to_owned(),
            name: text_or(written.name, path),
            run_name: text_or(written.run_name, ""),
            events,
            jobs,
        })
    }

    /// The first job that uses `action`, and the step that does.
    pub(super) fn job(&self, action: Action) -> Option<(&Job, &Step)> {
        for job in &self.jobs {
            if let Some(step) = job.steps.iter().find(|step| step.action() == Some(action)) {
                return Some((job, step));
            }
        }
        None
    }

    /// The sweep's workflow uses the gate's action too, and does not count as the gate's.
    pub(super) fn runs(&self, action: Action) -> bool {
        self.job(action).is_some() && !self.is_sweep()
    }

    /// Whether it only catches up, and hears of no pull request.
    pub(super) fn is_sweep(&self) -> bool {
        let others = [
            "issue_comment",
            "push",
            "pull_request",
            "pull_request_target",
        ];
        self.job(Action::Gate).is_some()
            && self.on("schedule").is_some()
            && others.iter().all(|event| self.on(event).is_none())
    }

    /// The steps that use either of Yoke's actions.
    pub(super) fn own_steps(&self) -> impl Iterator<Item = &Step> {
        let steps = self.jobs.iter().flat_map(|job| &job.steps);
        steps.filter(|step| step.action().is_some())
    }

    pub(super) fn is_for_gitea(&self) -> bool {
        self.job(Action::Gate).is_some_and(|(_, step)| {
            let forge = step.input("forge").and_then(Value::as_str);
            matches!(forge, Some("gitea" | "forgejo"))
        })
    }

    /// The filters of `event`, if the workflow runs on it.
    pub(super) fn on(&self, event: &str) -> Option<&Filters> {
        self.events.get(event)
    }

    /// Whether it runs when `other` has ended.
    pub(super) fn follows(&self, other: &Workflow) -> bool {
        let Some(filters) = self.on("workflow_run") else {
            return false;
        };
        let followed = filters.workflows.as_ref().map_or(&[][..], Names::list);
        followed.contains(&other.name) && filters.admits("completed")
    }
}

impl Filters {
    /// Whether `types` lets this kind of the event through.
    pub(super) fn admits(&self, kind: &str) -> bool {
        let listed = self.types.as_ref().map_or(&[][..], Names::list);
        listed.is_empty() || listed.iter().any(|listed| listed == kind)
    }
}

impl Names {
    fn list(&self) -> &[String] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Many(names) => names,
        }
    }
}

impl Permissions {
    pub(super) fn writes_all(&self) -> bool {
        matches!(self, Self::All(level) if level == "write-all")
    }

    pub(super) fn writes_nothing(&self) -> bool {
        match self {
            Self::All(level) => level == "read-all",
            Self::Scopes(scopes) => scopes.keys().all(|scope| !self.writes(scope)),
        }
    }

    pub(super) fn writes(&self, scope: &str) -> bool {
        self.level(scope) == Some("write")
    }

    pub(super) fn reads(&self, scope: &str) -> bool {
        matches!(self.level(scope), Some("read" | "write"))
    }

    fn level(&self, scope: &str) -> Option<&str> {
        match self {
            Self::All(level) => level.strip_suffix("-all"),
            Self::Scopes(scopes) => scopes.get(scope)?.as_deref(),
        }
    }
}

impl Step {
    pub(super) fn input(&self, name: &str) -> Option<&Value> {
        self.with.as_ref()?.get(name)
    }

    /// Not by its owner, so that a fork or a mirror of the action counts, even under another name.
    fn action(&self) -> Option<Action> {
        let place = self.uses.as_ref()?.split('@').next()?.to_lowercase();
        // Yoke's own repository uses its actions by their paths, which start with a dot.
        match place.trim_end_matches('/').rsplit('/').next()? {
            "prove" => Some(Action::Prove),
            "gate" | "yoke-action" | "yoke" | "." => Some(Action::Gate),
            _ if self.is_given_yokes_model() => Some(Action::Gate),
            _ => None,
        }
    }

    fn is_given_yokes_model(&self) -> bool {
        let model = self.input("model").and_then(Value::as_str);
        model.is_some_and(|model| model.contains("vars.YOKE_MODEL"))
    }
}

/// GitHub does not run a workflow that is a link or far too large either.
fn mentions_action(files: &Snapshot, path: &str) -> bool {
    match files.bytes(path, MAX_FILE) {
        Ok(Some(bytes)) => input::decode(&bytes).contains("yoke-action"),
        Ok(None) | Err(_) => false,
    }
}

fn names_a_secret(part: &Value) -> bool {
    part.to_string()
        .replace("secrets.GITHUB_TOKEN", "")
        .contains("secrets.")
}

fn text_or(value: Option<Value>, otherwise: &str) -> String {
    match value {
        Some(Value::String(text)) => text,
        _ => otherwise.to_owned(),
    }
}
