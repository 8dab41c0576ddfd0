//! `yoke prd check`: a case that breaks each rule, and one that keeps it.

use crate::support::*;
use sha2::{Digest, Sha256};
use yoke_testkit::{Ran, Scratch, yoke};

const CHECK: [&str; 2] = ["prd", "check"];
const CONFIG: &str = ".yoke/config.yaml";
const REQUIREMENTS: &str = ".yoke/requirements.yaml";
const SETTINGS: &str =
    "canonVersion: 0.1.0\nagents: []\nloop:\n  enabled: true\nverify:\n  command: npm test\n";

const PROVEN: &str = "\
- id: cart
  title: Add a cart
  priority: 1
  acceptance:
    - id: adds
      text: An item can be added
      verify:
        - npm test -- adds
    - id: sums.all
      text: The total is the sum
      verify: [pytest -k sums_all]
  passes: false
  writes: [src/cart]
";

fn project(prd: &str) -> Scratch {
    let scratch = Scratch::folder();
    scratch.write(PRD, prd);
    scratch
}

fn lint(scratch: &Scratch) -> Ran {
    yoke!(scratch).run(&["prd", "check", "--format", "json"])
}

fn five() -> String {
    (1..=5).map(|number| story(number, "")).collect()
}

#[test]
fn a_valid_prd_prints_its_counts_and_nothing_else() {
    let scratch = project(&five().replacen("passes: false", "passes: true", 2));
    let ran = yoke!(&scratch).run(&CHECK).exits(0);
    assert_eq!(ran.text(), "✓ PRD valid — 5 stories, 2 pass\n");
}

#[test]
fn it_finds_the_prd_from_a_subfolder_or_by_its_argument() {
    let scratch = with_stories(&[five()]);
    scratch.write("src/a.txt", "");
    yoke!(scratch.path().join("src")).run(&CHECK).exits(0);
    yoke!(&Scratch::folder())
        .run(&["prd", "check", scratch.path().to_str().unwrap()])
        .exits(0);
}

#[test]
fn a_file_that_is_missing_or_no_list_of_stories_exits_1() {
    yoke!(&Scratch::folder())
        .run(&CHECK)
        .exits(1)
        .says("ERROR .yoke/prd.yaml: there is no PRD")
        .says("[prd/missing]");
    for (text, said) in [
        ("", "the file is empty"),
        ("# Stories go here.\n", "the file is empty"),
        ("# Stories go here.\n[]\n", "the PRD has no stories"),
        ("stories:\n  - id: a\n", "this is not a list"),
        ("- id: a\n  title: [unclosed\n", "[prd/syntax]"),
        ("- id: a\n  id: b\n", ".yoke/prd.yaml:2:"),
        ("- id: a\n---\n- id: b\n", "[prd/syntax]"),
        (
            "- just text\n",
            "write a map with id, title, priority, acceptance, passes",
        ),
    ] {
        yoke!(&project(text))
            .run(&CHECK)
            .exits(1)
            .says(said)
            .never_says("PRD valid");
    }
}

#[test]
fn all_errors_come_at_once_with_their_lines_and_stories() {
    let prd = [
        story(1, "needs: [STORY-9]"),
        story(2, "").replace("priority: 2", "priority: soon"),
        story(1, ""),
    ];
    let ran = yoke!(&project(&prd.concat())).run(&CHECK).exits(1);
    let errors: Vec<_> = ran
        .stderr
        .lines()
        .filter(|line| line.starts_with("ERROR"))
        .collect();
    assert_eq!(
        errors,
        [
            "ERROR .yoke/prd.yaml:8: STORY-1: it needs `STORY-9`, which is no story's id; correct or remove it [prd/needs]",
            "ERROR .yoke/prd.yaml:11: STORY-2: `priority` is the text `soon`; write a number, without quotes [prd/field]",
            "ERROR .yoke/prd.yaml:16: STORY-1: an earlier story has this id; give each its own [prd/duplicate-id]",
        ]
    );
}

