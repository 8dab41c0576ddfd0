//! Credentials that only their surroundings give away, and what merely looks like them. `§` is the value.

use crate::generate::bytes;
use crate::support::{assert_found, assert_quiet, base64, filled, places, scan};
use yoke_testkit::random;

const ASSIGNMENTS: &[&str] = &[
    "password = \"§\"",
    "connect(host, passwd='§')",
    "api_key: str = \"§\"",
    "os.getenv(\"API_KEY\", \"§\")",
    "SECRET_KEY = (\n    \"§\"\n)",
    "parser.add_argument(\"--token\", type=str, default=\"§\")",
    "requests.get(url, auth=(\"deploy\", \"§\"))",
    "smtp.login(\"ops@acme.io\", \"§\")",
    "const secret = process.env.SECRET || '§';",
    "const clientSecret =\n  `§`;",
    "!function(){var t={apiKey:\"§\",n:1}}();",
    "authToken := \"§\"",
    "let api_key = SecretString::new(\"§\".into());",
    "db_password = sensitive(\"§\")",
    "<setting name=\"MasterKey\"><value>§</value></setting>",
    "app.secret.key.base=§",
    "name,value\napi_token,\"§\"",
    "jdbc:oracle:thin:billing/§@db.acme.io:1521/main",
    "var password string = \"§\"",
    "SigningKey: []byte(\"§\"),",
    "const API_KEY: &'static str = \"§\";",
    "env::var(\"TOKEN\").unwrap_or(\"§\".into())",
    "source.setPassword(\"§\");",
    "properties.put(\"mail.password\", \"§\");",
    "mapOf(\"apiKey\" to \"§\")",
    "public string ApiKey { get; set; } = \"§\";",
    "#define WIFI_PSK \"§\"",
    "static char secret[64] = \"§\";",
    ":password => '§',",
    "ENV['TOKEN'] ||= '§'",
    "ENV.fetch('TOKEN') { '§' }",
    "define('DB_PASSWORD', '§');",
    "{password, <<\"§\">>},",
    "api_key <- \"§\"",
    "export DB_PASS=§",
    ": \"${API_TOKEN:-§}\"",
    "deploy --api-key §",
    "mysql -u root -p§ shop",
    "docker login -u ci -p § registry.acme.io",
    "curl -u deploy:§ https://acme.io",
    "curl -H 'Authorization: Token §'",
    "$p = ConvertTo-SecureString '§' -AsPlainText",
    "ENV API_KEY §",
    "API_KEY_PROD ?= §",
    "spring.datasource.password=§",
    "machine acme.io login ci password §",
    "db.internal:5432:shop:app:§",
    "//registry.acme.io/:_authToken=§",
    "password: &db §",
    "password: >-\n  §\n",
    "- name: DB_PASSWORD\n  value: §\n",
    "{\"ParameterKey\": \"DbPassword\", \"ParameterValue\": \"§\"}",
    "\"source\": [\"api_key = \\\"§\\\"\\n\"]",
    "variable \"db_password\" {\n  type    = string\n  default = \"§\"\n}",
    "<password>§</password>",
    "<password><![CDATA[§]]></password>",
    "<add key=\"ApiKey\" value=\"§\" />",
    "<key>ApiKey</key>\n<string>§</string>",
    "<a href=\"/x?a=1&amp;api_key=§&amp;b=2\">",
    "CREATE USER app IDENTIFIED BY '§';",
    "ALTER ROLE app WITH PASSWORD '§';",
    "Server=db;User Id=sa;Password=§;Encrypt=true",
    "redis://:§@cache:6379/0",
    "https://§@git.acme.io/shop.git",
    "app:§@tcp(db:3306)/shop",
    "https://api.acme.io/v1/items?page=2&key=§",
    "**API key:** `§`",
    "| DB_PASSWORD | § |",
    "The admin password is §.",
];

#[test]
fn a_random_value_is_found_in_every_syntax() {
    fastrand::seed(1);
    assert_found(&filled(ASSIGNMENTS, || random(24)));
}

