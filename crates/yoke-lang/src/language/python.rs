//! Python.

use super::{BuildScript, Files, Idioms, Language, Preset, Reader, TestSettings, Tools};
use crate::runner::{pytest, unittest};
use crate::syntax::{Grammar, Part, Place, Quotes, ReadAtRunTime, children};
use crate::test_settings::{restore_ini, restore_script, restore_toml};
use crate::tool_settings::Looser;
use crate::toolchain;
use lazy_regex::regex;
use tree_sitter::Node;

pub(super) static PYTHON: Language = Language {
    name: "python",
    extensions: &["py"],
    preset: Some(Preset {
        test_command: "pytest -q",
        test_files: "test_*.py|*_test.py|tests.py|conftest.py|tests/*.py|*/tests/*.py|test/*.py",
        source_files: "*.py",
        red_confirm: "FAILED",
        lint_command: "ruff check .",
        other_names: &[],
        runners: &[&unittest::UNITTEST, &pytest::PYTEST],
        fit: toolchain::python::fit,
    }),
    files: Files {
        markers: &["pyproject.toml", "setup.py", "pytest.ini", "tox.ini"],
        weak_markers: &["setup.cfg", "Pipfile", "requirements.txt"],
        manifests: &["pyproject.toml", "requirements*.txt", "pipfile"],
        lock_files: &["uv.lock", "poetry.lock", "pdm.lock", "pipfile.lock"],
        bumpable: crate::bump::python::FILES,
        build_files: &["setup.cfg", "tox.ini"],
        builds_with_dependencies: &[
            "setup.{py,cfg}",
            "*{requirements,constraints}*.{txt,in}",
            "{requirements,constraints}{,.d}/**/*.{txt,in}",
            "{tox.ini,uv.toml,hatch.toml,pylock*.toml}",
        ],
        build_scripts: &[
            BuildScript {
                pattern: "setup.py",
                module_beside: &["__init__.py"],
                project_beside: &["pyproject.toml", "setup.cfg"],
                tools: &["setuptools", "distutils", "skbuild"],
            },
            BuildScript {
                pattern: "noxfile.py",
                module_beside: &["__init__.py"],
                project_beside: &["pyproject.toml", "setup.py"],
                tools: &["nox"],
            },
        ],
        runner_settings: &[
            "conftest.py",
            "{,.}pytest.{ini,toml}",
            "{site,user}customize.py",
            ".coveragerc",
        ],
        tests: &["*.ambr"],
        not_product: &[],
        mistaken_test_pattern: None,
        test_settings: &[
            TestSettings {
                pattern: "pyproject.toml",
                restore: |old, new| {
                    restore_toml(old, new, &["tool.pytest", "tool.tox", "tool.coverage"])
                },
            },
            TestSettings {
                pattern: "{setup.cfg,tox.ini}",
                restore: |old, new| {
                    restore_ini(old, new, &["pytest", "tool:pytest", "testenv", "coverage"])
                },
            },
            TestSettings {
                pattern: "noxfile.py",
                restore: restore_script,
            },
        ],
    },
    tools: Tools {
        files: &[
            "{pyproject.toml,setup.cfg,tox.ini,setup.py,noxfile.py,pyrightconfig.json}",
            "{,.}{mypy.ini,ruff.toml,pytest.ini,pytest.toml,pylintrc,flake8,coveragerc,bandit}",
        ],
        strictness: &[
            (Looser::Lower, r"fail-under$"),
            (
                Looser::Higher,
                r"max-(complexity|args|branches|statements|returns|locals)$ | (ruff|flake8|pylint).*line-length$",
            ),
            (
                Looser::Off,
                r"mypy.*\b(strict[\w-]*|disallow-[\w-]+|warn-[\w-]+|check-untyped-defs|no-implicit-\w+)$ | xfail-strict$ | coverage.*\bbranch$",
            ),
            (
                Looser::On,
                r"mypy.*\b(ignore-errors|ignore-missing-imports|allow-[\w-]+|implicit-optional)$",
            ),
            (
                Looser::Grows,
                r"(ruff|flake8|pylint|mypy|pyright|bandit).*\b(ignore|ignores|exclude|disable|disable-error-code|skips)\b",
            ),
            (
                Looser::Grows,
                r"coverage.*\b(omit|exclude-lines|exclude-also)$ | \s--(exit-zero|no-cov|ignore-missing-imports|disable-error-code)$",
            ),
            (
                Looser::Shrinks,
                r"(ruff|flake8).*\bselect$ | mypy.*enable-error-code$ | \s--strict(-markers|-config)?$",
            ),
            (Looser::Level, r"pyright.*\b(typecheckingmode|report\w+)$"),
        ],
        install_hooks: &[
            r"^(setup\.(py|cfg)|pyproject\.toml)\ .*cmdclass",
            r"^pyproject\.toml\ tool\.(poetry\.build\.script|hatch\.build.*hooks\.custom)",
        ],
        install_scripts: &["*.pth", "{hatch,pdm}_build.py"],
        packaging: Some(&crate::requirement::python::PYTHON),
    },
    ecosystem: Some(&crate::workspace::python::PYTHON),
    idioms: Idioms {
        can_fail: &[r"\b(raises|warns|raise|deprecated_call|benchmark)\b"],
        logs: &[r"print | traceback\.print_exc"],
        plain_words: &[r"pass | None | True | False | dict | list | set | tuple"],
        any_error: &[r"(Base)?Exception"],
        routine_error: &[
            r"(Import|NotFound|Key|Index|Lookup|Attribute|Exists|Cancelled|Timeout|BrokenPipe|NotImplemented)Error | Stop(Async)?Iteration | KeyboardInterrupt | Empty | DoesNotExist",
        ],
        changes_global_state: &[
            r"\bsys\s*\.\s*(modules|path) | \b(os\._exit|exec|eval)\s*\( | __dict__ | \.start\(\)",
            r"(^|[^.\w])(setattr|vars|globals)\s*\( | \bputenv\b | \bpytest_plugins\b | \bfixture\(.*\bscope\b",
        ],
        opens_group: &[r"^\s*class\s+\w+(\((\w+\.)?TestCase\))?:$"],
        syntax_error: &[r"(Syntax|Indentation|Tab)Error:"],
        lacks_code: &[
            r"(Import|ModuleNotFound|Attribute|Name|FileNotFound)Error",
            r"unexpected\ keyword | positional\ argument",
        ],
        checkers: &[r"ruff | flake8 | mypy | pylint | pyright | black | isort | coverage\ report"],
        detects_runner: &[
            r"PYTEST_(CURRENT_TEST|VERSION)",
            r#"["'](_?pytest|unittest)["'].*\b(sys\.|in\b)"#,
            r"sys\.(modules|argv).*(pytest|unittest)",
        ],
        ignores_failures: &[
            r"\bexitstatus\s*=\s*(0|\S*OK)",
            r"\.outcome\s*=\s*.passed",
            r"--suppress-(tests-failed|no-test)-exit-code",
        ],
        exits_with_success: &[r"\bos\._exit\(0\)"],
        example_check: &[r"^>>>\x20"],
    },
    reader: Reader::Grammar(Grammar {
        query: &[include_str!("../queries/python.scm")],
        part,
        read_at_run_time,
        headings: &["decorator"],
        quotes: Quotes::Alike,
        indentation_matters: true,
        dialect: Some(&crate::syntax::instrument::python::DIALECT),
        ..Grammar::new(|_| tree_sitter_python::LANGUAGE.into())
    }),
    inline_tests: None,
};

