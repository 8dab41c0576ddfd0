//! Finds credentials in bytes, files, folders and git history. It makes no network call.

mod archive;
mod detect;
mod findings;
mod mask;
mod place;
pub mod rules;
pub mod sources;

pub use findings::{Findings, Unscanned};
pub use place::Secret;

use anyhow::Result;
use detect::Setting;
use std::collections::HashMap;
use std::sync::LazyLock;
use yoke_core::change::{Oid, Repo};
use yoke_core::policy::secrets::SecretConfig;

/// A larger file or blob is reported as not scanned.
pub const MAX_FILE: usize = 1 << 30;

/// One line of a log with its credentials hidden, by the built-in rules alone.
pub fn mask_line(line: &str) -> String {
    static BUILT_IN: LazyLock<Scanner> = LazyLock::new(|| Scanner {
        config: SecretConfig::default(),
    });
    BUILT_IN.mask(line)
}

/// Send + Sync, and cheap to make: the rules are shared, and each is compiled on its first hit.
#[derive(Clone)]
pub struct Scanner {
    config: SecretConfig,
}

/// What one file holds.
#[derive(Clone, Default)]
pub struct Scan {
    pub secrets: Vec<Secret>,
    pub unscanned: Vec<Unscanned>,
}

impl Scan {
    pub fn is_empty(&self) -> bool {
        self.secrets.is_empty() && self.unscanned.is_empty()
    }

    /// The secrets that `other` does not hold on an equal line.
    pub fn beyond(&self, other: &Self) -> Vec<&Secret> {
        fn key(secret: &Secret) -> (&str, &str, &str, bool) {
            (
                &secret.member,
                &secret.value_digest,
                &secret.line_digest,
                secret.allowed_by.is_some(),
            )
        }
        let mut held: HashMap<_, Vec<_>> = HashMap::new();
        for secret in &other.secrets {
            held.entry(key(secret)).or_default().push(secret);
        }
        self.secrets
            .iter()
            .filter(|secret| held.get_mut(&key(secret)).and_then(Vec::pop).is_none())
            .collect()
    }
}

impl Scanner {
    pub fn new(config: &SecretConfig) -> Result<Self> {
        Ok(Self {
            config: config.clone(),
        })
    }

    /// `text` with each secret's value replaced, and its lines left where they are. Exemptions do
    /// not apply: an accepted secret is hidden like any other.
    pub fn mask(&self, text: &str) -> String {
        mask::text(
            text,
            &detect::hits(text.as_bytes(), Setting::Live, &self.config),
        )
    }

    /// Whether `text` holds anything that [`Self::mask`] would hide, such as a diff's hunk with its
    /// removed and context lines. Exemptions do not apply.
    pub fn holds_secret(&self, text: &str) -> bool {
        !detect::hits(text.as_bytes(), Setting::Live, &self.config).is_empty()
    }

    /// Whether the settings leave `path` out.
    pub fn excludes(&self, path: &str) -> bool {
        self.config.exclude.matches(path)
    }

    /// Scans a file, and the files in it if it is an archive. `path` tells tests from the rest.
    pub fn scan(&self, path: &str, bytes: &[u8]) -> Scan {
        let mut secrets = Vec::new();
        let unscanned = archive::each_file(bytes, &mut |member, bytes| {
            let setting = Setting::of(path).max(Setting::of(member));
            secrets.extend(place::secrets(member, bytes, setting, &self.config));
        });
        Scan { secrets, unscanned }
    }

    /// Scans a blob of a repository. One that is too large is reported in the result.
    pub fn scan_blob(&self, repo: &Repo, path: &str, id: Oid) -> Result<Scan> {
        let name = self.mask(path);
        if repo.blob_size(&name, id)? > MAX_FILE {
            return Ok(Unscanned::too_large().into());
        }
        Ok(self.scan(path, &repo.blob(&name, id, MAX_FILE)?))
    }
}
