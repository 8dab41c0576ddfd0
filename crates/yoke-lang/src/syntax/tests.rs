//! Every language is put to the same questions.

use super::{Difference, Mark, ParseError, SourceFile};
use crate::LANGUAGES;

fn parse(path: &str, text: &str) -> SourceFile {
    let file = SourceFile::parse(path, text);
    assert_eq!(file.error(), None, "{path}: {text}");
    file
}

#[test]
fn every_query_compiles() {
    let mut compiled = 0;
    for language in LANGUAGES {
        let Some(grammar) = language.grammar() else {
            continue;
        };
        let paths = language.extensions.iter().map(|end| format!("a.{end}"));
        let parsers: std::collections::HashSet<_> =
            paths.map(|path| (grammar.parser)(&path)).collect();
        for parser in parsers {
            if let Err(error) = tree_sitter::Query::new(&parser, &grammar.query.concat()) {
                panic!("{}: {error}", language.name);
            }
            compiled += 1;
        }
    }
    assert!(compiled >= 10);
}

#[test]
fn comments_layout_and_unread_types_change_no_program() {
    #[rustfmt::skip]
    let same = [
        ("a.py", "def f(a, b=1):\n    return g(a, 'x')\n", "def f(\n    a,\n    b=1,\n):  # why\n  '''Doc.'''\n  return (\n   g(a, \"x\")\n  )\n"),
        ("a.py", "def f(a, *b, c=1):\n    x = a\n    return x\n", "from typing import Any\ndef f(a: int, *b: Any, c: str = 1) -> list[int]:\n    y: int\n    x: int = a\n    return x\n"),
        ("a.py", "class A:\n    @property\n    def f(s): pass\n", "from __future__ import annotations\nimport typing as t\nif t.TYPE_CHECKING:\n    from b import B\nT = t.TypeVar('T')\nclass A:\n    x: B\n    @property\n    def f(s) -> T: pass\n"),
        ("a.py", "from typing import cast\ncast(1)\n", "from typing import (Any, cast)\ncast(1)\n"),
        ("a.py", "class A(Exception): pass\nclass B(A):\n    x = 1\n", "class A(Exception): pass\nclass B(A):\n    y: str\n    x: int = 1\n"),
        ("a.py", "", "# Nothing yet.\n"),
        ("a.js", "const f = x => [x, 'it\\'s']\nf(1)", "/** Doc. */\nconst f = (x) => [\n  x,\n  \"it's\", // why\n];\nf(1);\n"),
        ("a.jsx", "const a = <p>one two</p>", "const a = (\n  <p>\n    one\n    two\n  </p>\n);"),
        ("a.ts", "export function f(a, b) { return g(b) + a.c }", "import type { A } from './a';\nexport interface B { c: 1 }\ntype C = A;\nexport function f<T>(a: T, b?: C): number { return g<T>(b!) + (a as B).c }"),
        ("a.tsx", "class A { x = 1; f() { return <b/> } }", "class A implements B { private readonly x: number = 1; declare y: 1; f(): Node { return <b/> } }"),
        ("a.go", "package a\nfunc f() { g(1); h() }\n", "package a\n\n// f does.\nfunc f() {\n\tg(\n\t\t1,\n\t)\n\th()\n}\n"),
        ("a.rs", "fn f() { g!(1); }", "/// Doc.\nfn f() {\n    // why\n    g!(\n1,\n);\n}\n"),
        ("a.java", "class A { int f() { return 1; } }", "/** Doc. */\nclass A {\n  int f() {\n    return 1; // why\n  }\n}\n"),
        ("a.rb", "def f; g('a'); end\n", "# Doc.\ndef f\n  g(\"a\")\nend\n"),
        ("a.php", "<?php function f() { return ['a']; }", "<?php\n/** @return array */\nfunction f()\n{\n    return [\"a\",]; # why\n}\n"),
        ("a.sh", "if a; then b 'c'; fi\n", "# Doc.\nif a\nthen\n  b \\\n  \"c\"\nfi\n"),
        ("a.kt", "fun f() = g(1)", "// Doc.\nfun f() =\n    g(1)\n"),
        ("a.c", "int a;\n  int b;\n", "/* Doc. */\nint a; // why\n\n  /* Doc. */ int b;  \n"),
        ("a.ts", "f()", "declare const a: 1;\nf()"),
        ("a.ex", "def f, do: g(1)", "def f,\n  do: g(1)\n"),
    ];
    for (path, old, new) in same {
        let (before, after) = (parse(path, old), parse(path, new));
        assert!(before.is_same_program(&after), "{path}: {new}");
        assert_eq!(before.difference(&after), Difference::default(), "{new}");
    }
}

