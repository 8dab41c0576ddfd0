//! Works out which of the gate's files a repository lacks, and writes them. It replaces nothing.

use super::action_ref::ActionRef;
use super::workflow_file::{Action, Workflow};
use super::{gitea, instructions, workflows};
use anyhow::{Context, Result, bail};
use std::collections::HashSet;
use std::path::PathBuf;
use yoke_core::change::{Repo, Snapshot};
use yoke_core::input::{self, MAX_FILE};
use yoke_core::policy::stacks::{Binding, binding_path};
use yoke_core::policy::{Policy, SETTINGS};
use yoke_forge::ForgeKind;
use yoke_lang::toolchain::{Detected, detect};
use yoke_plans::source::cloverleaf::ROOT;

const SETTINGS_TEMPLATE: &str = include_str!("../../templates/gate.yaml");
const REQUIRES_EVIDENCE: &str = "is there.\n  required: true";
const RECORD_README: &str = include_str!("../../templates/cloverleaf.md");
/// How many of the newest commits are read to tell whether one person works here.
const RECENT_COMMITS: usize = 200;

pub(crate) struct Options<'a> {
    /// In place of the detected one.
    pub language: Option<&'a str>,
    /// Whether an admin may approve their own work.
    pub solo: bool,
    pub forge: ForgeKind,
    pub action: ActionRef,
}

pub(crate) struct Plan {
    root: PathBuf,
    action: ActionRef,
    /// Whether a workflow that runs the tests is there, or will be.
    proves: bool,
    pub branch: String,
    pub state_branch: String,
    pub files: Vec<File>,
    /// What was found, and what needs the user's hand. One sentence or two each.
    pub remarks: Vec<String>,
}

pub(crate) struct File {
    pub path: String,
    pub purpose: String,
    pub step: Step,
}

pub(crate) enum Step {
    Create(String),
    /// The file's bytes, with the agents' section after them.
    Extend(Vec<u8>),
    Keep,
}

impl Plan {
    pub(crate) fn new(repo: &Repo, options: &Options) -> Result<Self> {
        let root = repo.root()?;
        let project = Snapshot::of_folder(&root);
        let policy = Policy::load(&project, &yoke_lang::KnownLanguages)
            .context("the settings that are here must be mended first")?;
        let state_branch = policy.settings.state_branch().to_owned();
        let mut plan = Self {
            root,
            action: options.action.clone(),
            proves: true,
            branch: main_branch(repo),
            state_branch,
            files: Vec::new(),
            remarks: Vec::new(),
        };

        let stack = if policy.tests.stacks.is_empty() {
            plan.new_stack(&project, options.language)?
        } else {
            None
        };
        let bound = policy
            .tests
            .stacks
            .iter()
            .find(|stack| stack.folder.is_empty())
            .map(|stack| &stack.binding);
        match options.forge {
            ForgeKind::GitHub => plan.workflows(&project, &policy, stack.as_ref().or(bound))?,
            ForgeKind::Gitea => plan.gitea_workflow(&project, &policy, stack.as_ref().or(bound))?,
        }
        // So far the plan holds only workflows.
        if plan.writes().next().is_some() {
            plan.remarks.extend(options.action.remark());
        }
        if let Some(stack) = &stack {
            plan.offer(
                &binding_path(),
                &format!("runs the tests with `{}`", stack.test_command),
                input::json_pretty(stack)?,
            )?;
        } else if project.has(&binding_path())? {
            plan.keep(&binding_path(), "how the tests are run");
        }

        let author = if options.solo {
            "author: admin"
        } else {
            "author: never"
        };
        let mut settings = SETTINGS_TEMPLATE.replace("author: never", author);
        if !plan.proves {
            settings = settings.replace(REQUIRES_EVIDENCE, "is there.\n  required: false");
        }
        plan.offer(SETTINGS, "the settings", settings)?;
        // On GitHub, the prove workflow's file is enough to make the gate wait.
        if options.forge == ForgeKind::Gitea
            && !policy.settings.prove.required
            && project.has(SETTINGS)?
        {
            plan.remarks.push(format!(
                "{SETTINGS} is left as it is; set `prove.required: true` there, or a change can pass with no test run."
            ));
        }
        if options.solo && project.has(SETTINGS)? {
            plan.remarks.push(format!(
                "{SETTINGS} is left as it is; set `approval.author: admin` there yourself."
            ));
        }
        if project.has(ROOT)? {
            plan.keep(&format!("{ROOT}/"), "the record");
        } else {
            plan.offer(
                &format!("{ROOT}/README.md"),
                "the folder that holds the record",
                RECORD_README.into(),
            )?;
        }
        for path in instructions::files(&project)? {
            plan.instruct(&project, &path)?;
        }

        let mut ignored = Vec::new();
        for file in plan.writes() {
            if repo.git().is_path_ignored(&file.path)? {
                ignored.push(file.path.as_str());
            }
        }
        if !ignored.is_empty() {
            let remark = format!(
                "Git ignores {}. The gate reads only commits, so use `git add --force`.",
                ignored.join(", ")
            );
            plan.remarks.push(remark);
        }
        Ok(plan)
    }

