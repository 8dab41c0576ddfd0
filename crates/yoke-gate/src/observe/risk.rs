//! Reads what bears on a change's risk from its files and its evidence.

use crate::decide::risk::{self, ChangedFile, FileKind, Profile, Risk};
use anyhow::Result;
use yoke_checks::CheckInput;
use yoke_core::change::{Content, Entry, EntryKind, FileChange, MAX_DIFF_FILE};
use yoke_core::input;
use yoke_core::policy::gate::Required;
use yoke_core::policy::stacks::Role;
use yoke_lang::{DependencyFile, Language};
use yoke_plans::source::features::Edit;
use yoke_plans::work::Class;

/// `input` has its evidence by now.
pub(super) fn of(input: &CheckInput) -> Risk {
    // Nothing else asks, and lock files are large.
    if input.policy.settings.approval.required != Required::OnRisk {
        return Risk::High;
    }
    match profile(input) {
        Ok(profile) => risk::assess(&profile),
        Err(error) => {
            tracing::warn!("cannot tell the change's risk: {error:#}");
            Risk::Unproven("a changed file could not be read".into())
        }
    }
}

fn profile(input: &CheckInput) -> Result<Profile> {
    let mut files = Vec::new();
    for file in &input.change.files {
        for path in file.paths() {
            let kind = kind_of(input, file, path)?;
            let path = path.to_owned();
            files.push(ChangedFile { path, kind });
        }
    }
    let mut unproven_commands = Vec::new();
    for stack in yoke_checks::tdd::affected(input) {
        if !yoke_checks::evidence::shows_passing(input, stack)? {
            unproven_commands.push(stack.binding.test_command.clone());
        }
    }
    Ok(Profile {
        is_classed_low: input.risk() == Class::Low && input.security() == Class::Low,
        has_item: input.item().is_some(),
        changes_plans: !yoke_checks::cloverleaf::planning(input)?.is_empty()
            || input.feature_edits.iter().any(Edit::redefines),
        files,
        unproven_commands,
    })
}

/// `path` is one of `file`'s names.
fn kind_of(input: &CheckInput, file: &FileChange, path: &str) -> Result<FileKind> {
    // A link or a submodule stands for other files than its name says.
    if !file.old.iter().chain(&file.new).all(Entry::is_file) {
        return Ok(FileKind::Untested);
    }
    if let Some(format) = DependencyFile::of(path)
        && is_bump(input, file, format)?
    {
        return Ok(FileKind::Bump);
    }
    let stack = input.policy.tests.stack_of(path);
    let role = stack.map(|stack| stack.role(path));
    if matches!(role, Some(Role::Manifest | Role::Runner))
        || yoke_lang::is_manifest(path)
        || yoke_lang::is_lock_file(path)
        || yoke_lang::is_build_file(path)
    {
        return Ok(FileKind::Build);
    }
    let is_code = Language::of(path).is_known();
    if !is_code && yoke_checks::kinds::is_licence(path) {
        return Ok(FileKind::Licence);
    }
    if risk::is_documentation(path) {
        return Ok(FileKind::Documentation);
    }
    Ok(match role {
        Some(Role::Source | Role::Test) => FileKind::Tested,
        // Code that is neither a stack's source nor its tests is not what those tests run.
        _ if is_code => FileKind::Untested,
        _ if risk::is_inert(path) => FileKind::Inert,
        Some(Role::Other) => FileKind::Tested,
        _ => FileKind::Untested,
    })
}

fn is_bump(input: &CheckInput, file: &FileChange, format: &DependencyFile) -> Result<bool> {
    let Some(new) = &file.new else {
        return Ok(false);
    };
    let old_kind = file.old.as_ref().map_or(EntryKind::File, |old| old.kind);
    if file.renamed_from().is_some()
        || new.kind != old_kind
        || !matches!(file.content, Content::Text(_))
    {
        return Ok(false);
    }
    let old = match &file.old {
        Some(old) => Some(text_of(input, old)?),
        None => None,
    };
    Ok(format.is_bump(old.as_deref(), &text_of(input, new)?))
}

fn text_of(input: &CheckInput, entry: &Entry) -> Result<String> {
    let bytes = input
        .change
        .repo
        .blob(&entry.path, entry.id, MAX_DIFF_FILE)?;
    Ok(input::text(&entry.path, &bytes)?)
}
