//! Reads the scripts and `make` targets that a command calls and Yoke cannot rewrite, to learn
//! whether a failure in one keeps other tests from running.

use super::{MAX_SCRIPT_DEPTH, scripts};
use lazy_regex::regex;
use yoke_core::change::Snapshot;
use yoke_lang::runner::{Call, Project, StepKind};
use yoke_lang::shell::{self, Joint, Step};

/// How many steps are looked at. Past that, the script may do anything.
const MAX_STEPS: usize = 2000;

pub(super) struct Inside {
    pub kind: StepKind,
    pub may_stop_early: bool,
}

/// `line` is the one that holds `step`.
pub(super) fn look_inside(step: &Step, line: &str, project: &Project) -> Inside {
    let kind = StepKind::of(step);
    if !matches!(kind, StepKind::Unknown) {
        return Inside {
            kind,
            may_stop_early: false,
        };
    }
    let mut walk = Walk::default();
    walk.add_step(step, &Source::new(line, false), project, 0);
    let only_checks = walk.has_checker && walk.test_steps.is_empty();
    Inside {
        kind: if only_checks { StepKind::Checker } else { kind },
        may_stop_early: walk.may_stop_early(),
    }
}

/// The text of a script.
struct Source {
    text: String,
    /// Whether any failure ends it, as with `set -e`.
    is_strict: bool,
}

impl Source {
    fn new(text: &str, is_strict: bool) -> Self {
        let strict = regex!(r"(?m)(\bset|^#!.*sh)\s+(-\w*e|-o errexit)|\|\|\s*exit\b");
        Self {
            text: text.to_owned(),
            is_strict: is_strict || strict.is_match(text),
        }
    }
}

/// A step that may run tests.
struct TestStep {
    is_known_runner: bool,
    /// Whether it is skipped when the one before it fails.
    needs_success: bool,
}

#[derive(Default)]
struct Walk {
    test_steps: Vec<TestStep>,
    /// Whether a joint since the last of those stops at a failure.
    needs_success: bool,
    has_checker: bool,
    /// Whether one step by itself can leave tests out.
    has_stopping_step: bool,
    steps_seen: usize,
}

impl Walk {
    fn may_stop_early(&self) -> bool {
        let Some((last, earlier)) = self.test_steps.split_last() else {
            return self.has_stopping_step;
        };
        // In `./build && pytest`, tests that were reported show that the last step ran.
        let only_last_tests =
            last.is_known_runner && !earlier.iter().any(|step| step.is_known_runner);
        let is_chained = self.test_steps[1..].iter().any(|step| step.needs_success);
        self.has_stopping_step || (is_chained && !only_last_tests)
    }

    fn add_step(&mut self, step: &Step, source: &Source, project: &Project, depth: usize) {
        self.steps_seen += 1;
        if self.steps_seen > MAX_STEPS {
            self.has_stopping_step = true;
            return;
        }
        self.needs_success |= source.is_strict || step.joint == Joint::And;
        let text = &source.text[step.range.clone()];
        let kind = StepKind::of(step);
        match kind {
            StepKind::Chore => return,
            StepKind::Checker => return self.has_checker = true,
            StepKind::Runner(runner) => {
                self.has_stopping_step |= runner.stops_at_a_failure(&Call::new(step.words.clone()));
            }
            StepKind::Unknown => {
                if depth < MAX_SCRIPT_DEPTH
                    && let Some(inner) = called_source(step, project)
                {
                    return self.add_source(&inner, project, depth + 1);
                }
                let leaves = source.is_strict || regex!(r"\b(exit|break)\b").is_match(text);
                // A step with no words was not understood, and may be a whole chain.
                self.has_stopping_step |= (step.is_loop && leaves)
                    || (!step.is_loop && step.words.is_empty() && text.contains("&&"));
            }
        }
        self.test_steps.push(TestStep {
            is_known_runner: matches!(kind, StepKind::Runner(_)),
            needs_success: std::mem::take(&mut self.needs_success),
        });
    }