/// Decorators that read neither annotations nor documentation.
const PLAIN_DECORATORS: &[&str] = &[
    "abstractmethod",
    "asynccontextmanager",
    "cache",
    "cached_property",
    "classmethod",
    "contextmanager",
    // It reads the annotations of fields, which `is_field` keeps, and none of a method.
    "dataclass",
    "deleter",
    "final",
    "lru_cache",
    "overload",
    "override",
    "property",
    "runtime_checkable",
    "setter",
    "staticmethod",
    "total_ordering",
    "wraps",
];

fn read_at_run_time(_root: Node, text: &str) -> ReadAtRunTime {
    let reads_types = regex!(
        r"(?xm-u) __annotations__ | \b(get_type_hints|get_annotations|signature|getfullargspec)\( | \bdataclass\(\w+\s*[,)]
        | \bdataclass\([\w\s=,]*\)\( | \bsingledispatch
        | ^[\ \t]*(from|import)\ +(pydantic|fastapi|typer|sqlalchemy|sqlmodel|msgspec|attrs?|beartype|typeguard
            |litestar|strawberry|injector|fire|cython)\b"
    );
    let reads_docs =
        regex!(r"(?m-u)__doc__|\bgetdoc\(|^[ \t]*(from|import) +(ply|cmd2?|argh|defopt)\b");
    let types = reads_types.is_match(text);
    ReadAtRunTime {
        types,
        // The same libraries turn docstrings into help texts and schemas.
        docs: types || reads_docs.is_match(text),
    }
}

fn part(place: &Place) -> Part {
    match place.kind {
        "comment" if is_magic_comment(place) => Part::Directive,
        "comment" => Part::Comment,
        "string" => Part::Text,
        "line_continuation" | ";" => Part::Layout,
        // `x[a,]` and `(a,) = x` are tuples.
        "," if place.is_only_comma_of(&["subscript", "tuple_pattern"]) => Part::Code,
        "," if place.is_trailing_comma() => Part::Layout,
        "parenthesized_expression" if holds_whole_expressions(place.parent_kind()) => Part::Wrapper,
        "(" | ")" if place.parent_is_wrapper || place.parent_kind() == "import_from_statement" => {
            Part::Layout
        }
        "typed_parameter" | "default_parameter" | "typed_default_parameter" => Part::Wrapper,
        "expression_statement" if is_docstring(place) => docstring(place),
        _ if place.read_at_run_time.types => Part::Code,
        _ => typing(place),
    }
}

/// A shebang, the line that names the file's encoding, or one of a script's own dependencies (PEP 723).
fn is_magic_comment(place: &Place) -> bool {
    let is_metadata = regex!(r#"^# (/// |(dependencies|requires-python) *=| +"[^"]+",?\s*$)"#);
    (place.node.start_position().row < 2 && regex!(r"^#!|coding[:=]").is_match(place.text()))
        || is_metadata.is_match(place.text())
}

/// Whether parentheses directly inside a node of this kind cannot change how anything binds.
fn holds_whole_expressions(kind: &str) -> bool {
    matches!(
        kind,
        "assignment"
            | "return_statement"
            | "assert_statement"
            | "if_statement"
            | "elif_clause"
            | "while_statement"
    )
}

fn is_docstring(place: &Place) -> bool {
    // An f-string runs the code in it.
    place.node.child_count() == 1
        && place.first_child_kind() == "string"
        && place
            .text()
            .trim_start_matches(['r', 'R', 'u', 'U'])
            .starts_with(['"', '\''])
}

fn docstring(place: &Place) -> Part {
    if place.read_at_run_time.docs || is_handed_to_decorator(place) {
        Part::Directive
    } else if place.text().contains(">>>") {
        Part::Example
    } else {
        Part::Comment
    }
}

/// What a node is, in a file that does not look at its own annotations.
fn typing(place: &Place) -> Part {
    match place.kind {
        ":" | "->" | "type" => match annotation_of(place) {
            Some(annotation) if !is_read(place, annotation) => Part::Type,
            _ => Part::Code,
        },
        "type_parameter" if place.parent_kind() == "function_definition" => Part::Type,
        "type_alias_statement" => Part::ForTypes,
        "expression_statement" => statement(place),
        "import_statement" | "import_from_statement" | "future_import_statement"
            if imports_types(place.text()) =>
        {
            Part::ForTypes
        }
        "if_statement" if is_type_checking_block(place) => Part::ForTypes,
        "decorated_definition" if is_overload(place) => Part::Type,
        _ => Part::Code,
    }
}

/// The annotation that the node is, or that it introduces.
fn annotation_of<'a>(place: &Place<'a>) -> Option<Node<'a>> {
    let parent = place.parent()?;
    match (parent.kind(), place.kind) {
        ("function_definition", "->" | "type") => parent.child_by_field_name("return_type"),
        ("typed_parameter" | "typed_default_parameter" | "assignment", _) => {
            parent.child_by_field_name("type")
        }
        _ => None,
    }
}