#[test]
fn what_runs_or_is_read_changes_the_program() {
    // Each text is compared with itself after one replacement.
    #[rustfmt::skip]
    let different = [
        ("a.py", "if a:\n    b()\n    c()\n", "    c", "c"),
        ("a.vue", "<script>x.join(' ')</script>", "' '", "''"),
        ("a.vue", "<script>x.split(',')</script>", ",", ";"),
        ("a.scala", "if a then\n  b() // why\n  c()\n", "  c", "c"),
        ("a.kt", "fun f() { return\n g() }", "\n", ""),
        ("a.c", "#define F(x) x\n", "F(", "F ("),
        ("a.c", "void f() { if (a) b(); }", "(a)", "(a);"),
        ("a.cs", "var p = @\"c:\\\"; var u = \"http://a\";", "//a", "//b"),
        ("a.cpp", "auto p = R\"(\nhttp://a\n)\";", "//a", "//b"),
        ("a.php", "<b><?= $x ?> a</b>", " a", "a"),
        ("a.ts", "declare const enum E { A = 1 }", "1", "2"),
        ("a.py", "import ply.lex\ndef t_N(t):\n    r'a+'\n", "a+", "b+"),
        ("a.py", "class A:\n    x: int\nA = dataclass(frozen=True)(A)\n", "x:", "y:"),
        ("a.py", "f = singledispatch(h)\ndef g(x: int): pass\nf.register(g)\n", "int", "str"),
        ("a.py", "x = (a,)\n", ",", ""),
        ("a.py", "x = d[a,]\n", ",", ""),
        ("a.py", "(a,) = x\n", ",", ""),
        ("a.py", "x = (a + b) * c\n", "(a + b)", "a + b"),
        ("a.py", "x = 'a b'\n", "a b", "a  b"),
        ("a.py", "x = \"it's\"\n", "'", "\\\""),
        ("a.py", "f'{a()}'\n", "a()", "b()"),
        ("a.py", "#!/usr/bin/python2\nf()\n", "2", "3"),
        ("a.py", "@dataclass\nclass A:\n    x: int\n", "int", "ClassVar"),
        ("a.py", "class A(Model):\n    x: int = 1\n", "int", "str"),
        ("a.py", "class A(Model): pass\nclass B(A):\n    x: int\n", "int", "str"),
        ("a.py", "class A(A, metaclass=M):\n    x: int\n", "int", "str"),
        ("a.py", "@app.get('/')\ndef f(a: int): pass\n", "int", "str"),
        ("a.py", "@checked\nclass A:\n    def f(s) -> int: pass\n", "int", "str"),
        ("a.py", "from fastapi import Depends\ndef f(a: int): pass\n", "int)", "str)"),
        ("a.py", "def f(a: int): pass\nf.__annotations__\n", "int", "str"),
        ("a.py", "def f(a: run(1)): pass\n", "1", "2"),
        ("a.py", "@click.command()\ndef f():\n    'Old.'\n", "Old", "New"),
        ("a.py", "'Usage: old'\nparse(__doc__)\n", "old", "new"),
        ("a.py", "from typing import cast\ncast(1)\n", "import cast", "import Any"),
        ("a.py", "if TYPE_CHECKING:\n    run(1)\n", "1", "2"),
        ("a.js", "a.replace(/\\/*$/, '');\nf(1);\n/** Doc. */\n", "1", "2"),
        ("a.js", "function f() { return a }", "return ", "return\n"),
        ("a.js", "x = [a,,]", ",,", ","),
        ("a.js", "for (a;;) {}", "a;;", ";;a"),
        ("a.js", "x = (a?.b).c", "(a?.b)", "a?.b"),
        ("a.js", "x = `a ${b} // c`", "c`", "d`"),
        ("a.jsx", "/** @jsx h */\nx = <a/>", " h ", " g "),
        ("a.jsx", "x = <a>b // c</a>", "c<", "d<"),
        ("a.jsx", "x = <a>b <i/></a>", "b ", "b"),
        ("a.ts", "enum A { B = 1 }", "1", "2"),
        ("a.ts", "class A { constructor(private b) {} }", "private ", ""),
        ("a.ts", "class A { constructor(readonly b) {} }", "readonly ", ""),
        ("a.ts", "@Injectable() class A { constructor(b: B) {} }", ": B", ": C"),
        ("a.ts", "import type { A } from './a'", "type ", ""),
        ("a.ts", "x = (a + b as C) * d", "(a + b as C)", "a + b"),
        ("a.ts", "x = f(1) as C", "1", "2"),
        ("a.ts", "export default function f() {}", "default ", ""),
        ("a.go", "//go:build linux\npackage a\n", "linux", "never"),
        ("a.go", "package a\n// int f() { return 1; }\nimport \"C\"\n", "1", "2"),
        ("a.go", "package a\nvar x int32\n", "32", "64"),
        ("a.rs", "fn f() -> u8 { g() }", "u8", "u16"),
        ("a.rs", "fn f() { g() }", "g()", "g();"),
        ("a.rs", "fn f() { let (a,) = b; }", ",", ""),
        ("a.rs", "#[derive(Parser)]\n/// Old.\nstruct A;", "Old", "New"),
        ("a.java", "class A { int x; }", "int", "long"),
        ("a.rb", "# frozen_string_literal: true\nf\n", "true", "false"),
        ("a.rb", "f '#{a}'\n", "'#{a}'", "\"#{a}\""),
        ("a.rb", "x = <<~A\n  # one\nA\n", "one", "two"),
        ("a.php", "<?php function f(int $a) {}", "int", "float"),
        ("a.php", "<?php /** @Route(\"/a\") */ function f() {}", "/a", "/b"),
        ("a.php", "<?php f(); ?>\n<p># one</p>", "one", "two"),
        ("a.sh", "#!/bin/sh -e\nf\n", " -e", ""),
        ("a.sh", "a\nb\n", "\nb", " b"),
        ("a.sh", "a '$b'\n", "'$b'", "\"$b\""),
        ("a.sh", "a $b$c\n", "$b", "$b "),
        ("a.sh", "cat <<A\n# one\nA\n", "one", "two"),
        ("a.cs", "int F() => 1;", "1", "2"),
        ("a.ex", "f(1) # one", "one", "two"),
    ];
    for (path, text, old, new) in different {
        let changed = text.replacen(old, new, 1);
        let (before, after) = (parse(path, text), parse(path, &changed));
        assert!(!before.is_same_program(&after), "{path}: {changed}");
        assert!(before.difference(&after).lines > 0, "{path}: {changed}");
    }
}