#[test]
fn fields_are_not_coerced() {
    let criteria =
        "  acceptance:\n    - A test shows that step 1 runs\n    - Step 1 prints its name\n";
    let (field, second) = ("prd/field", "Step 1 prints its name");
    let faults: &[Fault] = &[
        (
            "id: STORY-1",
            "id: 1",
            field,
            "`id` is the number 1; write it in quotes",
            "id: 1",
        ),
        ("id: STORY-1", "id: ''", field, "`id` is empty", "id: ''"),
        (
            "title: Add step 1",
            "title:",
            field,
            "`title` is empty",
            "title:",
        ),
        (
            "title: Add step 1",
            "titel: Add",
            field,
            "`title` is missing; is `titel` meant",
            "STORY-1",
        ),
        (
            "priority: 1",
            "priority: '1'",
            field,
            "write a number",
            "priority",
        ),
        (
            "passes: false",
            "passes: \"false\"",
            field,
            "write true or false, without quotes",
            "passes",
        ),
        (
            "passes: false",
            "passes: no",
            field,
            "`passes` is the text `no`",
            "passes",
        ),
        (
            "passes: false",
            "passes: &open false",
            field,
            "through a YAML anchor",
            "passes",
        ),
        (
            "  passes: false\n",
            "",
            field,
            "`passes` is missing",
            "STORY-1",
        ),
        (
            criteria,
            "  acceptance: it runs\n",
            field,
            "write a list",
            "acceptance",
        ),
        (
            criteria,
            "  acceptance: []\n",
            "prd/no-criteria",
            "`acceptance` is empty",
            "acceptance",
        ),
        (second, "''", field, "`acceptance[]` is empty", "''"),
        (
            second,
            "Prints: its name",
            field,
            "the colon after `Prints`",
            "Prints",
        ),
        (second, "The format is tbd", "prd/undecided", "`tbd`", "tbd"),
        (
            second,
            "Name TO BE DECIDED",
            "prd/undecided",
            "`TO BE DECIDED`",
            "Name",
        ),
        (second, "Prints ???", "prd/undecided", "`???`", "Prints"),
        (
            "passes: false",
            "passes: false\n  needs: STORY-2",
            field,
            "`needs` is the text",
            "needs",
        ),
        (
            "passes: false",
            "passes: false\n  area: [a]",
            field,
            "`area` is a list",
            "area",
        ),
        (
            "passes: false",
            "passes: false\n  assessmentFor: abc",
            field,
            "64 hex digits",
            "assessmentFor",
        ),
    ];
    let scratch = project(&five());
    assert_faults(&scratch, &CHECK, PRD, faults);
    let allowed = [
        ("id: STORY-1", "id: '1'"),
        ("title: Add step 1", "title: off"),
        (
            "title: Add step 1",
            "title: >-\n    Füge den\n    Schritt hinzu",
        ),
        ("priority: 1", "priority: -2.5"),
        ("passes: false", "passes: False"),
        ("passes: false", "passes: false\n  ticket: {id: 7, 3: [x]}"),
        (second, "It lists todos and mastodons"),
    ];
    assert_allowed(&scratch, &CHECK, PRD, &allowed);
}

#[test]
fn needs_must_name_other_stories_and_form_no_cycle() {
    let scratch = project(
        &[
            story(1, "needs: []"),
            story(2, "needs: [STORY-1]"),
            story(3, "needs: [STORY-2]"),
        ]
        .concat(),
    );
    let faults: &[Fault] = &[
        ("[]", "[STORY-1]", "prd/needs", "it needs itself", "needs"),
        (
            "[]",
            "[story-2]",
            "prd/needs",
            "`story-2`, which is no story's id",
            "needs",
        ),
        (
            "[]",
            "[STORY-3]",
            "prd/cycle",
            "STORY-1, STORY-2, STORY-3 need each other",
            "id: STORY-1",
        ),
    ];
    assert_faults(&scratch, &CHECK, PRD, faults);
}

