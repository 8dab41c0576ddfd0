//! From `yoke init` to a merge on a real Gitea, with the evidence of real test runs.

use crate::gitea_server::{Repository, eventually};
use serde_json::Value;
use yoke_testkit::shell::SHOP;
use yoke_testkit::{Ran, Scratch, Yoke, yoke};

const WORKFLOW: &str = ".gitea/workflows/yoke.yml";

struct Project {
    repo: Repository,
    clone: Scratch,
}

impl Project {
    /// A shop that has run `yoke init`, and pushed what it wrote. Gives what `init` said.
    fn install(name: &str) -> (Self, Ran) {
        let project = Self {
            repo: Repository::create(name),
            clone: Scratch::with(&SHOP),
        };
        let origin = format!("{}/{}.git", project.repo.gitea.url, project.repo.name);
        project.clone.git(&["remote", "add", "origin", &origin]);
        let init = [
            "init",
            "--yes",
            "--forge",
            "gitea",
            "--action",
            "acme/yoke@v1",
        ];
        let said = yoke!(&project.clone).run(&init).exits(0).says(WORKFLOW);
        project.clone.commit("Add Yoke");
        project.push("main");
        (project, said)
    }

    fn push(&self, branch: &str) {
        let token = self.repo.gitea.token("agent");
        let header = format!("http.extraHeader=Authorization: token {token}");
        self.clone
            .git(&["-c", &header, "push", "--force", "origin", branch]);
    }

    fn signed_in(&self, program: Yoke, login: &str) -> Yoke {
        program
            .env("GITHUB_SERVER_URL", &self.repo.gitea.url)
            .env("GITHUB_TOKEN", self.repo.gitea.token(login))
    }

    fn doctor(&self, login: &str) -> Ran {
        let yoke = self.signed_in(yoke!(&self.clone), login);
        yoke.run(&["doctor", "--format", "json"])
    }

    /// Runs the commands that `init` printed. The gate's account has another name here.
    fn paste(&self, said: &Ran) {
        let commands = &said.stdout[said.stdout.find("curl ").unwrap()..];
        let commands = commands.replace("usernames\":[\"yoke\"]", "usernames\":[\"gate\"]");
        let shell = self.signed_in(Yoke::new("sh", &self.clone), "gate");
        shell.run(&["-ec", &commands]).exits(0);
    }

    fn get(&self, path: &str) -> Value {
        self.repo.api("owner", "GET", path, Value::Null)
    }

    /// Commits and pushes, and waits until pull request 1 shows that.
    fn change(&self, files: &[(&str, &str)]) -> String {
        let head = self.clone.commit_files("Add the tax", files);
        self.push("tax");
        if self.get("/pulls").as_array().unwrap().is_empty() {
            eventually("the branch is known", || {
                self.get("/branches")
                    .to_string()
                    .contains(&head)
                    .then_some(())
            });
            self.repo.open("tax", "Add the tax");
        }
        eventually("the push shows", || {
            let forge = self.repo.connect("gate");
            let pull = forge.pull(1).unwrap();
            let pushes = forge.pushes(&pull).unwrap().unwrap().newest_first;
            let is_logged = pushes.iter().any(|push| push.after.to_string() == head);
            (pull.head.as_str() == head && is_logged).then_some(())
        });
        head
    }

    /// Gives the state and the description of the head's status.
    fn gate(&self, more: &[&str]) -> String {
        let arguments = [
            "gate",
            "--forge",
            "gitea",
            "--repo",
            &self.repo.name,
            "--pr",
            "1",
        ];
        let runner = Scratch::folder();
        let yoke = self.signed_in(yoke!(&runner), "gate");
        yoke.run(&[&arguments, more].concat()).exits(0);
        let head = self.clone.git(&["rev-parse", "HEAD"]);
        // Gitea adds statuses of its own, for the workflow's jobs.
        let statuses = self.repo.connect("owner").statuses(&head.into()).unwrap();
        let status = statuses.iter().find(|status| status.context == "yoke");
        let status = status.unwrap();
        format!("{:?} {}", status.state, status.description).to_lowercase()
    }

    fn prove_and_gate(&self) -> String {
        let out = Scratch::folder();
        let folder = out.path().to_str().unwrap();
        yoke!(&self.clone).run(&["prove", "--out", folder]).exits(0);
        self.gate(&["--evidence", folder])
    }
}

#[track_caller]
fn starts(text: &str, start: &str) {
    assert!(text.starts_with(start), "{text}");
}

#[test]
#[ignore = "needs Gitea and curl"]
fn a_change_is_bounced_by_its_evidence_then_mended_approved_and_merged() {
    let (project, said) = Project::install("journey");
    assert_eq!(
        project
            .doctor("gate")
            .exits(1)
            .says("branch_protections")
            .never_says("gh api")
            .rules(),
        ["error doctor/not-required", "warning doctor/record"]
    );
    project.paste(&said);
    let sound = project.doctor("gate").exits(0).says("doctor/forgeable");
    assert_eq!(sound.rules(), [""; 0]);
    project
        .doctor("agent")
        .exits(1)
        .says("make the token's account one");

    project.clone.branch("tax");
    let test = ("tests/tax.sh", ". src/shop.sh; [ \"$(tax)\" = 2 ]\n");
    project.change(&[
        ("src/shop.sh", "price() { echo 10; }\ntax() { echo 3; }\n"),
        test,
    ]);
    starts(&project.gate(&[]), "pending waiting");
    starts(&project.prove_and_gate(), "failure bounced");
    assert!(
        project
            .get("/issues/1/comments")
            .to_string()
            .contains("tdd/")
    );
    project.repo.merge(1, "squash").unwrap_err();

    let head = project.change(&[("src/shop.sh", "price() { echo 10; }\ntax() { echo 2; }\n")]);
    starts(&project.gate(&[]), "pending waiting");
    starts(&project.prove_and_gate(), "pending passed");
    project
        .repo
        .comment(1, "owner", &format!("/yoke approve {head}"));
    starts(&project.gate(&[]), "success");

    project.repo.merge(1, "squash").unwrap();
    eventually("the merge shows", || {
        (project.get("/pulls/1")["merged"] == true).then_some(())
    });
    project.gate(&[]);
    let forge = project.repo.connect("owner");
    let main = crate::support::tip(&*forge, "main").unwrap();
    let (_, record) = crate::support::file(&*forge, main, ".cloverleaf/yoke/PR-1.jsonl").unwrap();
    let record = String::from_utf8(record).unwrap();
    assert_eq!(
        record.matches("\"event\":\"evidence\"").count(),
        2,
        "{record}"
    );
    assert!(record.contains("\"route\":\"approved\""), "{record}");
}