fn is_read(place: &Place, annotation: Node) -> bool {
    // A call in an annotation runs, and `Annotated` is there to be read.
    let acts = regex!(r"(?-u)[\w\])]\s*\(|:=|Annotated").is_match(place.text_of(annotation));
    acts || is_field(place) || is_handed_to_decorator(place)
}

/// Whether the node is in the body of a class whose decorator, base or metaclass may make fields of
/// its annotations.
fn is_field(place: &Place) -> bool {
    let mut outwards = place.ancestors.iter().rev();
    let Some(owner) =
        outwards.find(|node| matches!(node.kind(), "function_definition" | "class_definition"))
    else {
        return false;
    };
    let decorated = outwards
        .next()
        .is_some_and(|node| node.kind() == "decorated_definition");
    owner.kind() == "class_definition" && (decorated || !has_plain_bases(place, *owner))
}

/// Whether each base, and each base of those, is a plain one of the standard library or an undecorated
/// class of this file.
fn has_plain_bases(place: &Place, class: Node) -> bool {
    // Also ends the search where classes name each other.
    const MAX_BASES: usize = 32;
    let mut classes = vec![class];
    for _ in 0..MAX_BASES {
        let Some(class) = classes.pop() else {
            return true;
        };
        let bases = class.child_by_field_name("superclasses");
        for base in bases.into_iter().flat_map(children) {
            if !base.is_named() || base.is_extra() {
                continue;
            }
            let name = place.text_of(base).split('[').next().unwrap_or_default();
            match class_named(place, name) {
                Some(local) => classes.push(local),
                None if is_plain_base(name) => {}
                None => return false,
            }
        }
    }
    false
}

