//! Finds the runners in a test command, and adds the flags that make them report test by test and
//! run only some tests. A part that is not understood runs as it is written.

use lazy_regex::regex;
use std::path::{Path, PathBuf};
use yoke_checks::tdd::selection::{Picked, Selection};
use yoke_core::input;
use yoke_lang::report::Format;

/// Past this many names, picking them saves little and strains the command line.
const MAX_PICKED: usize = 200;
/// How deep one package script may call another.
const MAX_SCRIPTS: usize = 4;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Runner {
    Pytest,
    Unittest,
    Cargo,
    Go,
    Vitest,
    Jest,
    Mocha,
    Node,
    Rspec,
    Phpunit,
    Maven,
    Gradle,
}

pub(crate) struct Prepared {
    pub line: String,
    /// The same without the flags for reports, for people.
    pub shown: String,
    /// What each runner in the line is going to write: a file, or else the output.
    pub reports: Vec<(Format, Option<PathBuf>)>,
    /// Whether some tests are left out.
    pub narrowed: bool,
}

pub(crate) struct Setting<'a> {
    /// The checkout, and the folder in it where the command runs.
    pub root: &'a Path,
    pub folder: &'a str,
    /// An empty folder for reports.
    pub reports: &'a Path,
    pub selection: &'a Selection,
}

