//! A change that passes with lines that its tests do not prove goes back to its agent, and then to a person.

use crate::support::{agent, passing, phases, project};
use yoke_testkit::plans::{PRD, story};
use yoke_testkit::shell::STACK;
use yoke_testkit::{tool, yoke};

const RED: &str =
    r"printf 'import shop\ndef test_fee():\n    assert shop.fee(2) == 3\n' > test_fee.py";
const MORE: &str = r"printf 'def test_refund():\n    assert shop.fee(-1) == 0\n    assert shop.fee(0) == 1\n' >> test_fee.py";
const GREEN: &str =
    r"printf 'def fee(n):\n    if n < 0:\n        return 0\n    return n + 1\n' > shop.py";

#[test]
#[ignore = "needs pytest"]
fn the_loop_merges_a_line_that_no_test_runs_only_once_it_is_tested() {
    for (retest, merged) in [("true", 0), (MORE, 1)] {
        let repo = project(&[
            (PRD, &story(1, "")),
            (
                STACK,
                r#"{"test_command": "pytest -q", "test_file_glob": "test_*.py", "source_file_glob": "*.py"}"#,
            ),
            (".gitignore", "__pycache__\n"),
            ("shop.py", "def fee(n):\n    return n\n"),
        ]);
        let agent = agent(&[("red", RED), ("red", retest), ("green", GREEN)]);
        let path = format!(
            "{}:{}",
            tool("proof-python/bin").display(),
            std::env::var("PATH").unwrap()
        );
        let run = ["loop", "run", "--runner", &agent.command()];
        let ran = yoke!(&repo)
            .env("PATH", path)
            .run(&run)
            .says("back to the agent, since it has 1 unreached line");
        assert_eq!(phases(&agent), "triage red green document red green");
        assert!(agent.prompts("red")[1].contains("shop.py:3"));
        assert_eq!(passing(&repo), merged, "{}", ran.text());
    }
}
