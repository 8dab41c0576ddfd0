//! The runs themselves: what they may see, how they end, and what they leave behind.

use crate::support::{BENT, SHOP, STACK, TAX, plain, prove, prove_with, python, shop, stack};
use std::process::{Command, Stdio};
use yoke_testkit::process::{eventually, hanging, has_ended, signal};
use yoke_testkit::{Scratch, live_key, random, tool};

/// A shop whose runner notes each of its runs in `notes/runs`.
fn counted(notes: &Scratch, change: &[(&str, &str)]) -> Scratch {
    shop(
        &[(
            "run.sh",
            &format!("echo >> {}/runs\n{}", notes.path().display(), SHOP[1].1),
        )],
        change,
    )
}

#[test]
fn runs_that_cannot_differ_are_skipped() {
    let only_a_test = [("tests/again.sh", SHOP[3].1)];
    let comment = [("src/shop.sh", "# In euros.\nprice() { echo 10; }\n")];
    // A new script may be a helper that bends the old tests, so it costs a run of KEPT.
    for (change, runs) in [
        (&[("README.md", "Hello")][..], 0),
        (&comment, 1),
        (&only_a_test, 2),
        (&TAX, 3),
    ] {
        let notes = Scratch::folder();
        notes.write("runs", "");
        prove(&counted(&notes, change)).exits(0);
        assert_eq!(notes.read("runs").len(), runs, "{change:?}");
    }
}

#[test]
fn the_work_tree_is_left_as_it_was() {
    let repo = shop(
        &[(
            "tests/untidy.sh",
            "echo x > litter; echo x >> README.md; git stash -q; git branch mess; true",
        )],
        &BENT,
    );
    repo.write("src/shop.sh", "unsaved")
        .write("notes.txt", "untracked");
    let look = || {
        [
            repo.git(&["status", "--porcelain", "--ignored"]),
            repo.git(&["for-each-ref"]),
            repo.git(&["diff"]),
        ]
    };
    let (before, temporary) = (look(), Scratch::folder());
    prove_with(plain(&repo).env("TMPDIR", temporary.path()))
        .exits(1)
        .says("uncommitted changes in your work tree are left out");
    assert_eq!(look(), before);
    assert_eq!(std::fs::read_dir(temporary.path()).unwrap().count(), 0);
}

#[test]
fn the_time_limit_ends_the_whole_process_group() {
    let notes = Scratch::folder();
    let repo = shop(
        &[(".yoke/gate.yaml", "tdd: {timeout: 2}")],
        &[("tests/hang.sh", &hanging(notes.path()))],
    );
    assert_eq!(prove(&repo).exits(1).rules(), ["error tdd/timeout"]);
    assert!(has_ended(notes.path()));
}

#[test]
fn an_interrupt_ends_the_tests_and_leaves_nothing() {
    let (notes, temporary) = (Scratch::folder(), Scratch::folder());
    let repo = shop(&[], &[("tests/hang.sh", &hanging(notes.path()))]);
    let mut command = plain(&repo).env("TMPDIR", temporary.path()).command;
    let mut child = command
        .args(["tdd", "prove"])
        .stderr(Stdio::null())
        .spawn()
        .unwrap();
    assert!(eventually(|| notes.path().join("id").exists()));
    signal("INT", child.id());
    assert!(!child.wait().unwrap().success());
    assert!(has_ended(notes.path()));
    assert_eq!(std::fs::read_dir(temporary.path()).unwrap().count(), 0);
    assert_eq!(repo.git(&["status", "--porcelain"]), "");
}

#[test]
fn tests_get_no_token_or_model_key() {
    let notes = Scratch::folder();
    let repo = shop(
        &[],
        &[(
            "tests/spy.sh",
            &format!("env > {}/env", notes.path().display()),
        )],
    );
    let (secret, names) = (
        random(30),
        [
            "GITHUB_TOKEN",
            "ANTHROPIC_API_KEY",
            "ACTIONS_RUNTIME_TOKEN",
            "INPUT_TOKEN",
        ],
    );
    prove_with(
        names
            .iter()
            .fold(plain(&repo).env("SHOP_MODE", "demo"), |yoke, name| {
                yoke.env(name, &secret)
            }),
    )
    .exits(0);
    assert!(notes.read("env").contains("SHOP_MODE=demo") && !notes.read("env").contains(&secret));
}