impl Setting<'_> {
    pub(crate) fn prepare(&self, command: &str) -> Prepared {
        let mut prepared = Prepared {
            line: String::new(),
            shown: String::new(),
            reports: Vec::new(),
            narrowed: false,
        };
        self.extend(command, 0, &mut prepared);
        if !prepared.narrowed {
            command.clone_into(&mut prepared.shown);
        }
        prepared
    }

    fn extend(&self, command: &str, depth: usize, out: &mut Prepared) {
        let mut moved = false;
        for (part, joint) in parts(command) {
            let words = shlex::split(part)
                .filter(|_| !part.contains(['`', '#']) && !part.contains("$("))
                .unwrap_or_default();
            moved |= words
                .first()
                .is_some_and(|word| word.trim_start_matches('(') == "cd");
            let piped = joint == "|";
            if let Some(runner) = runner(&words).filter(|runner| {
                !piped || !matches!(runner, Runner::Cargo | Runner::Go | Runner::Node)
            }) {
                self.instrument(runner, part.trim_end(), moved, out);
            } else if depth >= MAX_SCRIPTS
                || moved
                || piped
                || !self.open_script(&words, depth, out)
            {
                out.line += part;
                out.shown += part;
            }
            for line in [&mut out.line, &mut out.shown] {
                *line += &format!(" {joint}");
            }
        }
    }

    /// Puts a package script in the place of the command that calls it, if it holds a known runner.
    fn open_script(&self, words: &[String], depth: usize, out: &mut Prepared) -> bool {
        let words: Vec<_> = words
            .iter()
            .map(String::as_str)
            .filter(|word| !matches!(*word, "-s" | "--silent"))
            .collect();
        let (["npm" | "pnpm" | "yarn", name] | ["npm" | "pnpm" | "yarn" | "bun", "run", name]) =
            words[..]
        else {
            return false;
        };
        let scripts = self
            .read("package.json")
            .and_then(|text| serde_json::from_str::<serde_json::Value>(&text).ok());
        let Some(scripts) = scripts
            .as_ref()
            .map(|package| &package["scripts"])
            .filter(|scripts| scripts[name].is_string())
        else {
            return false;
        };
        let steps = ["pre", "", "post"].map(|hook| scripts[format!("{hook}{name}")].as_str());
        // Such a script needs its package manager around it.
        if steps.iter().flatten().any(|step| step.contains("npm_"))
            || self.root.join(".pnp.cjs").exists()
        {
            return false;
        }
        let (known, lengths) = (out.reports.len(), [out.line.len(), out.shown.len()]);
        for (index, step) in steps.into_iter().flatten().enumerate() {
            let opening = if index == 0 { "( " } else { " && ( " };
            [&mut out.line, &mut out.shown]
                .into_iter()
                .for_each(|line| *line += opening);
            self.extend(step, depth + 1, out);
            [&mut out.line, &mut out.shown]
                .into_iter()
                .for_each(|line| *line += ")");
        }
        if out.reports.len() == known {
            out.line.truncate(lengths[0]);
            out.shown.truncate(lengths[1]);
        }
        out.reports.len() > known
    }

    fn read(&self, name: &str) -> Option<String> {
        let bytes = input::read_file(
            name,
            &self.root.join(self.folder).join(name),
            input::MAX_FILE,
        )
        .ok()??;
        Some(input::decode(&bytes).into_owned())
    }

    fn instrument(&self, runner: Runner, part: &str, moved: bool, out: &mut Prepared) {
        let report = self.reports.join(format!("{}.report", out.reports.len()));
        let to = quoted(&report.to_string_lossy());
        let (format, flags) = match runner {
            Runner::Pytest => (
                Format::Junit,
                format!("{} --junitxml={to}", yoke_lang::report::PYTEST_FLAGS),
            ),
            Runner::Unittest => (Format::Unittest, "-v".into()),
            Runner::Cargo if part.contains("--no-fail-fast") => (Format::Cargo, String::new()),
            Runner::Cargo => (Format::Cargo, "--no-fail-fast".into()),
            Runner::Go => (Format::Go, "-json".into()),
            Runner::Vitest => (
                Format::Jest,
                format!("--reporter=default --reporter=json --outputFile.json={to}"),
            ),
            Runner::Jest => (Format::Jest, format!("--json --outputFile={to}")),
            Runner::Mocha => (
                Format::Junit,
                format!("--no-bail --no-color --reporter xunit --reporter-options output={to}"),
            ),
            Runner::Node => (Format::Tap, "--test-reporter=tap".into()),
            Runner::Rspec => (
                Format::Rspec,
                format!("--format progress --format json --out {to}"),
            ),
            Runner::Phpunit => (Format::Junit, format!("--log-junit {to}")),
            Runner::Maven => (Format::Found, "--fail-at-end".into()),
            Runner::Gradle => (Format::Found, "--continue".into()),
        };
        let picked = if moved { None } else { self.picked() };
        let filter = picked
            .as_ref()
            .and_then(|picked| self.filter(runner, part, picked));
        let part = match (runner, picked.as_ref().filter(|_| filter.is_some())) {
            // Each package costs a link, even with no test to run.
            (Runner::Go, Some(picked)) if picked.iter().all(|(path, _)| !path.is_empty()) => {
                let mut folders: Vec<_> = picked
                    .iter()
                    .map(|(path, _)| {
                        quoted(path.rsplit_once('/').map_or(".", |(folder, _)| folder))
                    })
                    .collect();
                folders.dedup();
                part.replacen(" ./...", &format!(" {}", folders.join(" ")), 1)
            }
            _ => part.to_owned(),
        };
        out.narrowed |= filter.is_some();
        let filter = filter.unwrap_or_default();
        out.line += &joined(runner, &part, &flags, &filter);
        out.shown += joined(runner, &part, "", &filter).trim_end();
        let to_file = matches!(format, Format::Junit | Format::Jest | Format::Rspec);
        out.reports.push((format, to_file.then_some(report)));
    }

    /// The picked files, as `./path` from the command's folder; an empty path is one that is not there.
    fn picked(&self) -> Option<Vec<(String, &Picked)>> {
        let Selection::Only(files) = self.selection else {
            return None;
        };
        let relative = |path: &str| {
            let inside = Path::new(path)
                .strip_prefix(self.folder)
                .ok()
                .filter(|_| self.root.join(path).is_file());
            inside.map_or(String::new(), |inside| format!("./{}", inside.display()))
        };
        let few = files
            .values()
            .map(|picked| picked.names.len() + 1)
            .sum::<usize>()
            <= MAX_PICKED;
        few.then(|| {
            files
                .iter()
                .map(|(path, picked)| (relative(path), picked))
                .collect()
        })
    }

    fn sets_mocha_filter(&self) -> bool {
        let files = ["js", "cjs", "json", "jsonc", "yaml", "yml"]
            .map(|ending| format!(".mocharc.{ending}"));
        files
            .iter()
            .map(String::as_str)
            .chain(["package.json"])
            .filter_map(|name| self.read(name))
            .any(|text| text.contains("grep"))
    }

    /// The flags that pick tests; `None` where that would undo a filter of the user's own.
    fn filter(&self, runner: Runner, part: &str, picked: &[(String, &Picked)]) -> Option<String> {
        let own = regex!(
            r"\s(-k|-t|-e|-g|-f|-run|--f?grep|--example|--filter|--tests|--exact|--testNamePattern|--test-name-pattern|-Dtest)\b"
        );
        let settings = [
            "pytest.ini",
            "pyproject.toml",
            "setup.cfg",
            "tox.ini",
            ".rspec",
        ]
        .iter()
        .filter_map(|name| self.read(name));
        if own.is_match(part)
            || settings
                .into_iter()
                .any(|text| regex!(r#"[\s"'=]-k\b|--example"#).is_match(&text))
        {
            return None;
        }
        let names: Vec<_> = picked
            .iter()
            .flat_map(|(_, picked)| &picked.names)
            .map(String::as_str)
            .collect();
        let by_name = picked.iter().all(|(_, picked)| !picked.whole);
        let plain = by_name
            && names
                .iter()
                .all(|name| regex!(r"^\w[\w:]*$").is_match(name));
        let each = |flag: &str| {
            names
                .iter()
                .map(|name| format!("{flag}{}", quoted(name)))
                .collect::<Vec<_>>()
                .join(" ")
        };
        let any = names
            .iter()
            .map(|name| escaped(name))
            .collect::<Vec<_>>()
            .join("|");
        let paths = picked.iter().map(|(path, _)| path).collect::<Vec<_>>();
        let files = paths
            .iter()
            .all(|path| regex!(r"^[\w./@-]+$").is_match(path));
        let files = files.then(|| {
            paths
                .iter()
                .map(|path| path.as_str())
                .collect::<Vec<_>>()
                .join(" ")
        });
        let both = |by_names: String| {
            let flags: Vec<_> = by_name
                .then_some(by_names)
                .into_iter()
                .chain(files.clone())
                .collect();
            (!flags.is_empty()).then(|| flags.join(" "))
        };
        match runner {
            Runner::Pytest if plain => Some(format!("-k {}", quoted(&names.join(" or ")))),
            Runner::Unittest if plain => Some(each("-k ")),
            Runner::Cargo if plain => Some(each("")),
            Runner::Go if plain => Some(format!("-run {}", quoted(&format!("^({any})$")))),
            Runner::Jest => both(format!(
                "--coverage=false --testNamePattern={}",
                quoted(&any)
            )),
            Runner::Vitest => both(format!("--testNamePattern={}", quoted(&any))),
            // A `grep` in its own settings would be replaced.
            Runner::Mocha if by_name && !self.sets_mocha_filter() => {
                Some(format!("--grep={}", quoted(&format!("({any})"))))
            }
            Runner::Node if by_name => Some(format!("--test-name-pattern={}", quoted(&any))),
            Runner::Rspec => both(each("--example=")),
            Runner::Phpunit if plain => {
                Some(format!("--filter {}", quoted(&format!("/::({any})\\b/"))))
            }
            Runner::Maven if plain => {
                let tests = quoted(&format!("*#{}", names.join("+")));
                Some(format!(
                    "-Dtest={tests} -DfailIfNoTests=false -Dsurefire.failIfNoSpecifiedTests=false"
                ))
            }
            Runner::Gradle if plain => Some(each("--tests '*.'")),
            _ => None,
        }
    }
}

/// `part` with `flags` and `filter`, each where its runner takes them.
fn joined(runner: Runner, part: &str, flags: &str, filter: &str) -> String {
    match runner {
        Runner::Cargo => {
            // Quiet output names no tests.
            let part = regex!(r"\s(-q|--quiet)(\s|$)").replace_all(part, " ");
            let (cargo, harness) = part.split_once(" -- ").unwrap_or((&part, ""));
            let rest = format!("{harness} {filter}");
            format!(
                "{cargo} {flags}{}{}",
                if rest.trim().is_empty() { "" } else { " -- " },
                rest.trim()
            )
        }
        // Node takes whatever follows a file's name for another file.
        Runner::Node => {
            let part = regex!(r"\s--test-reporter(-destination)?[= ]\S+").replace_all(part, "");
            let added = format!(" --test {flags} {filter} ");
            regex!(r"\s--test(\s|$)")
                .replace(&part, regex::NoExpand(&added))
                .into_owned()
        }
        _ => [part, flags, filter]
            .iter()
            .filter(|piece| !piece.is_empty())
            .copied()
            .collect::<Vec<_>>()
            .join(" "),
    }
}

fn runner(words: &[String]) -> Option<Runner> {
    let programs = words
        .iter()
        .skip_while(|word| regex!(r"^\w+=").is_match(word));
    let words: Vec<_> = programs
        .map(|word| word.rsplit('/').next().unwrap_or(word))
        .collect();
    // Anything else, such as `docker run`, may start the runner where a report cannot be fetched from.
    let near = regex!(
        r"(?x) ^( python[\d.]* | py\.?test | uv | poetry | pdm | pipenv | coverage | cargo | go | npx | pnpm | yarn | bunx | node | tsx
        | c8 | nyc | cross-env | env | exec | nice | timeout | jest | vitest | _?mocha | bundle | rspec | php | phpunit(\.phar)? | mvnw? | gradlew? )$"
    );
    let lists = |word: &&str| {
        matches!(
            *word,
            "--no-run" | "--list" | "--collect-only" | "--version" | "install" | "add"
        ) || word.contains(')')
    };
    if !near.is_match(words.first()?) || (words.iter().any(lists) && !words[0].starts_with("mvn")) {
        return None;
    }
    let has = |wanted: &[&str]| words.iter().any(|word| wanted.contains(word));
    words.iter().find_map(|word| match *word {
        "pytest" | "py.test" => Some(Runner::Pytest),
        "unittest" => Some(Runner::Unittest),
        "cargo" if has(&["test"]) && !has(&["nextest", "run", "clippy", "build"]) => {
            Some(Runner::Cargo)
        }
        "go" if has(&["test"]) && !has(&["-args", "-c"]) => Some(Runner::Go),
        "vitest" | "vitest.mjs" => Some(Runner::Vitest),
        "jest" | "jest.js" => Some(Runner::Jest),
        "mocha" | "_mocha" | "mocha.js" => Some(Runner::Mocha),
        "--test" if has(&["node", "tsx"]) => Some(Runner::Node),
        "rspec" => Some(Runner::Rspec),
        "phpunit" | "phpunit.phar" => Some(Runner::Phpunit),
        "mvn" | "mvnw" if has(&["test", "verify", "package", "install"]) => Some(Runner::Maven),
        "gradle" | "gradlew" if has(&["test", "check"]) => Some(Runner::Gradle),
        _ => None,
    })
}

/// The simple commands of a shell line, each with the operator after it.
fn parts(command: &str) -> Vec<(&str, &str)> {
    let pieces =
        regex!(r#"'[^']*'|"(?:[^"\\]|\\(?s:.))*"|\\(?s:.)|&&|\|\||;;|[;|\n]"#).find_iter(command);
    let (mut parts, mut at) = (Vec::new(), 0);
    for joint in pieces.filter(|piece| !piece.as_str().starts_with(['\'', '"', '\\'])) {
        parts.push((&command[at..joint.start()], joint.as_str()));
        at = joint.end();
    }
    parts.push((&command[at..], ""));
    parts
}

/// One shell word. A test's name comes from the pull request, and stays text.
pub(crate) fn quoted(word: &str) -> String {
    shlex::try_quote(&word.replace('\0', ""))
        .map(Into::into)
        .unwrap_or_default()
}

/// `name` for any dialect of regular expressions.
fn escaped(name: &str) -> String {
    regex!(r"[\\^$.*+?()\[\]{}|/]")
        .replace_all(name, r"\$0")
        .into_owned()
}