#[test]
fn a_placeholder_or_a_dummy_is_quiet_in_every_syntax() {
    let values = "YOUR_API_KEY_HERE changeme <password> ${DB_PASSWORD} $API_TOKEN_V2 {{vault_password}} %API_KEY% \
        xxxxxxxxxxxxxxxxxxxx ************ password123 P@ssw0rd! hunter2 s3cr3tp4ssw0rd correct-horse-battery-staple \
        abcdef1234567890abcdef process.env.S3_KEY /run/secrets/db_password AWS4-HMAC-SHA256 getOAuth2AccessToken";
    assert_quiet(
        &values
            .split(' ')
            .flat_map(|value| filled(ASSIGNMENTS, || value.into()))
            .collect::<Vec<_>>(),
    );
}

#[test]
fn a_password_may_hold_symbols_and_a_key_may_be_hex_or_base64() {
    fastrand::seed(2);
    let forms = ["DB_PASSWORD=§", "client_secret: §\n", "secretKey = '§'"];
    assert_found(&filled(&forms, || {
        format!("{}#{}!{}$", random(7), random(7), random(7))
    }));
    assert_found(&filled(&forms, || hex::encode(bytes(16))));
    assert_found(&filled(&forms, || format!("0x{}", hex::encode(bytes(32)))));
    assert_found(&filled(&forms, || base64(bytes(32))));
}

#[test]
fn a_random_value_that_is_no_secret_is_quiet() {
    fastrand::seed(3);
    let forms = [
        "public_key = '§'",
        "Public key: §",
        "NEXT_PUBLIC_API_KEY=§",
        "client_id = '§'",
        "api_key_id = '§'",
        "next_page_token = '§'",
        "<input name=\"csrf_token\" value=\"§\">",
        "<li key=\"§\">",
        "password_hash = '§'",
        "password = '$2b$12$§'",
        "password: ENC[AES256_GCM,data:§]",
        "\"js-tokens\": \"sha512-§\"",
        "token: §...",
        "api_key = 'pk_live_§'",
        "https://§@o1.ingest.sentry.io/42",
        "mkdir -p §",
        "password = '{bcrypt}$2a$10$§'",
        "Sec-WebSocket-Key: §",
        "api_key = secrets.get_string(\"§\")",
        "sign('', 'secret') => '§'",
        "if text.startswith(\"-----BEGIN PRIVATE KEY-----\"):\n    digest = '§'",
    ];
    assert_quiet(&filled(&forms, || random(32)));
    let uuid = || {
        uuid::Builder::from_random_bytes(fastrand::u128(..).to_le_bytes())
            .into_uuid()
            .to_string()
    };
    assert_quiet(&filled(&["Idempotency-Key: §", "token = '§'"], uuid));
    assert_found(&filled(&["api_key = '§'", "Bearer §"], uuid));
    let digests = [
        "Refresh the token §",
        "cache_key = '§'",
        "uses: acme/create-token@§",
        "acme.io/token v0.0.0-2024-§",
    ];
    assert_quiet(&filled(&digests, || hex::encode(bytes(20))));
}

#[test]
fn a_password_that_a_person_chose_counts_except_in_tests() {
    let line = format!(
        "password = '{}{}!'",
        "Marigold",
        fastrand::Rng::with_seed(4).u32(1940..2030)
    );
    assert_eq!(
        places(&scan("src/db.py", &line)),
        ["error secret/generic-secret-assignment src/db.py:1"]
    );
    scan("tests/db.py", &line).exits(0);
}

#[test]
fn a_chosen_password_for_the_local_machine_and_a_result_in_a_test_raise_nothing() {
    fastrand::seed(6);
    let url = |host| {
        format!(
            "postgres://app:{}{}!@{host}/shop",
            "Marigold",
            fastrand::u32(1940..2030)
        )
    };
    scan("setup.cfg", url("127.0.0.1:5432")).exits(0);
    scan("setup.cfg", url("db.acme.io")).exits(1);
    let comparison = format!("assert token == '{}'", random(32));
    scan("tests/login.py", &comparison).exits(0);
    scan("src/login.py", &comparison).exits(1);
}