#[test]
fn a_criterion_with_commands_names_one_plain_run_of_its_own_test() {
    let (scratch, command) = (project(PROVEN), "npm test -- adds");
    let last = "    - id: sums.all\n      text: The total is the sum\n      verify: [pytest -k sums_all]\n";
    let faults: &[Fault] = &[
        (
            "id: adds",
            "id: -adds",
            "prd/criterion-id",
            "no valid criterion id",
            "-adds",
        ),
        (
            "id: sums.all",
            "id: adds",
            "prd/criterion-id",
            "two criteria have the id `adds`",
            "id: adds",
        ),
        (
            last,
            "",
            "prd/criteria-count",
            "has 1 of the 2 to 5",
            "id: adds",
        ),
        (
            last,
            &[last, &"    - More\n".repeat(4)].concat(),
            "prd/criteria-count",
            "has 6 of the 2 to 5",
            "id: adds",
        ),
        (
            "[pytest -k sums_all]",
            "[]",
            "prd/field",
            "a list of at least 1",
            "verify",
        ),
        (
            "text: An item can be added",
            "text: TODO",
            "prd/undecided",
            "`TODO`",
            "TODO",
        ),
        (
            command,
            "npm test -- adds || true",
            "prd/verify-shell",
            "the shell's operators",
            "true",
        ),
        (
            command,
            "npm test -- adds; true",
            "prd/verify-shell",
            "the shell's operators",
            "true",
        ),
        (
            command,
            "npm test -- $(echo adds)",
            "prd/verify-shell",
            "the shell's operators",
            "echo",
        ),
        (
            command,
            "\"npm test -- adds\\ntrue\"",
            "prd/verify-shell",
            "the shell's operators",
            "true",
        ),
        (
            command,
            "echo adds",
            "prd/verify-runner",
            "no known test runner",
            "echo",
        ),
        (
            command,
            "npm tests adds",
            "prd/verify-runner",
            "no known test runner",
            "tests",
        ),
        (
            command,
            "npm test -- other",
            "prd/verify-target",
            "select the test by `adds`",
            "other",
        ),
    ];
    assert_faults(&scratch, &CHECK, PRD, faults);
    let runners = "pnpm run check:unit,yarn verify,bun test,npx playwright,Vitest,jest,phpunit,python -m pytest,\
        cargo test,go test,dotnet test,mvnw test,gradlew test,mix test,swift test,xcodebuild test,bundle exec rspec,\
        bundle exec rails test,bin/rails test,vendor/bin/phpunit";
    let commands: Vec<_> = runners
        .split(',')
        .map(|runner| format!("{runner} A_d-d.S"))
        .collect();
    assert_allowed(
        &scratch,
        &CHECK,
        PRD,
        &[
            (command, &commands.join("\n        - ")),
            (last, "    - In words\n"),
        ],
    );
}

#[test]
fn writes_are_plain_relative_paths() {
    let scratch = project(PROVEN);
    let bad = [
        "/src",
        "src/*.rs",
        "src/../x",
        "./src",
        "src//x",
        "src//",
        "' src'",
        "'c:/x'",
        "'app/[id]'",
    ];
    let faults = bad.map(|entry| ("src/cart", entry, "prd/writes", "with no glob", "writes"));
    assert_faults(&scratch, &CHECK, PRD, &faults);
    assert_allowed(
        &scratch,
        &CHECK,
        PRD,
        &[("src/cart", "src/cart/, src\\win, 'é x.rs', .github")],
    );
}

#[test]
fn an_assessment_and_a_quality_bar_have_their_own_shapes() {
    let more = "assessment:\n  taskClass: debugging\n  difficulty: low\n  uncertainty: low\n  risk: high\n  scope: low\n  \
        testability: medium\n  reason: Small\n  approach: Fix it\nquality:\n  reference: {name: Old, source: a.png, kind: file}\n  \
        candidate: {kind: screenshots, paths: [b.png]}\n  rubric: As sharp\n  policy: advisory";
    let long = format!("reason: {}", "é".repeat(1001));
    let faults: &[Fault] = &[
        (
            "debugging",
            "typing",
            "prd/field",
            "one of: mechanical, implementation",
            "taskClass",
        ),
        (
            "risk: high",
            "risk: high\n    mood: good",
            "prd/field",
            "`assessment.mood` is no known key",
            "mood",
        ),
        (
            "reason: Small",
            &long,
            "prd/field",
            "at most 1000 characters",
            "reason",
        ),
        (
            "kind: file",
            "kind: dream",
            "prd/field",
            "one of: url, file, command",
            "reference",
        ),
        (
            "kind: screenshots",
            "kind: benchmark",
            "prd/field",
            "`quality.candidate.command` is missing",
            "candidate",
        ),
        (
            "policy: advisory",
            "policy: lax",
            "prd/field",
            "one of: blocking, advisory",
            "policy",
        ),
    ];
    assert_faults(&project(&story(1, more)), &CHECK, PRD, faults);
}

#[test]
fn the_settings_can_demand_commands_for_every_criterion() {
    let scratch = project(PROVEN);
    scratch.write(CONFIG, format!("{SETTINGS}  requireCriteria: true\n"));
    let plain = (
        "  passes",
        "    - In words\n  passes",
        "prd/plain-criterion",
        "`In words` is plain text",
        "In words",
    );
    assert_faults(&scratch, &CHECK, PRD, &[plain]);
}

#[test]
fn broken_settings_are_an_error_and_odd_ones_a_warning() {
    let scratch = project(&five());
    scratch.write(CONFIG, format!("{SETTINGS}design:\n  mode: off\n"));
    assert_eq!(lint(&scratch).rules(), NOTHING);
    assert_faults(
        &scratch,
        &CHECK,
        CONFIG,
        &[(
            "enabled: true",
            "enabled: maybe",
            "prd/config",
            "",
            "enabled",
        )],
    );
    edit(&scratch, CONFIG, "canonVersion: 0.1.0\n", "");
    edit(
        &scratch,
        PRD,
        "passes: false",
        "passes: false\n  agent: cloud",
    );
    assert_eq!(
        lint(&scratch).exits(0).rules(),
        ["warning prd/agent", "warning prd/config"]
    );
}

