//! `extends`: one policy for many repositories.

use crate::story::Story;
use yoke_testkit::github::OtherRepository;

const SETTINGS: &str = ".yoke/gate.yaml";
const EXTENDS: &str = "extends: acme/policy@main\n";
const REQUIRED: &str = "work: {required: true}\n";

fn share(story: &Story, settings: &str, private: bool) -> String {
    let other = OtherRepository {
        settings: settings.into(),
        private,
        has_app: false,
    };
    story.state().others.insert("policy".into(), other.clone());
    other.commit()
}

#[test]
fn another_repositorys_settings_apply_and_the_record_names_their_commit() {
    let story = Story::bare().with(EXTENDS);
    let commit = share(&story, REQUIRED, false);
    let pr = story.propose_on("work", &[("a.txt", "a\n")]).gate();
    pr.is_bounced("work/required")
        .shows(&commit[..12])
        .is_settled();
    assert_eq!(story.record("PR-1")[0]["extends"], commit);

    let later = share(&story, "work: {required: false}\n", false);
    pr.gate().awaits_approval();
    assert_eq!(story.record("PR-1")[1]["extends"], later);
}

#[test]
fn a_private_one_takes_a_token_that_reads_it() {
    let story = Story::bare().with(&format!("{EXTENDS}mode: advisory\n"));
    share(&story, REQUIRED, true);
    let pr = story.propose_on("work", &[("a.txt", "a\n")]).gate();
    pr.has_status("error", "acme/policy@main")
        .shows("install Yoke's App on acme/policy");

    let story = Story::bare().with(EXTENDS);
    share(&story, REQUIRED, true);
    story.use_app();
    let pr = story.propose_on("work", &[("a.txt", "a\n")]).gate();
    pr.has_status("error", "cannot be read");
    story.state().others.get_mut("policy").unwrap().has_app = true;
    pr.gate().is_bounced("work/required");
}

#[test]
fn settings_that_are_broken_there_cannot_be_read() {
    let story = Story::bare().with(EXTENDS);
    let pr = story.propose_on("work", &[("a.txt", "a\n")]);
    for (settings, fault) in [
        (
            "\nenforce: [secret/jwtt]\n",
            "gate.yaml:2: unknown rule `secret/jwtt`",
        ),
        ("extends: acme/more\n", "one level deep"),
    ] {
        share(&story, settings, false);
        pr.gate().has_status("error", "cannot be read").shows(fault);
    }
}

#[test]
fn only_the_change_that_mends_extends_is_judged() {
    let story = Story::bare().with("extends: acme/policy@mian\n");
    share(&story, REQUIRED, false);
    let unmended = "extends: acme/policy@mian\nmode: advisory\n";
    let pr = story.propose_on("mend", &[(SETTINGS, unmended)]).gate();
    pr.has_status("error", "cannot be read")
        .pushes(&[(SETTINGS, "extends: acme/policy@man\n")])
        .has_status("error", "still cannot be read")
        .pushes(&[(SETTINGS, EXTENDS)])
        .awaits_approval()
        .lists("policy/settings")
        .shows("goes without the settings");

    let story = Story::bare().with("extends: ./team.yaml\n");
    let pr = story.propose_on("mend", &[("a.txt", "a\n")]).gate();
    pr.has_status("error", "no such file")
        .pushes(&[("team.yaml", REQUIRED)])
        .awaits_approval()
        .lists("policy/settings");
}