    pub(crate) fn writes(&self) -> impl Iterator<Item = &File> {
        self.files
            .iter()
            .filter(|file| !matches!(file.step, Step::Keep))
    }

    pub(crate) fn write(&self) -> Result<()> {
        self.files.iter().try_for_each(|file| match &file.step {
            Step::Create(text) => input::write_atomic(&self.root.join(&file.path), text),
            Step::Extend(bytes) => input::write_atomic(&self.root.join(&file.path), bytes),
            Step::Keep => Ok(()),
        })
    }

    fn new_stack(&mut self, project: &Snapshot, language: Option<&str>) -> Result<Option<Binding>> {
        let proposal = yoke_prove::init::propose(project, language)?;
        self.remarks.extend(proposal.remarks);
        if proposal.binding.test_command.is_empty() {
            if let Some(language) = language {
                bail!(
                    "Yoke has no defaults for `{language}`; give its test command to `yoke tdd init`, then run this again"
                );
            }
            self.remarks.push(
                "No test runner was found, so the test proof is off. `yoke tdd init` turns it on."
                    .into(),
            );
            return Ok(None);
        }
        Ok(Some(proposal.binding))
    }

    fn workflows(
        &mut self,
        project: &Snapshot,
        policy: &Policy,
        stack: Option<&Binding>,
    ) -> Result<()> {
        const GATE: &str = "judges, posts the verdict and keeps the record";
        let existing = Workflow::all(project, workflows::FOLDER)?;
        let gate = existing.iter().find(|workflow| workflow.runs(Action::Gate));
        match gate {
            Some(gate) => self.keep(&gate.path, GATE),
            None if project.has(workflows::GATE)? => {
                bail!(
                    "{} exists, and does not run the gate; give that file another name",
                    workflows::GATE
                )
            }
            None => self.offer(workflows::GATE, GATE, workflows::gate(&self.branch))?,
        }
        // A gate with a schedule of its own sweeps already, and one that runs alone has no sweep.
        let is_paired =
            |gate: &Workflow| gate.on("workflow_run").is_some() && gate.on("schedule").is_none();
        if gate.is_none_or(is_paired) {
            const SWEEP: &str = "catches up on what the gate missed";
            match existing.iter().find(|workflow| workflow.is_sweep()) {
                Some(sweep) => self.keep(&sweep.path, SWEEP),
                None => self.offer(workflows::SWEEP, SWEEP, workflows::SWEEP_TEMPLATE.into())?,
            }
        }
        let path = policy.settings.prove.path();
        // Such a gate would wait for evidence, and nothing would tell it that the evidence is there.
        if let Some(gate) = gate
            && gate.on("workflow_run").is_none()
            && !project.has(&path)?
        {
            self.remarks.push(format!(
                "{} runs the gate alone, so no tests are run. For the test proof, delete it and run `yoke init` again.",
                gate.path
            ));
            self.proves = false;
            return Ok(());
        }
        let found = self.toolchain(project, policy, stack, &path)?;
        self.offer(
            &path,
            "runs the tests, with no token or key",
            workflows::prove(project, found.as_ref())?,
        )
    }

    fn gitea_workflow(
        &mut self,
        project: &Snapshot,
        policy: &Policy,
        stack: Option<&Binding>,
    ) -> Result<()> {
        const PURPOSE: &str = "runs the tests in one job, and the gate in another";
        let folder = gitea::workflow_folder(project)?;
        let existing = Workflow::all(project, folder)?;
        if let Some(gate) = existing.iter().find(|workflow| workflow.runs(Action::Gate)) {
            if !gate.is_for_gitea() {
                bail!(
                    "{} runs the gate for GitHub; delete Yoke's workflows, and run this again",
                    gate.path
                );
            }
            self.keep(&gate.path, PURPOSE);
            return Ok(());
        }
        let path = format!("{folder}/yoke.yml");
        if project.has(&path)? {
            bail!("{path} exists, and does not run the gate; give that file another name");
        }
        let found = self.toolchain(project, policy, stack, &path)?;
        let text = workflows::with_project_steps(gitea::TEMPLATE, project, found.as_ref())?;
        self.offer(&path, PURPOSE, text)
    }

