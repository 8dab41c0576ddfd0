//! Secrets as applications hold them, and what looks like one there and is meant for git.

use crate::support::{base64, check, places, scan, secrets};
use yoke_testkit::{Scratch, live_key, random};

/// The severity of what is found in `text`, with a random value for `§`; empty if nothing is.
fn severity(path: &str, text: &str) -> String {
    let found = scan(path, text.replace('§', &random(28))).findings();
    let severities: Vec<_> = found
        .iter()
        .map(|it| it["severity"].as_str().unwrap())
        .collect();
    severities.join(" ")
}

#[track_caller]
fn all_are(expected: &str, files: &[(&str, &str)]) {
    fastrand::seed(20);
    for (path, text) in files {
        assert_eq!(severity(path, text), expected, "{path}: {text}");
    }
}

#[test]
fn a_literal_where_a_credential_goes_blocks() {
    all_are(
        "error",
        &[
            (
                "Db.java",
                "class Db { void open() { DriverManager.getConnection(url, \"shop\", \"§\"); } }",
            ),
            ("auth.js", "const signed = jwt.sign({ id }, '§');"),
            ("db.php", "<?php $db = new PDO($dsn, 'shop', '§');"),
            ("sign.py", "mac = hmac.new(b'§', body)"),
            ("dump.sh", "sshpass -p '§' ssh db"),
            ("dump.sh", "sshpass -p 'lanternember392' ssh db"),
            ("login.rb", "provider :github, '846557904920', '§'"),
        ],
    );
}

#[test]
fn another_argument_a_variable_or_a_call_in_a_string_is_quiet() {
    all_are(
        "",
        &[
            ("auth.js", "const signed = jwt.sign('§', process.env.KEY);"),
            (
                "auth.js",
                "const signed = jwt.sign({ id }, config.signingSecret);",
            ),
            (
                "db.php",
                "<?php $db = new PDO($dsn, 'shop', getenv('DB_PASSWORD'));",
            ),
            ("dump.sh", "sshpass -p \"$DB_PASSWORD\" ssh db"),
        ],
    );
}

#[test]
fn a_file_that_exists_to_hold_a_secret_blocks() {
    let hex = hex::encode(crate::generate::bytes(16));
    let entry = format!(
        "apiVersion: v1\nkind: Secret\ndata:\n  mailer: {}\n",
        base64(random(24))
    );
    all_are(
        "error",
        &[("config/master.key", &hex), ("deploy/mail.yaml", &entry)],
    );
    all_are(
        "",
        &[
            ("REVISION", &hex),
            (
                "deploy/mail.yaml",
                &entry.replace("kind: Secret", "kind: ConfigMap"),
            ),
        ],
    );
}

#[test]
fn cipher_text_and_a_default_that_is_a_variable_are_meant_for_git() {
    let sealed = format!(
        "kind: SealedSecret\nspec:\n  encryptedData:\n    password: AgB{}\n",
        base64(random(600))
    );
    all_are(
        "",
        &[
            ("deploy/sealed.yaml", &sealed),
            (
                "compose.yml",
                "DB_PASSWORD: ${DB_PASSWORD:-${POSTGRES_PASSWORD:-}}",
            ),
        ],
    );
}

#[test]
fn a_place_that_marks_an_example_lowers_only_a_generic_value() {
    let assigned = "password = '§'";
    all_are("warning", &[("tests/test_login.py", assigned)]);
    all_are(
        "error",
        &[
            ("shop/login.py", assigned),
            ("runbooks/test-restore.md", assigned),
        ],
    );
    all_are("blocker", &[("tests/test_pay.py", &live_key())]);
}

#[test]
fn one_value_in_many_places_is_one_finding_and_a_test_does_not_excuse_the_others() {
    let text = format!("password = '{}'\n", random(24));
    let folder = Scratch::folder();
    folder
        .write("a.py", &text)
        .write("b.py", &text)
        .write("tests/c.py", &text);
    let ran = secrets(&folder, &[])
        .exits(1)
        .says("It is also at `b.py:1`");
    assert_eq!((ran.findings().len(), places(&ran).len()), (2, 3));
}