#[test]
fn a_test_in_the_source_changes_the_program_but_not_the_product() {
    let tests = [
        ("a.py", "def f():\n    '''\n    >>> f()\n    1\n    '''\n"),
        ("a.rs", "/// ```\n/// assert!(f(1));\n/// ```\nfn f() {}\n"),
        (
            "a.rs",
            "fn f() {}\n#[cfg(all(unix, test))]\nmod t { const A: u8 = 1; }",
        ),
    ];
    for (path, text) in tests {
        let (old, new) = (parse(path, text), parse(path, &text.replace('1', "2")));
        assert!(!old.is_same_program(&new), "{text}");
        assert_eq!(old.difference(&new).lines, 0, "{text}");
    }
    for predicate in ["not(test)", "any(test, unix)", "feature = \"test\""] {
        let text = format!("#[cfg({predicate})]\nconst A: u8 = 1;");
        let changed = parse("a.rs", &text.replace('1', "2"));
        assert_eq!(parse("a.rs", &text).difference(&changed).lines, 1, "{text}");
    }
}

#[test]
fn only_lines_of_code_are_counted() {
    let old = parse(
        "a.py",
        "def f(a):\n    return 1\n\ndef g(b):\n    return 2\n",
    );
    let new = parse(
        "a.py",
        "def f(a: int):\n    # why\n    h()\n    return 3\n\ndef g(b: int):\n    return 2\n",
    );
    let expected = Difference {
        lines: 2,
        new_lines: 2,
    };
    assert_eq!(old.difference(&new), expected);
}