    /// The toolchain for the prove job in the workflow `path`, with a remark if it is not enough.
    fn toolchain(
        &mut self,
        project: &Snapshot,
        policy: &Policy,
        stack: Option<&Binding>,
        path: &str,
    ) -> Result<Option<Detected>> {
        let mut found = detect(project)?.into_iter();
        let found = stack.and_then(|stack| found.find(|found| found.serves(&stack.language)));
        let unknown = (stack.is_some() && found.is_none())
            || policy
                .tests
                .stacks
                .iter()
                .any(|stack| !stack.folder.is_empty());
        if unknown && !project.has(path)? {
            self.remarks.push(format!(
                "Add the steps that install what your tests need to {path}, at its comment."
            ));
        }
        Ok(found)
    }

    fn instruct(&mut self, project: &Snapshot, path: &str) -> Result<()> {
        const PURPOSE: &str = "tells coding agents how to pass";
        if self.root.join(path).is_symlink() {
            self.keep(path, "a link to another file");
            return Ok(());
        }
        let Some(existing) = project.bytes(path, MAX_FILE)? else {
            return self.offer(path, PURPOSE, instructions::SECTION.into());
        };
        self.add(
            path,
            PURPOSE,
            instructions::extended(&existing, project.has(instructions::SHARED)?)
                .map_or(Step::Keep, Step::Extend),
        )
    }

    /// Creates the file, unless something is in its place.
    fn offer(&mut self, path: &str, purpose: &str, text: String) -> Result<()> {
        let taken = self.root.join(path).symlink_metadata().is_ok();
        self.add(
            path,
            purpose,
            if taken {
                Step::Keep
            } else {
                Step::Create(self.action.fill(&text))
            },
        )
    }

    /// Refuses now what would fail halfway through the writing, or would write outside the repository.
    fn add(&mut self, path: &str, purpose: &str, step: Step) -> Result<()> {
        if !matches!(step, Step::Keep) {
            for (end, _) in path.match_indices('/') {
                let folder = &path[..end];
                let found = self.root.join(folder).symlink_metadata();
                if found.is_ok_and(|found| !found.is_dir()) {
                    bail!(
                        "{folder} is a file or a link, so {path} cannot be written; put a folder in its place"
                    );
                }
            }
        }
        self.files.push(File {
            path: path.into(),
            purpose: purpose.into(),
            step,
        });
        Ok(())
    }

    fn keep(&mut self, path: &str, purpose: &str) {
        self.files.push(File {
            path: path.into(),
            purpose: purpose.into(),
            step: Step::Keep,
        });
    }
}

/// The default branch, else the one that is checked out, which may have no commit yet.
fn main_branch(repo: &Repo) -> String {
    repo.default_branch()
        .or_else(|| checked_out(repo))
        .unwrap_or_else(|| "main".into())
}

fn checked_out(repo: &Repo) -> Option<String> {
    let git = repo.git();
    let head = git.find_reference("HEAD").ok()?;
    let target = head.symbolic_target().ok()??;
    Some(target.strip_prefix("refs/heads/")?.to_owned())
}

/// Whether the settings are still to be written, and one person wrote all the recent commits.
pub(crate) fn could_be_solo(repo: &Repo) -> Result<bool> {
    if Snapshot::of_folder(repo.root()?).has(SETTINGS)? {
        return Ok(false);
    }
    let Ok(head) = repo.resolve("HEAD") else {
        return Ok(true);
    };
    let git = repo.git();
    let mut walk = git.revwalk()?;
    walk.push(head)?;
    let (mut names, mut addresses) = (HashSet::new(), HashSet::new());
    for id in walk.take(RECENT_COMMITS) {
        let commit = git.find_commit(id?)?;
        let author = commit.author();
        if !author.name_bytes().ends_with(b"[bot]") {
            names.insert(author.name_bytes().to_ascii_lowercase());
            addresses.insert(author.email_bytes().to_ascii_lowercase());
        }
    }
    // People commit under several addresses, or under several spellings of their name. The one
    // commit of a shallow clone says nothing of who else works here.
    Ok(names.len().min(addresses.len()) <= 1 && !git.is_shallow())
}
