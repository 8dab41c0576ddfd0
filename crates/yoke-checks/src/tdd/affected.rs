//! Which stacks a change can break: those that it touches, and those that depend on what it touches.

use crate::CheckInput;
use yoke_core::domain::Note;
use yoke_core::policy::stacks::{Role, Stack, TestConfig};
use yoke_lang::workspace::{Reach, holds};
use yoke_plans::work::some_of;

/// The stacks whose tests this change can affect.
pub fn affected(input: &CheckInput) -> impl Iterator<Item = &Stack> {
    let tests = &input.policy.tests;
    let mut dependents = None;
    tests.stacks.iter().filter(move |stack| {
        // Most changes need no look at the manifests.
        is_touched(input, stack)
            || match dependents.get_or_insert_with(|| reach(input)) {
                Ok(reach) => tests_a_dependent(tests, stack, reach),
                Err(_) => true,
            }
    })
}

/// Says why more stacks run than the change touches, and names dependents that no stack covers.
pub(super) fn notes(input: &CheckInput) -> Vec<Note> {
    let tests = &input.policy.tests;
    if tests.stacks.iter().all(|stack| stack.folder.is_empty()) {
        return Vec::new();
    }
    let reach = match reach(input) {
        Ok(reach) => reach,
        Err(error) => {
            let text = format!("Every stack runs, since the packages cannot be listed: {error:#}.");
            return vec![Note::Text { text }];
        }
    };
    if !reach.unreadable.is_empty() {
        let text = format!(
            "{} cannot be read, so every package of that kind counts as depending on this change.",
            some_of(&Vec::from_iter(&reach.unreadable))
        );
        return vec![Note::Text { text }];
    }
    let mut untested = Vec::new();
    for package in &reach.dependents {
        // A workspace's root is tested through its members.
        if !tests
            .stacks
            .iter()
            .any(|stack| holds(&stack.folder, package) || holds(package, &stack.folder))
        {
            untested.push(package);
        }
    }
    if untested.is_empty() {
        return Vec::new();
    }
    let text = format!(
        "This change can affect {}, which no stack covers; add to `tdd.stacks` to run the tests there.",
        some_of(&untested)
    );
    vec![Note::Text { text }]
}

/// Whether a package that the stack in `folder` tests may depend on one that holds any of `paths`.
pub(super) fn depends_on(input: &CheckInput, folder: &str, paths: &[&str]) -> bool {
    let tests = &input.policy.tests;
    let stack = tests.stacks.iter().find(|stack| stack.folder == folder);
    match (
        stack,
        Reach::of(&input.change.before, &input.change.after, paths),
    ) {
        (Some(stack), Ok(reach)) => tests_a_dependent(tests, stack, &reach),
        _ => true,
    }
}

fn is_touched(input: &CheckInput, stack: &Stack) -> bool {
    input.change.paths().any(|path| {
        let owner = input.policy.tests.stack_of(path);
        let is_own = owner.is_some_and(|owner| owner.folder == stack.folder);
        stack.watches(path)
            || (is_own && stack.role(path) != Role::Inert)
            || shapes_checkout(path, stack)
    })
}

/// Whether `path` holds attributes that git applies to the stack's files.
fn shapes_checkout(path: &str, stack: &Stack) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    name == ".gitattributes" && holds(folder, &stack.folder)
}

fn reach(input: &CheckInput) -> anyhow::Result<Reach> {
    let change = &input.change;
    let tests = &input.policy.tests;
    let changed: Vec<&str> = change
        .paths()
        .filter(|path| !is_inert(tests, path))
        .collect();
    if changed.is_empty() {
        return Ok(Reach::default());
    }
    let reach = Reach::of(&change.before, &change.after, &changed)?;
    tracing::debug!(dependents = ?reach.dependents, "read the packages' dependencies");
    Ok(reach)
}

fn is_inert(tests: &TestConfig, path: &str) -> bool {
    match (tests.stack_of(path), tests.stacks.first()) {
        (Some(owner), _) => owner.role(path) == Role::Inert,
        // Outside every stack, a file is what it would be at the same place inside one.
        (None, Some(stack)) => stack.role(&format!("{}/{path}", stack.folder)) == Role::Inert,
        (None, None) => false,
    }
}

fn tests_a_dependent(tests: &TestConfig, stack: &Stack, reach: &Reach) -> bool {
    // A stack may be one folder of a package.
    let around = reach
        .packages
        .iter()
        .rfind(|package| holds(package, &stack.folder));
    if around.is_some_and(|package| reach.dependents.contains(package)) {
        return true;
    }
    reach.dependents.iter().any(|package| {
        let owner = tests
            .stacks
            .iter()
            .rfind(|owner| holds(&owner.folder, package));
        owner.is_some_and(|owner| owner.folder == stack.folder)
    })
}