#[test]
fn a_file_that_does_not_parse_is_wholly_changed() {
    let good = "a = 1\nb = 2\nc = 3\n";
    let broken = SourceFile::parse("a.py", "a = 1\nb = = 2\nc = 3\n");
    assert_eq!(broken.error(), Some(ParseError::Syntax { line: 2 }));
    assert_eq!(parse("a.py", good).difference(&broken).new_lines, 3);
    let commented = SourceFile::parse("a.py", &format!("{}# why\n", broken.text()));
    assert!(!broken.is_same_program(&commented));
    assert_eq!(broken.difference(&commented).lines, 4);
}

#[test]
fn a_file_past_a_limit_does_not_parse() {
    let large = SourceFile::parse("a.py", &"x = 1\n".repeat(400_000));
    assert_eq!(large.error(), Some(ParseError::TooLarge));
    for (depth, error) in [(50_000, Some(ParseError::TooDeep)), (1000, None)] {
        let text = format!("x = {}1{}", "[".repeat(depth), "]".repeat(depth));
        let file = SourceFile::parse("a.js", &text);
        assert!(file.outline().tests.is_empty());
        assert_eq!(file.error(), error);
        assert_eq!(SourceFile::default().difference(&file).lines, 1);
    }
}

/// In each file the first test checks one value, and the second is skipped and checks nothing.
#[rustfmt::skip]
const TEST_FILES: [(&str, &str); 10] = [
    ("a.py", "import a\n\nclass T:\n    def test_one(s):\n        assert a.f() == 1\n    # Next.\n    @pytest.mark.skip\n    def test_two(s):\n        return\n        assert True\n\ndef helper(): pass\n"),
    ("a.js", "const a = require('a');\ndescribe('T', () => {\n  it('test_one', () => { expect(a.f(/'/)).toBe(1) });\n  it.skip(\n'test_two', () => { return;\n expect(true).toBe(true) });\n});\nfunction helper() {}\n"),
    ("a.ts", "import a from 'a';\ntest('test_one', (): void => assert.equal(a.f(), 1));\ntest('test_two', { skip: true }, () => { try {} catch {} });\nconst helper = () => {};\n"),
    ("a.go", "package a\nimport \"a\"\nfunc Test_one(t *T) {\n\tif f() != 1 {\n\t\tt.Fatal()\n\t}\n}\nfunc Test_two(t *T) { t.Skip(); return }\nfunc TestMain(m *M) {}\nfunc helper() {}\n"),
    ("a.rs", "use a;\nproptest! {\n    #[test]\n    fn test_one(x in 0..1) {\n        assert_eq!(f(x), 1);\n    }\n}\n#[tokio::test]\n#[ignore]\nasync fn test_two() { return; }\nfn helper() {}\n"),
    ("a.java", "import a.B;\nclass T {\n  @Test\n  void test_one() { assertEquals(1, f()); }\n  @Disabled @Test void test_two() { if (false) {} assertTrue(true); }\n  void helper() {}\n}\n"),
    ("a.rb", "require 'a'\ndescribe A do\n  it 'test_one' do\n    expect(f).to eq(1)\n  end\n  def test_two\n    skip\n    return\n  end\n  def helper; end\nend\n"),
    ("a.php", "<?php\nuse A\\B;\nclass T {\n  /** @test */\n  public function test_one() { $this->assertSame(1, f()); }\n  function test_two() { $this->markTestSkipped(); return; }\n  function helper() {}\n}\n"),
    ("a.sh", ". a\ntest_one() {\n  [ \"$(f)\" = 1 ]\n}\ntest_two() {\n  startSkipping\n  return\n}\nhelper() { :; }\n"),
    ("a.kt", "import a.B\nclass T {\n  @Test\n  fun test_one() {\n    assertEquals(1, f())\n  }\n  @Disabled(\n  \"why\"\n  )\n  @Test fun `test_two`() = run {\n    return\n  }\n  fun helper() {}\n}\n"),
];

