//! Takes three pull requests through the real gate, on the local forge, in a sample repository.

use anyhow::{Context, Result, bail};
use std::path::Path;
use yoke_core::change::Repo;
use yoke_core::domain::{Account, Decision, Proposal};
use yoke_core::output::text::{self, BOLD, DIM, paint};
use yoke_council::provider::Models;
use yoke_forge::local::LocalForge;
use yoke_forge::{Committed, Forge, NewCommit};
use yoke_gate::{CONTEXT, Gate};

macro_rules! files {
    ($folder:literal: $($path:literal),+) => {
        &[$(($path, include_str!(concat!("../../fixtures/demo/", $folder, "/", $path)))),+]
    };
}

type Files = &'static [(&'static str, &'static str)];

const MAIN: Files = files!("main":
    "README.md",
    "shop/cart.py",
    "shop/shipping.py",
    ".cloverleaf/projects/DEMO.json",
    ".cloverleaf/rfcs/DEMO-100.json",
    ".cloverleaf/tasks/DEMO-001.json",
    ".cloverleaf/tasks/DEMO-002.json",
    ".cloverleaf/tasks/DEMO-003.json"
);
const STRAYS: Files = files!("strays": "shop/cart.py", "shop/shipping.py");
const LEAKS: Files = files!("leaks": "shop/payments.py");
const PASSES: Files = files!("passes": "shop/shipping.py");

/// Builds the repository in the empty folder `root`, and tells the story to `say` as it happens.
pub(crate) fn run(root: &Path, say: &dyn Fn(&str) -> Result<()>) -> Result<()> {
    let demo = Demo {
        forge: start(root)?,
        say,
    };
    let maintainer = Account::person("maintainer");

    let strays = demo.open(
        "DEMO-001",
        "Apply a discount to the cart",
        STRAYS,
        "It also edits a file that another task owns.",
    )?;
    demo.judge(strays)?;
    let leaks = demo.open(
        "DEMO-003",
        "Take card payments",
        LEAKS,
        "It holds a live key, made up for this run.",
    )?;
    demo.judge(leaks)?;
    let passes = demo.open(
        "DEMO-002",
        "Ship large orders for free",
        PASSES,
        "It keeps to its task.",
    )?;
    let decision = demo.judge(passes)?;

    match demo.forge.merge(passes, &maintainer, CONTEXT) {
        Err(refusal) => demo.step(&format!("A merge is refused, since {refusal}."))?,
        Ok(_) => bail!("the merge went through without an approval"),
    }
    let approval = format!("/yoke approve {}", decision.head.short());
    demo.step(&format!("A maintainer comments: {approval}"))?;
    demo.forge.comment(passes, &maintainer, &approval)?;
    let approved = demo
        .reconcile(passes)?
        .context("the pull request closed by itself")?;
    say(&text::state_line(&approved, passes))?;
    demo.forge.merge(passes, &maintainer, CONTEXT)?;
    demo.reconcile(passes)?;
    demo.step("The maintainer merges, and the gate records it.")
}

fn start(root: &Path) -> Result<LocalForge> {
    let git = git2::Repository::init_opts(
        root,
        git2::RepositoryInitOptions::new()
            .initial_head("main")
            .external_template(false),
    )?;
    let repo = Repo::from(git);
    let forge = LocalForge::new(repo, "main").numbering_from_one();
    commit(&forge, "main", "Plan the shop", MAIN)?;
    Ok(forge)
}

/// Starts `branch` from main with one commit.
fn commit(forge: &LocalForge, branch: &str, message: &str, files: Files) -> Result<()> {
    let key = format!(
        "sk_{}_{}",
        "live",
        std::iter::repeat_with(fastrand::alphanumeric)
            .take(99)
            .collect::<String>()
    );
    let files = files
        .iter()
        .map(|(path, text)| {
            (
                (*path).to_owned(),
                text.replace("{{key}}", &key).into_bytes(),
            )
        })
        .collect();
    let parent = forge.fetch_branches(&["main"])?.remove("main");
    match forge.commit(&NewCommit {
        branch,
        parent,
        create: true,
        message,
        files: &files,
        status: None,
    })? {
        Committed::Done(_) => Ok(()),
        other => bail!("cannot start the branch {branch}: {other:?}"),
    }
}

struct Demo<'a> {
    forge: LocalForge,
    say: &'a dyn Fn(&str) -> Result<()>,
}

impl Demo<'_> {
    fn step(&self, text: &str) -> Result<()> {
        (self.say)(&format!("\n{}\n", paint(BOLD, &format!("▶ {text}"))))
    }

    fn open(&self, task: &str, title: &str, files: Files, remark: &str) -> Result<u64> {
        let branch = format!("cloverleaf/{task}");
        commit(&self.forge, &branch, title, files)?;
        let agent = Account {
            login: "agent".into(),
            bot: true,
        };
        let number = self
            .forge
            .propose(
                &agent,
                "main",
                Proposal {
                    title: title.into(),
                    body: String::new(),
                    branch,
                },
            )?
            .number;
        self.step(&format!(
            "An agent opens pull request {number} for {task}: {title}"
        ))?;
        (self.say)(&format!("{}\n\n", paint(DIM, &format!("  {remark}"))))?;
        Ok(number)
    }

    /// With no model, whatever keys the environment holds.
    fn reconcile(&self, number: u64) -> Result<Option<Decision>> {
        Ok(yoke_gate::reconcile(&Gate::new(&self.forge, &Ok(Models::default())), number)?.decision)
    }

    fn judge(&self, number: u64) -> Result<Decision> {
        let decision = self
            .reconcile(number)?
            .context("the pull request closed by itself")?;
        (self.say)(&text::decision(&decision, number))?;
        Ok(decision)
    }
}