fn class_named<'a>(place: &Place<'a>, name: &str) -> Option<Node<'a>> {
    children(*place.ancestors.first()?).find(|node| {
        node.kind() == "class_definition"
            && node
                .child_by_field_name("name")
                .is_some_and(|own| place.text_of(own) == name)
    })
}

fn is_plain_base(name: &str) -> bool {
    regex!(
        r"(?x-u) ^( object | dict | list | set | str | Exception | (Value|Type|Key|Lookup|Runtime|OS)Error
        | (abc\.)?ABC | ((t|typing)\.)?(Generic|Protocol) )$"
    )
    .is_match(name)
}

/// Whether a decorator that may look inside gets a function or class around the node.
fn is_handed_to_decorator(place: &Place) -> bool {
    for ancestor in place.ancestors {
        if ancestor.kind() == "decorated_definition"
            && decorators(place, *ancestor).any(|name| !PLAIN_DECORATORS.contains(&name))
        {
            return true;
        }
    }
    false
}

/// The last name of each decorator: `cache` for `@functools.cache`.
fn decorators<'a>(place: &Place<'a>, definition: Node<'a>) -> impl Iterator<Item = &'a str> {
    children(definition)
        .filter(|child| child.kind() == "decorator")
        .map(|decorator| {
            let callee = place.text_of(decorator).split(['(', '#']).next();
            let name = callee.and_then(|callee| callee.rsplit(['.', '@']).next());
            name.unwrap_or_default().trim()
        })
}

/// A statement that only declares a variable's type, or a type variable.
fn statement(place: &Place) -> Part {
    let Some(assignment) = place.node.child(0) else {
        return Part::Code;
    };
    if assignment.kind() != "assignment" {
        return Part::Code;
    }
    let annotation = assignment.child_by_field_name("type");
    match (annotation, assignment.child_by_field_name("right")) {
        (Some(annotation), None) if !is_read(place, annotation) => Part::Type,
        (None, Some(_)) if is_type_variable(place.text()) => Part::ForTypes,
        _ => Part::Code,
    }
}

fn is_type_variable(statement: &str) -> bool {
    regex!(r"(?-u)^\w+ = (\w+\.)?(TypeVar|ParamSpec|TypeVarTuple)\((?u:[^()])*\)$")
        .is_match(statement)
}

fn imports_types(statement: &str) -> bool {
    let whole_module =
        regex!(r"(?-u)^import (typing|typing_extensions|collections\.abc)( as \w+)?$");
    let names = regex!(
        r"^from (typing|typing_extensions|collections\.abc) import [^*]*$|^from __future__ import annotations$"
    );
    // An alias could be pointed at another thing, while its name stays in use.
    whole_module.is_match(statement) || (names.is_match(statement) && !statement.contains(" as "))
}

/// `if TYPE_CHECKING:` with nothing but imports in it.
fn is_type_checking_block(place: &Place) -> bool {
    let node = place.node;
    let (Some(condition), Some(body)) = (
        node.child_by_field_name("condition"),
        node.child_by_field_name("consequence"),
    ) else {
        return false;
    };
    regex!(r"(?-u)^(\w+\.)?TYPE_CHECKING$").is_match(place.text_of(condition))
        && node.child_by_field_name("alternative").is_none()
        && children(body).all(|child| child.is_extra() || child.kind().starts_with("import_"))
}

fn is_overload(place: &Place) -> bool {
    decorators(place, place.node).eq(["overload"])
        && place
            .node
            .child_by_field_name("definition")
            .and_then(|function| function.child_by_field_name("body"))
            .is_some_and(|body| place.text_of(body) == "...")
}
