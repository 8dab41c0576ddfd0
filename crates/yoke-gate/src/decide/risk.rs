//! Which changes `approval.required: on-risk` may pass without a person.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Risk {
    Low,
    /// It is of a kind that always needs a person.
    #[default]
    High,
    /// It might be low, and nothing shows that. The text is a clause that says what is missing.
    Unproven(String),
}

/// What bears on a change's risk.
pub(crate) struct Profile {
    /// Whether its risk class and its security class are both low.
    pub is_classed_low: bool,
    pub has_item: bool,
    /// Whether it adds or changes an RFC or a plan, or may do so.
    pub changes_plans: bool,
    /// A renamed file is listed under both names.
    pub files: Vec<ChangedFile>,
    /// The test commands that the change calls for, and that the evidence does not show passing.
    pub unproven_commands: Vec<String>,
}

pub(crate) struct ChangedFile {
    pub path: String,
    pub kind: FileKind,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    Documentation,
    Licence,
    /// A manifest or lock file in which versions are all that changed.
    Bump,
    /// Any other edit of what is installed, or of how the project is built or tested.
    Build,
    /// A picture, or the plans' own files.
    Inert,
    /// Code or data that a stack's tests are run for.
    Tested,
    Untested,
}

pub(crate) fn assess(change: &Profile) -> Risk {
    // A change to a plan is a decision, which only a person can make.
    if !change.is_classed_low || change.changes_plans {
        return Risk::High;
    }
    let mut doubts = Vec::new();
    for ChangedFile { path, kind } in &change.files {
        match kind {
            FileKind::Documentation | FileKind::Bump => {}
            FileKind::Licence => doubts.push(format!("`{path}` is a licence")),
            // Passing tests prove nothing here, since the edit may decide what they do.
            FileKind::Build => doubts.push(format!(
                "the edit of `{path}` is not known to be a bump of versions alone"
            )),
            // With no work item, nobody has called the change low-risk, so its files must show it.
            _ if !change.has_item => return Risk::High,
            FileKind::Inert | FileKind::Tested => {}
            FileKind::Untested => doubts.push(format!("no tests are set up for `{path}`")),
        }
    }
    for command in &change.unproven_commands {
        doubts.push(format!("no evidence shows that `{command}` ran and passed"));
    }
    match doubts.into_iter().next() {
        Some(doubt) => Risk::Unproven(doubt),
        None => Risk::Low,
    }
}

pub(crate) fn is_documentation(path: &str) -> bool {
    let path = path.to_lowercase();
    has_extension(&path, &["md", "markdown", "rst", "adoc"])
        || (path.starts_with("docs/") && has_extension(&path, &["txt"]))
}

/// An SVG file can hold a script, so it is not among the pictures.
pub(crate) fn is_inert(path: &str) -> bool {
    path.starts_with(".cloverleaf/")
        || path.starts_with(".yoke/")
        || has_extension(&path.to_lowercase(), &["png", "jpg", "jpeg", "gif", "ico"])
}

fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, extension)| extensions.contains(&extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn change(has_item: bool, kind: FileKind) -> Profile {
        let path = "a".to_owned();
        Profile {
            is_classed_low: true,
            has_item,
            changes_plans: false,
            files: vec![ChangedFile { path, kind }],
            unproven_commands: Vec::new(),
        }
    }

    #[test]
    fn each_kind_of_file_passes_alone_only_as_far_as_something_vouches_for_it() {
        for (kind, without_item, with_item) in [
            (FileKind::Documentation, true, true),
            (FileKind::Bump, true, true),
            (FileKind::Inert, false, true),
            (FileKind::Tested, false, true),
            (FileKind::Untested, false, false),
            (FileKind::Build, false, false),
            (FileKind::Licence, false, false),
        ] {
            assert_eq!(assess(&change(false, kind)) == Risk::Low, without_item);
            assert_eq!(assess(&change(true, kind)) == Risk::Low, with_item);

            let mut unproven = change(true, kind);
            unproven.unproven_commands.push("make test".into());
            assert_ne!(assess(&unproven), Risk::Low, "{kind:?}");
        }
    }
}