#[test]
fn requirements_tie_the_objective_to_criteria() {
    let hash = |text: &str| hex::encode(Sha256::digest(text));
    let approved = hash("The plan.\n");
    let seal = hash(&format!(
        r#"{{"idea":"A shop","approvedPlanSha256":"{approved}"}}"#
    ));
    let second = PROVEN
        .replace("id: cart", "id: pay")
        .replace("[src/cart]", "[SRC/cart/pay.js]\n  needs: [cart]");
    let scratch = project(&format!("{PROVEN}  requirementsFor: {seal}\n{second}"));
    assert!(
        finding(&lint(&scratch).exits(1), "prd/requirements")["message"]
            .to_string()
            .contains("is missing")
    );

    scratch.write(".yoke/plan.md", "The plan.\n").write(
        REQUIREMENTS,
        format!(
            "version: 1\nobjective:\n  idea: A shop\n  approvedPlanSha256: {approved}\n  sha256: {seal}\nrequirements:\n  \
             - id: R1\n    text: Adding works\n    criteria: [{{story: cart, criterion: adds}}]\ninvariants: []\n"
        ),
    );
    let (rule, link) = ("prd/requirements", "{story: cart, criterion: adds}");
    let faults: &[Fault] = &[
        ("version: 1", "version: 2", rule, "write 1", "version"),
        (
            "A shop",
            "A bank",
            rule,
            "no longer matches its `sha256`",
            "idea",
        ),
        (
            "criterion: adds",
            "criterion: flies",
            rule,
            "`flies` of `cart` is not in the PRD",
            "flies",
        ),
        (
            link,
            &format!("{link}, {link}"),
            rule,
            "is listed twice",
            "criteria",
        ),
        (link, "", rule, "a list of 1 to 50", "criteria"),
        (
            "[]",
            &format!("[{{id: R1, text: Again, criteria: [{link}]}}]"),
            rule,
            "two entries have the id",
            "Again",
        ),
    ];
    assert_faults(&scratch, &CHECK, REQUIREMENTS, faults);
    assert_faults(
        &scratch,
        &CHECK,
        ".yoke/plan.md",
        &[(
            "The",
            "Another",
            rule,
            "not the plan that was approved",
            "idea",
        )],
    );
    let demands: &[Fault] = &[
        (
            "  writes: [src/cart]\n",
            "",
            rule,
            "each story needs `writes`",
            "id: cart",
        ),
        (
            "  passes",
            "    - In words\n  passes",
            rule,
            "no criterion may be plain text",
            "id: cart",
        ),
        (
            "\n  needs: [cart]",
            "",
            rule,
            "add cart to `needs`",
            "id: pay",
        ),
    ];
    assert_faults(&scratch, &CHECK, PRD, demands);
    edit(
        &scratch,
        REQUIREMENTS,
        "version",
        &format!("#{}\nversion", "x".repeat(200_000)),
    );
    yoke!(&scratch).run(&CHECK).exits(1).says("over the limit");
}

#[test]
fn advice_is_info_and_fails_nothing() {
    let writes: Vec<_> = (0..16).map(|n| format!("file{n}")).collect();
    let prd = format!(
        "- id: a\n  title: The cart\n  priority: 4\n  acceptance: [It works well]\n  passes: false\n  writes: [{}]\n",
        writes.join(", ")
    );
    let scratch = project(&prd);
    let ran = lint(&scratch).exits(0);
    for advice in [
        "stories",
        "priorities",
        "title",
        "observable",
        "size",
        "criteria",
        "first-story",
    ] {
        assert_eq!(
            finding(&ran, &format!("prd/advice-{advice}"))["severity"],
            "info"
        );
    }
    scratch.write(CONFIG, SETTINGS);
    lint(&scratch).never_says("prd/advice-first-story");
}

#[test]
fn a_file_that_is_too_large_deep_or_self_multiplying_is_refused() {
    let laughs: String = (1..30)
        .map(|n| format!("- &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1))
        .collect();
    for text in [
        " ".repeat(17 << 20),
        "[".repeat(100_000),
        format!("- &a0 x\n{laughs}"),
        "- id: a\0\n".into(),
    ] {
        yoke!(&project(&text))
            .run(&CHECK)
            .exits(1)
            .says("[prd/syntax]");
    }
}