#[test]
fn a_further_place_gives_the_finding_another_id_so_no_waiver_covers_it_unseen() {
    let text = format!("password = '{}'\n", random(24));
    let repo = Scratch::with(&[]);
    repo.branch("pr").commit_files("One", &[("a.py", &text)]);
    let first = check(&repo).exits(1).findings();
    repo.commit_files("Two", &[("b.py", &text)]);
    let second = check(&repo).exits(1).findings();
    assert_eq!(second.len(), 1);
    assert_ne!(first[0]["id"], second[0]["id"]);
}

#[test]
fn a_name_that_only_sounds_like_a_test_or_an_api_description_excuses_nothing() {
    let setting = "password: §\n";
    all_are(
        "error",
        &[
            ("src/main/resources/com/example/app.yml", setting),
            ("services/ab-testing/.env.production", setting),
            ("apps/stories/config/production.yml", setting),
            (".github/workflows/test-and-deploy.yml", setting),
            (
                "application-prod.yml",
                "swagger:\n  enabled: false\npassword: §\n",
            ),
        ],
    );
    all_are(
        "warning",
        &[
            ("Shop.UnitTests/app.yml", setting),
            ("docs/api.yml", "openapi: 3.1.0\npassword: §\n"),
        ],
    );
}

#[test]
fn a_publishable_key_is_quiet_and_a_secret_beside_one_is_not() {
    fastrand::seed(21);
    let google = format!("AI{}{}", "zaSy", random(33));
    let hex = hex::encode(crate::generate::bytes(16));
    all_are(
        "",
        &[
            (
                "fb.js",
                &format!("const c = {{ apiKey: '{google}', authDomain: 'a.firebaseapp.com' }};"),
            ),
            (
                "site.js",
                &format!("algolia: {{ appId: 'A', apiKey: '{hex}', indexName: 'docs' }}"),
            ),
        ],
    );
    all_are(
        "blocker",
        &[
            (
                ".env",
                &format!("AUTH_DOMAIN=a.firebaseapp.com\nGOOGLE_API_KEY={google}\n"),
            ),
            (
                "ai.js",
                &format!(
                    "import {{ firebaseConfig }} from 'fb';\nnew Ai({{ apiKey: '{google}' }});"
                ),
            ),
        ],
    );
    all_are(
        "error",
        &[
            (
                "search.js",
                &format!("const apiKey = '{hex}';\nconst indexName = 'hotels';"),
            ),
            (
                "secrets.json",
                &format!("{{\"prod/db/password\": \"{hex}\"}}"),
            ),
        ],
    );
}

#[test]
fn an_example_that_becomes_the_products_own_blocks() {
    let line = format!("password = '{}'\n", random(24));
    for (path, before) in [
        ("tests/test_db.py", line.clone()),
        ("db.py", format!("\"\"\"\n{line}\"\"\"\n")),
    ] {
        let repo = Scratch::with(&[(path, &before)]);
        repo.branch("pr").commit_files("Empty", &[(path, "")]);
        repo.commit_files("Use it", &[("db.py", &line)]);
        check(&repo).exits(1);
    }
}

#[test]
fn bold_prose_and_a_secrets_address_are_quiet_and_an_inline_test_only_warns() {
    all_are(
        "",
        &[
            ("README.md", "Log in with the password **umami**."),
            (
                "a.json",
                "\"arn:aws:secretsmanager:eu-west-1:111122223333:secret:db-§\"",
            ),
            (
                "user.service.ts",
                "const token = '7089c92a-a667-403c-8f25-90ac3ce5e7e8';",
            ),
        ],
    );
    let function = "fn a() { let password = \"§\"; }";
    all_are("error", &[("url.rs", function)]);
    all_are("warning", &[("url.rs", &format!("#[test]\n{function}"))]);
}