#[test]
fn evidence_keeps_only_the_end_of_the_output_with_secrets_removed() {
    let key = live_key();
    let command = "yes noise | head -c 3000000; echo \"FAIL with $SHOP_NOTE\"; test ! -e src/new";
    let repo = shop(&[(STACK, &stack(command))], &[("src/new", "x")]);
    plain(&repo)
        .env("SHOP_NOTE", &key)
        .run(&["prove"])
        .exits(0)
        .never_says(&key[12..40]);
    let evidence = repo.read(".git/yoke/evidence/evidence.json");
    assert!(
        evidence.len() < 20_000
            && evidence.contains("FAIL with")
            && !evidence.contains(&key[12..40])
    );
}

#[test]
fn a_test_that_passes_on_a_retry_is_flaky() {
    let notes = Scratch::folder();
    let flaky = format!(
        "test -e {0}/seen || {{ touch {0}/seen; exit 1; }}",
        notes.path().display()
    );
    assert_eq!(
        prove(&shop(&[("tests/luck.sh", &flaky)], &TAX))
            .exits(0)
            .rules(),
        ["warning tdd/flaky"]
    );
}

#[test]
fn a_runner_that_is_not_installed_is_never_green() {
    for command in ["no-such-runner", "/no/such/pytest -q"] {
        prove(&shop(&[(STACK, &stack(command))], &TAX))
            .exits(2)
            .says("install what it needs");
    }
}

#[test]
fn an_ignored_file_comes_along_when_the_settings_name_it() {
    let base = [
        (".gitignore", "data/\n"),
        (".yoke/gate.yaml", "tdd: {carry: [data]}"),
    ];
    let repo = shop(&base, &[("tests/data.sh", "test -e data/rates")]);
    prove(&repo).exits(1);
    repo.write("data/rates", "1");
    prove(&repo).exits(0);
}

#[test]
#[ignore = "needs Node.js"]
fn a_workspace_package_in_node_modules_is_the_one_under_test() {
    let test = |price: u32| {
        format!(
            "require('node:test')('price', () => require('assert').equal(require('price'), {price}));"
        )
    };
    let repo = Scratch::with(&[
        (STACK, &stack("node --test tests/price.js")),
        (".gitignore", "node_modules"),
        ("src/price/index.js", "module.exports = 10;"),
        ("tests/price.js", &test(10)),
    ]);
    std::fs::create_dir(repo.path().join("node_modules")).unwrap();
    std::os::unix::fs::symlink("../src/price", repo.path().join("node_modules/price")).unwrap();
    repo.branch("change");
    repo.commit_files(
        "Change",
        &[
            ("src/price/index.js", "module.exports = 11;"),
            ("tests/price.js", &test(11)),
        ],
    );
    assert_eq!(prove(&repo).rules(), ["error tdd/test-changed"]);
}

#[test]
#[ignore = "needs pytest, pip and setuptools"]
fn an_editable_install_does_not_lead_back_to_the_work_tree() {
    // setuptools adds a path for the first layout, and a finder of its own for the second.
    for folder in ["src/shop", "lib/code"] {
        let manifest =
            "[project]\nname = 'shop'\nversion = '1'\n[tool.setuptools]\npackages = ['shop']\n";
        let place = if folder == "src/shop" {
            "'' = 'src'"
        } else {
            "shop = 'lib/code'"
        };
        let source = format!("{folder}/__init__.py");
        let repo = Scratch::with(&[
            (
                "pyproject.toml",
                &format!("{manifest}package-dir = {{{place}}}\n"),
            ),
            (".gitignore", ".venv\n*.egg-info\n"),
            (&source, "PRICE = 10\n"),
        ]);
        let run = |program: &std::path::Path, args: &str| {
            let ran = Command::new(program)
                .args(args.split(' '))
                .current_dir(&repo)
                .output()
                .unwrap();
            assert!(
                ran.status.success(),
                "{}",
                String::from_utf8_lossy(&ran.stderr)
            );
            String::from_utf8(ran.stdout).unwrap()
        };
        let [shared, own] = [
            tool("proof-python/bin/python"),
            repo.path().join(".venv/bin/python"),
        ];
        run(&shared, "-m venv --without-pip .venv");
        let packages = |python| run(python, "-c print(__import__('site').getsitepackages()[0])");
        repo.write(
            format!("{}/shared.pth", packages(&own).trim()),
            packages(&shared),
        );
        run(
            &own,
            "-m pip install --isolated --no-index --no-build-isolation --no-deps -e .",
        );
        python(&repo)
            .run(&["tdd", "init", "--yes", "--test-command", "python -m pytest"])
            .exits(0);
        repo.commit("Bind");
        let test = "import shop\ndef test_price():\n    assert shop.PRICE == 11\n";
        repo.branch("change").commit_files(
            "Change",
            &[(&source, "PRICE = 11\n"), ("tests/test_price.py", test)],
        );
        assert!(prove(&repo).exits(0).rules().is_empty());
    }
}
