use super::*;
use std::collections::BTreeSet;

fn every_line(text: &str) -> BTreeSet<u32> {
    (1..).zip(text.lines()).map(|(line, _)| line).collect()
}

fn probed(path: &str, text: &str) -> Result<Probed, Unmeasurable> {
    SourceFile::parse(path, text).probed(&ProbePlan {
        number: 0,
        hits: "hits".as_ref(),
        changed: &every_line(text),
    })
}

/// The lines that get a probe. The text must still parse with them.
fn probed_lines(path: &str, text: &str) -> Vec<u32> {
    let probed = probed(path, text).unwrap();
    let error = SourceFile::parse(path, &probed.text).error();
    assert_eq!(error, None, "{}", probed.text);
    probed.probes.iter().map(Probe::line).collect()
}

/// Each mutant as it is shown. The text must still parse with it.
fn mutants(path: &str, text: &str) -> Vec<String> {
    let file = SourceFile::parse(path, text);
    let mut shown = Vec::new();
    for mutation in file.mutations(&every_line(text)).unwrap() {
        let mut mutated = text.to_owned();
        mutated.replace_range(mutation.bytes.clone(), &mutation.run);
        assert_eq!(SourceFile::parse(path, &mutated).error(), None, "{mutated}");
        shown.push(yoke_core::domain::text::one_line(&mutation.shown));
    }
    shown
}

#[test]
fn python_keeps_its_docstrings_and_future_imports_first() {
    let text = "'Doc'\nfrom __future__ import annotations\n@cache\ndef f(a):\n    'Doc'\n    if a: return 1\n    \
        elif a is None:\n        pass\ndef g(): ...\n";
    assert_eq!(probed_lines("a.py", text), [3, 6, 6, 7, 8, 9]);
}

#[test]
fn a_javascript_body_without_braces_gets_them() {
    let text = "'use strict'\nimport a from 'a'\nif (a) b() // why\nelse if (c) d()\nouter: for (let i;;) continue outer\n\
        export const f = (x) => ({ x })\n";
    assert_eq!(probed_lines("a.js", text), [3, 3, 4, 4, 5, 5, 6, 6]);
}

#[test]
fn typescript_types_get_no_probe() {
    let text = "declare namespace A { const b: number }\nfunction f(a: 1): void\nfunction f(a: any) {\n  g(a)\n}\n";
    assert_eq!(probed_lines("a.ts", text), [4]);
}

#[test]
fn a_go_label_stays_with_its_loop() {
    let text = "package a\nfunc f() {\nouter:\n\tfor {\n\t\tbreak outer\n\t}\nend:\n\treturn\n}\n";
    assert_eq!(probed_lines("a.go", text), [3, 5, 8]);
}

#[test]
fn rust_has_no_probe_in_tests_or_constants() {
    let text = "const A: u8 = { 1 };\nfn f(a: u8) -> u8 {\n    match a {\n        0 => 1,\n        _ => { 2 }\n    }\n}\n\
        #[test]\nfn t() { f(1); }\n";
    assert_eq!(probed_lines("a.rs", text), [3, 4, 5]);
    let refused = probed("a.rs", "const fn f() -> u8 { 1 }\n");
    assert!(matches!(refused, Err(Unmeasurable::Function(1))));
}

#[test]
fn a_line_has_one_mutant_and_logging_has_none() {
    let text = "def f(a):\n    if a > 100 and a:\n        save(a, 1)\n    if a:\n        log.info('%d', a + 1)\n    \
        b = a >= 100\n    return 7\n";
    assert_eq!(
        mutants("a.py", text),
        [
            "def f(a): return None",
            "if a > 100 or a:",
            "pass",
            "b = a > 100",
            "return 8"
        ]
    );
}

#[test]
fn an_emptied_function_gives_the_zero_of_its_type() {
    let go = "package a\nfunc f() (Cart, error) {\n\treturn g()\n}\n";
    assert_eq!(
        mutants("a.go", go),
        ["func f() (Cart, error) { return *new(Cart), nil }"]
    );
    let rust = "fn f() -> io::Result<bool> { g() }\nfn h() -> bool { false }\n";
    assert_eq!(
        mutants("a.rs", rust),
        [
            "fn f() -> io::Result<bool> { Ok(false) }",
            "fn h() -> bool { true }"
        ]
    );
    let typescript = "const f = (a: number) => g(a)\nfunction h() { if (!a) return b }\n";
    assert_eq!(
        mutants("a.ts", typescript),
        [
            "const f = (a: number) => undefined",
            "function h() { return; }",
            "function h() { if (a) return b }"
        ]
    );
}

#[test]
fn a_number_that_only_tunes_has_no_mutant() {
    let python =
        "TYPE_CHECKING = False\nDEBUG = False\n@lru_cache(maxsize=64)\nclass A:\n    size = 64\n";
    assert_eq!(mutants("a.py", python), ["DEBUG = True", "size = 65"]);
    let go = "package a\nvar room = make([]int, n, 8)\nvar length = make([]int, 8)\n";
    assert_eq!(mutants("a.go", go), ["var length = make([]int, 9)"]);
    assert_eq!(
        mutants("a.py", "q = Queue(maxsize=10)\n"),
        ["q = Queue(maxsize=11)"]
    );
}
