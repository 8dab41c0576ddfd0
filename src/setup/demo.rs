//! Takes five pull requests through the real gate, on the local forge, in a sample repository.

use anyhow::{Context, Result, bail};
use std::path::Path;
use yoke_core::change::Repo;
use yoke_core::domain::{Account, Decision, Proposal};
use yoke_core::output::text::{self, BOLD, DIM, paint};
use yoke_council::provider::Models;
use yoke_forge::local::LocalForge;
use yoke_forge::{Committed, Forge, NewCommit};
use yoke_gate::{CONTEXT, EvidenceSource, Gate};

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

const TESTED: Files = files!("tested": ".yoke/gate.yaml", "tax/vat.py", "tax/tests/test_vat.py");
const FITTED: Files = files!("fitted": "tax/vat.py", "tax/tests/test_vat.py");
const PROVEN: Files = files!("proven": "tax/vat.py", "tax/tests/test_vat.py");
// What `yoke prove` wrote for those two, so that the demo needs no Python. A test makes them anew.
const FITTED_EVIDENCE: &str = include_str!("../../fixtures/demo/fitted/evidence.json");
const PROVEN_EVIDENCE: &str = include_str!("../../fixtures/demo/proven/evidence.json");

/// Builds the repository in the empty folder `root`, and tells the story to `say` as it happens.
pub(crate) fn run(root: &Path, say: &dyn Fn(&str) -> Result<()>) -> Result<()> {
    let demo = Demo {
        forge: start(root)?,
        say,
    };
    planned_work(&demo)?;
    tested_work(&demo)
}

fn planned_work(demo: &Demo) -> Result<()> {
    let maintainer = Account::person("maintainer");
    let strays = demo.open_task(
        "DEMO-001",
        "Apply a discount to the cart",
        STRAYS,
        "It also edits a file that another task owns.",
    )?;
    demo.judge(strays)?;
    let leaks = demo.open_task(
        "DEMO-003",
        "Take card payments",
        LEAKS,
        "It holds a live key, made up for this run.",
    )?;
    demo.judge(leaks)?;
    let passes = demo.open_task(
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
    (demo.say)(&text::state_line(&approved, passes))?;
    demo.forge.merge(passes, &maintainer, CONTEXT)?;
    demo.reconcile(passes)?;
    demo.step("The maintainer merges, and the gate records it.")
}

fn tested_work(demo: &Demo) -> Result<()> {
    commit(
        &demo.forge,
        "main",
        "Prove the tests, and merge what is proven",
        TESTED,
    )?;
    demo.step("The team turns the test proof on, and lets a proven change merge with no person.")?;
    demo.remark(
        "The test runs below were recorded, so this needs no Python. The gate judges them now.",
    )?;

    let fitted = demo.open("invoices", "Ask for an invoice above 250", FITTED)?;
    demo.remark("Its tests are green, and it says so.")?;
    demo.judge_with(fitted, FITTED_EVIDENCE)?;

    let proven = demo.open("invoices-2", "Ask for an invoice above 250, again", PROVEN)?;
    demo.remark("It leaves the rounding alone, and tests both sides of the limit.")?;
    demo.judge_with(proven, PROVEN_EVIDENCE)?;
    demo.forge.merge(proven, &agent(), CONTEXT)?;
    demo.reconcile(proven)?;
    demo.step("It merges with no person, and the record says by which rule.")
}

fn agent() -> Account {
    Account {
        login: "agent".into(),
        bot: true,
    }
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

/// Makes one commit on top of main, as `branch`.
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
        create: branch != "main" || parent.is_none(),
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

    fn remark(&self, text: &str) -> Result<()> {
        (self.say)(&format!("{}\n\n", paint(DIM, &format!("  {text}"))))
    }

    fn open_task(&self, task: &str, title: &str, files: Files, remark: &str) -> Result<u64> {
        let number = self.propose(&format!("cloverleaf/{task}"), title, files)?;
        self.step(&format!(
            "An agent opens pull request {number} for {task}: {title}"
        ))?;
        self.remark(remark)?;
        Ok(number)
    }

    fn open(&self, branch: &str, title: &str, files: Files) -> Result<u64> {
        let number = self.propose(branch, title, files)?;
        self.step(&format!("An agent opens pull request {number}: {title}"))?;
        Ok(number)
    }

    fn propose(&self, branch: &str, title: &str, files: Files) -> Result<u64> {
        commit(&self.forge, branch, title, files)?;
        let proposal = Proposal {
            title: title.into(),
            body: String::new(),
            branch: branch.into(),
        };
        Ok(self.forge.propose(&agent(), "main", proposal)?.number)
    }

    fn judge_with(&self, number: u64, recorded: &str) -> Result<()> {
        let pull = self.forge.pull(number)?;
        let mut evidence = yoke_checks::evidence::parse(recorded.as_bytes())?;
        // The files are the same as when it was recorded, and the commits are new.
        evidence.head = pull.head;
        evidence.merge_base = pull.base_commit;
        let models = Ok(Models::default());
        let gate = Gate {
            evidence: EvidenceSource::Given(Box::new(evidence)),
            ..Gate::new(&self.forge, &models)
        };
        let decision = yoke_gate::reconcile(&gate, number)?.decision;
        let decision = decision.context("the pull request closed by itself")?;
        (self.say)(&text::decision(&decision, number))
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
