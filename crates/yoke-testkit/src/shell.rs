//! A small project whose tests need only `sh`.

pub const STACK: &str = ".forgeplan/tdd/stack.json";

/// Runs each script in `tests/`, and reports in TAP.
const RUNNER: &str = r#"echo 'TAP version 13'
n=0 status=0
for test in tests/*.sh; do
  n=$((n + 1))
  if sh "$test"; then echo "ok $n - $(basename "$test" .sh)"; else echo "not ok $n - $(basename "$test" .sh)"; status=1; fi
done
echo "1..$n"
exit $status
"#;

pub const SHOP: [(&str, &str); 4] = [
    (
        STACK,
        r#"{"test_command": "sh run.sh", "test_file_glob": "tests/*", "source_file_glob": "src/*"}"#,
    ),
    ("run.sh", RUNNER),
    ("src/shop.sh", "price() { echo 10; }\n"),
    ("tests/price.sh", ". src/shop.sh; [ \"$(price)\" = 10 ]\n"),
];
