//! Where the workflows get Yoke's actions from.

/// The repository that the templates name. Nobody publishes Yoke there.
pub(crate) const PLACEHOLDER: &str = "org/yoke-action";
/// The release workflow sets this to its own `OWNER/REPO`.
const RELEASED_FROM: Option<&str> = option_env!("YOKE_RELEASED_FROM");

/// `OWNER/REPO@REF`.
#[derive(Clone)]
pub(crate) struct ActionRef {
    repository: String,
    revision: String,
}

impl ActionRef {
    /// The text goes into YAML unquoted, so only plain characters are let through.
    pub(crate) fn parse(text: &str) -> Result<Self, String> {
        if let Some((repository, revision)) = text.split_once('@')
            && let Some((owner, name)) = repository.split_once('/')
            && is_plain(owner)
            && is_plain(name)
            && revision.split('/').all(is_plain)
        {
            return Ok(Self {
                repository: repository.to_owned(),
                revision: revision.to_owned(),
            });
        }
        Err("write it as OWNER/REPO@REF, such as acme/yoke-action@v1".into())
    }

    /// That of the release which this binary belongs to, else the placeholder.
    pub(crate) fn built_in() -> Self {
        Self {
            repository: RELEASED_FROM.unwrap_or(PLACEHOLDER).to_owned(),
            revision: format!("v{}", env!("CARGO_PKG_VERSION_MAJOR")),
        }
    }

    /// `template`, with this in the placeholder's place.
    pub(crate) fn fill(&self, template: &str) -> String {
        let Self {
            repository,
            revision,
        } = self;
        let mut text = template.to_owned();
        // The last is for the address of the settings' schema.
        for between in ["@", "/prove@", "/gate@", "/"] {
            text = text.replace(
                &format!("{PLACEHOLDER}{between}v1"),
                &format!("{repository}{between}{revision}"),
            );
        }
        text
    }

    /// What the user must know about workflows that use this.
    pub(crate) fn remark(&self) -> Option<String> {
        if self.repository == PLACEHOLDER {
            return Some(format!(
                "The workflows will not run as they are: `{PLACEHOLDER}` is a placeholder, since this is no released build. In each `uses:`, replace it with the repository that holds Yoke (`--action OWNER/REPO@REF` does)."
            ));
        }
        match Revision::of(&self.revision) {
            Revision::Other => Some(format!(
                "`{}` is no release's tag, so every job will compile Yoke. Prefer a tag such as `v1`.",
                self.revision
            )),
            Revision::Release | Revision::Commit => None,
        }
    }
}

fn is_plain(name: &str) -> bool {
    !name.is_empty()
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// What follows the `@`. Only a release's commit names a ready image and binaries.
pub(super) enum Revision {
    Release,
    /// Which may or may not be a release's.
    Commit,
    Other,
}

impl Revision {
    pub(super) fn of(revision: &str) -> Self {
        if revision.len() == 40 && revision.bytes().all(|byte| byte.is_ascii_hexdigit()) {
            return Self::Commit;
        }
        let Some(version) = revision.strip_prefix('v') else {
            return Self::Other;
        };
        let numbers: Result<Vec<u32>, _> = version.split('.').map(str::parse).collect();
        match numbers.as_deref() {
            Ok([_] | [_, _, _]) => Self::Release,
            _ => Self::Other,
        }
    }
}
