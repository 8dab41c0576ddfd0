//! Finds credentials in bytes, files, folders and git history. It makes no network call.

mod archive;
mod detect;
mod findings;
mod joining;
mod locate;
mod mask;
mod place;
pub mod rules;
pub mod sources;

pub use findings::{Findings, Unscanned};
pub use joining::join_places;
pub use locate::Secret;

use anyhow::Result;
use detect::Purpose;
use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;
use yoke_core::change::{Oid, Repo};
use yoke_core::domain::CheckResult;
use yoke_core::policy::secrets::SecretConfig;

/// A larger file or blob is reported as not scanned.
const MAX_FILE: usize = 1 << 30;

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
    fn is_empty(&self) -> bool {
        self.secrets.is_empty() && self.unscanned.is_empty()
    }

    /// The secrets that `other` does not hold on an equal line.
    pub fn beyond(&self, other: &Self) -> Vec<&Secret> {
        let mut held: HashMap<Occurrence, usize> = HashMap::new();
        for secret in &other.secrets {
            *held.entry(Occurrence::of(secret)).or_default() += 1;
        }
        let mut beyond = Vec::new();
        for secret in &self.secrets {
            // Each of `other`'s accounts for one, so a copy of a line is new.
            match held.get_mut(&Occurrence::of(secret)) {
                Some(left) if *left > 0 => *left -= 1,
                _ => beyond.push(secret),
            }
        }
        beyond
    }
}

/// What makes a secret the same one in two versions of a file.
#[derive(PartialEq, Eq, Hash)]
struct Occurrence<'a> {
    member: &'a str,
    value: &'a str,
    line: &'a str,
    allowed: bool,
    excused: bool,
}

impl<'a> Occurrence<'a> {
    fn of(secret: &'a Secret) -> Self {
        Self {
            member: &secret.member,
            value: &secret.value_digest,
            line: &secret.line_digest,
            allowed: secret.allowed_by.is_some(),
            excused: secret.is_excused(),
        }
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
            &detect::hits(text.as_bytes(), "", Purpose::Deployment, &self.config),
        )
    }

    /// Whether `text` holds anything that [`Self::mask`] would hide, such as a diff's hunk with its
    /// removed and context lines. Exemptions do not apply.
    pub fn holds_secret(&self, text: &str) -> bool {
        !detect::hits(text.as_bytes(), "", Purpose::Deployment, &self.config).is_empty()
    }

    /// Whether the settings leave `path` out.
    fn excludes(&self, path: &str) -> bool {
        self.config.exclude.matches(path)
    }

    /// Scans a file, and the files in it if it is an archive. `path` tells tests from the rest.
    fn scan(&self, path: &str, bytes: &[u8]) -> Scan {
        let mut secrets = Vec::new();
        let unscanned = archive::each_file(bytes, &mut |member, bytes| {
            let whole = format!("{path}{}", member.replace('!', "/"));
            for secret in locate::secrets(&whole, bytes, &self.config) {
                let member = member.to_owned();
                secrets.push(Secret { member, ..secret });
            }
        });
        Scan { secrets, unscanned }
    }

    /// The secrets that writing `new` over `old` would bring into the file at `path`.
    pub fn judge_edit(&self, path: &str, old: &[u8], new: &[u8]) -> CheckResult {
        let mut findings = Findings::new(self);
        if !findings.skips(path) {
            let mut scan = self.scan(path, new);
            if !scan.secrets.is_empty() {
                let held = self.scan(path, old).secrets;
                let held: HashSet<_> = held.iter().map(|secret| &secret.value_digest).collect();
                scan.secrets.retain(|it| !held.contains(&it.value_digest));
            }
            findings.file(path, &scan, None);
        }
        findings.into_result()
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
