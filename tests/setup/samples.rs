//! One sample of every file that users write.

use serde_json::json;
use yoke_testkit::cloverleaf::{self, PROJECT, PROJECT_PATH};
use yoke_testkit::{Scratch, plans};

const MIB: usize = 1 << 20;
const DOCTOR: &[&str] = &["doctor"];
const REPLAY: &[&str] = &["replay"];
const BOARD: &[&str] = &["state", "status"];
const VERIFY: &[&str] = &["state", "verify"];
const PRD: &[&str] = &["prd", "check"];
const PLANS: &[&str] = &["plan", "validate"];

pub(crate) struct Sample {
    pub path: String,
    pub text: String,
    /// A command that reads the file from the work tree, and names its faults.
    pub command: &'static [&'static str],
    /// A piece of the text, and a mistake in its place.
    pub slip: [&'static str; 2],
    /// The size limit in docs/limits.md.
    pub limit: usize,
    /// Another command, and what it prints only if the file was understood.
    pub effect: Option<(&'static [&'static str], &'static str)>,
}

fn sample(
    path: &str,
    text: impl Into<String>,
    command: &'static [&'static str],
    slip: [&'static str; 2],
) -> Sample {
    Sample {
        path: path.into(),
        text: text.into(),
        command,
        slip,
        limit: 16 * MIB,
        effect: None,
    }
}

fn config(name: &str, document: serde_json::Value, slip: [&'static str; 2]) -> Sample {
    sample(
        &format!(".cloverleaf/config/{name}.json"),
        format!("{document:#}\n"),
        DOCTOR,
        slip,
    )
}

impl Sample {
    fn at_most(self, limit: usize) -> Self {
        Self { limit, ..self }
    }

    fn shows(self, command: &'static [&'static str], text: &'static str) -> Self {
        Self {
            effect: Some((command, text)),
            ..self
        }
    }
}

pub(crate) fn all() -> Vec<Sample> {
    let settings = "# Réglages\napproval:\n  codeowners: true\ntdd:\n  stacks:\n    api: {language: go, test-command: make é}\n";
    let stack = json!({"language": "sh", "test_command": "sh é.sh", "test_file_glob": "t/*", "source_file_glob": "*.sh"});
    let council = json!({
        "gates": {"task.review": "ours"},
        "profiles": {"ours": {"aggregation": "any-veto", "rounds": [[{"member": "reviewer"}, {"member": "style", "prompt": "style.md"}]]}},
    });
    let patterns = json!({"patterns": [{"name": "badge", "regex": "BADGE-[0-9]{6}"}]});
    let qa = json!({"rules": [{"match": ["*.sh"], "command": "sh lint.sh"}]});
    let (task_path, task) = cloverleaf::file(&cloverleaf::with(
        cloverleaf::task("DEMO-001", &["a.sh"]),
        json!({"title": "Café"}),
    ));
    let (rfc_path, rfc) = cloverleaf::file(&cloverleaf::rfc("DEMO-100", "approved"));
    let mut herder = plans::folder(&[["001", "none", "b.sh", "TODO"]]).into_iter();
    let ((plan_path, plan), (index_path, index)) = (herder.next().unwrap(), herder.next().unwrap());
    let loop_settings =
        "canonVersion: 0.1.0\nagents: []\nloop:\n  enabled: true\nverify:\n  command: sh é.sh\n";
    vec![
        sample(
            ".yoke/gate.yaml",
            settings,
            DOCTOR,
            ["language", "langauge"],
        )
        .shows(DOCTOR, "`make é`"),
        sample(
            ".forgeplan/tdd/stack.json",
            format!("{stack:#}\n"),
            DOCTOR,
            ["\"*.sh\"", "7"],
        )
        .shows(DOCTOR, "`sh é.sh`"),
        sample(
            ".github/CODEOWNERS",
            "* @ada\n# Équipe\n/docs/  @acme/docs\n",
            DOCTOR,
            ["@acme", "acme"],
        )
        .at_most(3 * MIB),
        sample(
            ".yoke/secrets-baseline",
            format!("# Clé\n{}\n", "0a".repeat(10)),
            DOCTOR,
            ["0a0a", "zz"],
        ),
        config("council", council, ["any-veto", "any-vote"]),
        sample(
            ".cloverleaf/prompts/style.md",
            "Read the change for its style.\n",
            DOCTOR,
            ["style", "\0"],
        )
        .at_most(MIB / 4),
        config("secret-patterns", patterns, ["[0-9]", "[0-9"]).shows(REPLAY, "secret/badge"),
        config(
            "security-paths",
            json!({"path_patterns": ["pay/**"]}),
            ["path_patterns", "path_pattern"],
        ),
        config("qa-rules", qa, ["sh lint.sh", ""]),
        config(
            "ui-review",
            json!({"maxCombinations": 12}),
            ["12", "\"many\""],
        )
        .at_most(MIB / 4),
        config(
            "ui-paths",
            json!({"patterns": ["site/**"]}),
            ["\"site/**\"", "7"],
        )
        .at_most(MIB / 4),
        config(
            "affected-routes",
            json!({"pageRoots": ["site/pages/"]}),
            ["\"site/pages/\"", "7"],
        )
        .at_most(MIB / 4),
        config("astro-base", json!({"base": "/shop"}), ["\"/shop\"", "7"]).at_most(MIB / 4),
        Sample {
            command: &["task", "new", "Next"],
            ..config(
                "discovery",
                json!({"projectId": "DEMO", "idStart": 7}),
                ["7", "\"7\""],
            )
        },
        sample(PROJECT_PATH, PROJECT, VERIFY, ["\"key\"", "\"kye\""]),
        sample(&task_path, task, VERIFY, ["\"low\"", "\"lwo\""]).shows(BOARD, "Café"),
        sample(&rfc_path, rfc, VERIFY, ["\"title\"", "\"titel\""]),
        sample(
            plans::PRD,
            plans::story(1, "").replace("Add step", "Ajouter l'étape"),
            PRD,
            ["false", "maybe"],
        )
        .shows(BOARD, "Ajouter l'étape 1"),
        sample(".yoke/config.yaml", loop_settings, PRD, ["true", "7"]),
        sample(&plan_path, plan, PLANS, ["behavioral", "odd"])
            .at_most(MIB)
            .shows(&["plan", "snapshot", "1"], "Add the sum."),
        sample(&index_path, index, PLANS, ["TODO", "SOON"]).shows(BOARD, "Step 001"),
    ]
}

/// A repository with every sample, and one change for `yoke replay`.
pub(crate) fn project() -> Scratch {
    let repo = Scratch::with(&[]);
    repo.commit_files("Add a badge", &[("badge.txt", "BADGE-739154\n")]);
    for Sample { path, text, .. } in all() {
        repo.write(path, text);
    }
    repo.commit("Plan the work");
    repo
}