#[test]
fn tests_are_found_with_what_they_check() {
    for (path, text) in TEST_FILES {
        let outline = parse(path, text).outline();
        let [one, two] = &outline.tests[..] else {
            panic!("{path}: {:?}", outline.tests);
        };
        assert_eq!(one.name.to_lowercase(), "test_one", "{path}");
        assert_eq!(two.name.to_lowercase(), "test_two", "{path}");
        assert!(!one.dynamic && !one.body.contains(&one.name), "{path}");
        let marks = [Mark::Assertion, Mark::Exact, Mark::Skip, Mark::Escape];
        assert_eq!(
            marks.map(|mark| one.code.count(mark)),
            [1, 1, 0, 0],
            "{path}"
        );
        assert_eq!(two.code.count(Mark::Skip), 1, "{path}");
        assert_eq!(two.code.count(Mark::Escape), 1, "{path}");
        let assertions = two.code.lines_with(Mark::Assertion);
        assert_eq!(assertions, two.code.lines_with(Mark::Vacuous), "{path}");
        assert_eq!(outline.imports.lines().count(), 1, "{path}");
        assert!(outline.rest.contains("helper"), "{path}");
        assert!(!outline.rest.contains("est_"), "{path}");
    }
}

#[test]
fn a_test_has_its_whole_lines_and_no_more() {
    let (path, text) = TEST_FILES[0];
    let tests = parse(path, text).outline().tests;
    let first = "    def test_one(s):\n        assert a.f() == 1";
    assert_eq!(tests[0].text, first);
    assert!(tests[1].text.starts_with("    @pytest.mark.skip\n"));
    assert_eq!(tests[1].line, 8);
    let line = "  await test('a', f); // why";
    let tests = parse("a.js", &format!("{line}\n")).outline().tests;
    assert_eq!(tests[0].text, line);
}

#[test]
fn a_name_that_the_runner_makes_up_is_dynamic() {
    let text = "it(`a ${b}`, f); it('a' + b, f); it(name, f); it.each([1])('a %s', f);";
    let tests = parse("a.js", text).outline().tests;
    assert_eq!(tests.len(), 4);
    assert!(tests.iter().all(|test| test.dynamic));
}

#[test]
fn imports_give_their_modules_and_names() {
    #[rustfmt::skip]
    let cases = [
        ("a.py", "import a.b, c as d\nfrom .e import f, g as h\nfrom i import *\n", "a.b c .e i", "a d f h *"),
        ("a.js", "import a, { b, c as d } from './e';\nconst { f, g: h } = require('i');", "./e i", "a b d f h"),
        ("a.ts", "import * as a from 'b';\nimport c = require('d');", "b d", "a c"),
        ("a.go", "package a\nimport (\n\t\"b/c\"\n\td \"e\"\n)\n", "b/c e", "d"),
        ("a.rs", "use a::b;\nuse c::{d as e, f::*};", "a::b c::{d as e, f::*}", "b e *"),
        ("a.java", "import a.B;\nimport static c.D.*;", "a.B c.D", "B *"),
        ("a.rb", "require_relative '../a'\n", "../a", ""),
        ("a.php", "<?php use A\\B; use C\\D as E;", "A\\B C\\D", "B E"),
        ("a.sh", "source ./a.sh\n", "./a.sh", ""),
    ];
    for (path, text, modules, names) in cases {
        let (mut found_modules, mut found_names) = (Vec::new(), Vec::new());
        for import in parse(path, text).imports() {
            found_modules.extend(import.modules.clone());
            found_names.extend(import.names.clone());
        }
        assert_eq!(found_modules.join(" "), modules, "{path}");
        assert_eq!(found_names.join(" "), names, "{path}");
    }
}

#[test]
fn a_default_import_is_told_from_a_named_one() {
    let file = parse(
        "a.js",
        "import a, { b } from 'c'; const d = require('e'), { f } = require('g');",
    );
    let defaults = file
        .imports()
        .iter()
        .map(|import| import.defaults.join(" "));
    assert_eq!(defaults.collect::<Vec<_>>(), ["a", "d"]);
}