    fn add_source(&mut self, source: &Source, project: &Project, depth: usize) {
        for step in shell::steps(&source.text) {
            let folder = project.0.join(step.folder.as_deref().unwrap_or(""));
            self.add_step(&step, source, &Project(folder), depth);
        }
    }
}

/// `None` for a program that is not a script of the project's, whose steps nobody can know.
fn called_source(step: &Step, project: &Project) -> Option<Source> {
    if let Some(script) = scripts::called_by(step, project) {
        let text = format!("( {}\n)", script.lines.join("\n) && ( "));
        return Some(Source::new(&text, false));
    }
    let call = Call::new(step.words.clone());
    let mut words = call.arguments();
    let program = words.next()?;
    let (flags, operands): (Vec<&str>, Vec<&str>) = words.partition(|word| word.starts_with('-'));
    let has_flag = |letter| {
        flags
            .iter()
            .any(|flag| !flag.starts_with("--") && flag.contains(letter))
    };
    match program {
        "sh" | "bash" | "dash" if has_flag('c') => {
            Some(Source::new(operands.first()?, has_flag('e')))
        }
        "sh" | "bash" | "dash" => Some(Source::new(
            &read(project, operands.first()?)?,
            has_flag('e'),
        )),
        "make" if !has_flag('C') && !has_flag('f') => {
            let makefile = read(project, "Makefile").or_else(|| read(project, "makefile"))?;
            Some(Source::new(&recipes(&makefile, &operands)?, true))
        }
        path if path.contains('/') => {
            let text = read(project, path)?;
            let is_shell = path.ends_with(".sh") || regex!(r"^#!.*\b(ba|da)?sh\b").is_match(&text);
            is_shell.then_some(Source::new(&text, false))
        }
        _ => None,
    }
}

fn read(project: &Project, path: &str) -> Option<String> {
    let path = path.trim_start_matches("./");
    Snapshot::of_folder(&project.0).text(path).ok()?
}

/// The commands that `make` runs for `goals`, as far as plain rules show them.
fn recipes(makefile: &str, goals: &[&str]) -> Option<String> {
    struct Rule<'a> {
        targets: Vec<&'a str>,
        prerequisites: Vec<&'a str>,
        recipe: &'a str,
    }
    let makefile = makefile.replace("\\\n", " ");
    let mut rules = Vec::new();
    for found in regex!(r"(?m)^([\w][^:=\n]*):([^=\n#]*)(?:#.*)?\n((?:(?:\t.*|#.*)?\n)*(?:\t.*)?)")
        .captures_iter(&makefile)
    {
        let (_, [targets, prerequisites, recipe]) = found.extract();
        rules.push(Rule {
            targets: targets.split_whitespace().collect(),
            prerequisites: prerequisites.split_whitespace().collect(),
            recipe,
        });
    }
    let mut wanted: Vec<&str> = goals
        .iter()
        .copied()
        .filter(|goal| !goal.contains('='))
        .collect();
    if wanted.is_empty() {
        wanted.push(rules.first()?.targets.first()?);
    }
    // From the last command back to the first. A rule is taken once, which also ends any cycle.
    let mut lines = Vec::new();
    while let Some(target) = wanted.pop() {
        for rule in rules.extract_if(.., |rule| rule.targets.contains(&target)) {
            for line in rule.recipe.lines().rev() {
                lines.push(line.trim_start_matches(['\t', '@', '-', '+']));
            }
            wanted.extend(rule.prerequisites);
        }
    }
    lines.reverse();
    // `$(PYTHON) -m pytest` is most likely `python -m pytest`.
    let text = lines.join("\n").replace("$$", "$");
    let variable = regex!(r"\$\((\w+)\)");
    let text = variable.replace_all(&text, |found: &regex::Captures| found[1].to_lowercase());
    Some(text.into_owned())
}
