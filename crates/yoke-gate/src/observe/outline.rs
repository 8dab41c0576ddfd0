//! Sums up a change for the summary comment. Nothing here bears on a verdict.

use crate::decide::facts::Facts;
use yoke_checks::CheckInput;
use yoke_core::change::{FileChange, Snapshot};
use yoke_core::domain::lines::FileUrls;
use yoke_core::domain::outline::{ChangedFile, FileGroup, Links, Outline};
use yoke_core::input::variable_value;
use yoke_core::policy::stacks::Role;
use yoke_lang::requirement::Packaging;
use yoke_secrets::Scanner;

/// The release workflow sets this to its own `OWNER/REPO`.
const RELEASED_FROM: Option<&str> = option_env!("YOKE_RELEASED_FROM");

pub(super) fn of(input: &CheckInput, facts: &Facts, scanner: &Scanner) -> Outline {
    let mut outline = Outline {
        links: Links {
            files: file_urls(input, &facts.pull.url),
            manual: manual_url(),
        },
        has_no_council: !facts.has_own_council && !facts.high_security,
        ..Outline::default()
    };
    for file in &input.change.files {
        let path = scanner.mask(file.path());
        for name in new_dependencies(input, file) {
            let dependency = (scanner.mask(&name), path.clone());
            outline.new_dependencies.push(dependency);
        }
        outline.files.push(ChangedFile {
            path,
            group: group(input, file.path()),
            added: file.added().count(),
            removed: file.removed().count(),
            is_deleted: file.new.is_none(),
        });
    }
    outline
}

fn group(input: &CheckInput, path: &str) -> FileGroup {
    match input.policy.tests.role(path) {
        Role::Source => FileGroup::Source,
        Role::Test | Role::Runner => FileGroup::Tests,
        Role::Manifest => FileGroup::Build,
        Role::Inert
            if !yoke_checks::policy::holds_rules(path) && !input.work.is_plan_file(path) =>
        {
            FileGroup::Docs
        }
        Role::Inert | Role::Other => FileGroup::Other,
    }
}

fn new_dependencies(input: &CheckInput, file: &FileChange) -> Vec<String> {
    let old_path = file.renamed_from().unwrap_or(file.path());
    let known = dependencies(&input.change.before, old_path);
    let mut names = dependencies(&input.change.after, file.path());
    names.retain(|name| !known.contains(name));
    names.sort();
    names.dedup();
    names
}

/// None for a manifest that cannot be read. The comment then lists the file, and claims nothing of it.
fn dependencies(files: &Snapshot, path: &str) -> Vec<String> {
    let name = path.rsplit('/').next().unwrap_or(path);
    if let Some(packaging) = Packaging::of(name)
        && packaging.locks.iter().all(|lock| lock.name != name)
        && let Ok(Some(text)) = files.text(path)
        && let Some(requirements) = packaging.requirements(name, &text)
    {
        return requirements.into_iter().map(|it| it.name).collect();
    }
    Vec::new()
}

fn file_urls(input: &CheckInput, pull_url: &str) -> Option<FileUrls> {
    let files = match (
        pull_url.rsplit_once("/pull/"),
        pull_url.rsplit_once("/pulls/"),
    ) {
        (Some((repository, _)), _) => format!("{repository}/blob"),
        // Gitea.
        (None, Some((repository, _))) => format!("{repository}/src/commit"),
        (None, None) => return None,
    };
    Some(FileUrls {
        head: format!("{files}/{}", input.change.head),
        base: format!("{files}/{}", input.change.merge_base),
    })
}

/// Where this release was published, else where the workflow got the action. Any other build has no
/// manual to link to.
fn manual_url() -> Option<String> {
    if let Some(repository) = RELEASED_FROM {
        let version = env!("CARGO_PKG_VERSION");
        return Some(format!("https://github.com/{repository}/blob/v{version}"));
    }
    Some(format!(
        "{}/{}/blob/{}",
        variable_value("GITHUB_SERVER_URL")?,
        variable_value("GITHUB_ACTION_REPOSITORY")?,
        variable_value("GITHUB_ACTION_REF")?
    ))
}