#[test]
fn exports_give_their_names() {
    #[rustfmt::skip]
    let cases = [
        ("a.js", "export default function a() {}\nexport const b = 1;\nexport { c as d };\nconst e = 1;", "b d=c default=a"),
        ("a.js", "export default () => 1;", "default"),
        ("a.js", "module.exports = a; exports.b = 1;", "b default=a"),
        ("a.js", "module.exports = { a, b: c };", "a b"),
        ("a.ts", "export interface A {}\nexport default class B {}", "A default=B"),
        ("a.py", "a = 1\ndef _b(): pass\n@c\nclass D:\n    def e(s): pass\n", "D a"),
        ("a.go", "package a\nfunc B() {}\nfunc c() {}\ntype D int\n", "B D"),
        ("a.rs", "pub fn a() {}\npub(crate) fn b() {}\nfn c() {}", "a"),
        ("a.java", "public class A { void b() {} public void c() {} }", "A c"),
        ("a.rb", "module A\nend\n", "A"),
        ("a.php", "<?php class A {}", "A"),
        ("a.sh", "a() { :; }", "a"),
    ];
    for (path, text, expected) in cases {
        let mut found = Vec::new();
        for export in parse(path, text).exports() {
            found.push(match &export.local {
                Some(local) => format!("{}={local}", export.name),
                None => export.name.clone(),
            });
        }
        found.sort();
        assert_eq!(found.join(" "), expected, "{text}");
    }
}

#[test]
fn a_line_has_the_definitions_around_it() {
    #[rustfmt::skip]
    let cases = [
        ("a.py", "class A:\n    def b(s, c):\n        d()\n", "class A: / def b(s, c):"),
        ("a.js", "class A {\n  b(c) {\n    d();\n  }\n}", "class A / b(c)"),
        ("a.ts", "\nconst b = (c: C) => {\n  d();\n};", "b = (c: C) =>"),
        ("a.go", "package a\nfunc (a A) b(c C) {\n\td()\n}", "func (a A) b(c C)"),
        ("a.rs", "impl A {\n    fn b(c: C) {\n        d();\n    }\n}", "impl A / fn b(c: C)"),
        ("a.java", "class A {\n  void b(C c) {\n    d();\n  }\n}", "class A / void b(C c)"),
        ("a.rb", "class A\n  def b(c)\n    d\n  end\nend", "class A / def b(c)"),
        ("a.php", "<?php\nfunction b($c) {\n  d();\n}", "function b($c)"),
        ("a.sh", "\nb() {\n  d\n}", "b()"),
    ];
    for (path, text, expected) in cases {
        let file = parse(path, text);
        let around = file.definitions_at(3);
        let signatures: Vec<_> = around.map(|found| found.signature.as_str()).collect();
        assert_eq!(signatures.join(" / "), expected, "{path}");
    }
}

#[test]
fn one_version_s_inline_tests_go_on_another_s_source() {
    let old = parse(
        "a.rs",
        "struct A;\nimpl A {\n/// Old.\n#[cfg(test)]\nfn old() {}\n}\n",
    );
    let new = parse(
        "a.rs",
        "mod b;\nmod c;\nimpl A { #[cfg(test)] fn helper() {} fn product() {} }\nmod d { #[test] fn t() {} }",
    );
    let grafted = old.with_tests_of(&new, |module| module == "b").unwrap();
    let expected = "struct A; impl A { #[cfg(test)] fn helper() {} }
        #[cfg(test)] mod d { use super::*; #[test] fn t() {} } #[cfg(test)] mod b;";
    assert!(!grafted.contains("Old"));
    assert!(parse("a.rs", &grafted).is_same_program(&parse("a.rs", expected)));
}

#[test]
fn no_piece_of_a_file_makes_the_reader_panic() {
    for (path, text) in TEST_FILES {
        let text = text.replace("one", "öné").replace("f()", "f('→') /* → */");
        let whole = SourceFile::parse(path, &text);
        for (cut, _) in text.char_indices() {
            let piece = SourceFile::parse(path, &text[..cut]);
            let outline = piece.outline();
            assert!(outline.rest.without_literals().len() <= cut + 1);
            assert!(outline.rest.meaning().len() <= cut);
            assert!(whole.difference(&piece).new_lines <= text.lines().count());
        }
    }
}
