//! Files in Git LFS, of which a commit holds only a pointer.

use anyhow::Result;
use git2::Repository;
use lazy_regex::regex_captures;
use sha2::{Digest, Sha256};
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader};
use std::path::{Path, PathBuf};

/// The format's own limit.
const MAX_POINTER: u64 = 1024;

#[derive(Debug, PartialEq, Eq)]
pub(super) struct Pointer {
    sha256: String,
    size: u64,
    /// Whether an extension of Git LFS must decode the stored content.
    encoded: bool,
}

impl Pointer {
    /// The pointer that the file at `path` holds, if it is one.
    pub(super) fn read(path: &Path) -> io::Result<Option<Self>> {
        if !path.is_file() || path.is_symlink() || path.metadata()?.len() >= MAX_POINTER {
            return Ok(None);
        }
        Ok(Self::parse(&String::from_utf8_lossy(&fs::read(path)?)))
    }

    fn parse(text: &str) -> Option<Self> {
        let (_, extensions, sha256, size) = regex_captures!(
            r"\Aversion https://(?:git-lfs|hawser)\.\S+\s+((?:ext-.*\s+)*)oid sha256:([0-9a-f]{64})\s+size ([0-9]+)\s*\z",
            text
        )?;
        Some(Self {
            sha256: sha256.to_owned(),
            size: size.parse().ok()?,
            encoded: !extensions.is_empty(),
        })
    }

    /// A file with the very content that this points to: in the clone's store, or `original`, which
    /// is the user's file of the same name and may be of any commit.
    pub(super) fn find(
        &self,
        source: &Repository,
        original: Option<&Path>,
    ) -> Result<Option<PathBuf>> {
        if self.encoded {
            return Ok(None);
        }
        let stored = self.place_in_store(source)?;
        for candidate in [Some(stored.as_path()), original].into_iter().flatten() {
            if self.points_to(candidate)? {
                return Ok(Some(candidate.to_owned()));
            }
        }
        Ok(None)
    }

    fn place_in_store(&self, source: &Repository) -> Result<PathBuf> {
        let store = match source.config()?.get_path("lfs.storage") {
            Ok(store) => store,
            Err(error) if error.code() == git2::ErrorCode::NotFound => "lfs".into(),
            Err(error) => return Err(error.into()),
        };
        let id = &self.sha256;
        let name = format!("objects/{}/{}/{id}", &id[..2], &id[2..4]);
        Ok(source.commondir().join(store).join(name))
    }

    fn points_to(&self, file: &Path) -> io::Result<bool> {
        if !file.is_file() || file.metadata()?.len() != self.size {
            return Ok(false);
        }
        let mut reader = BufReader::with_capacity(1 << 16, File::open(file)?);
        let mut hash = Sha256::new();
        loop {
            let chunk = reader.fill_buf()?;
            if chunk.is_empty() {
                return Ok(hex::encode(hash.finalize()) == self.sha256);
            }
            hash.update(chunk);
            let length = chunk.len();
            reader.consume(length);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn pointer_to(content: &str) -> String {
        let (id, size) = (hex::encode(Sha256::digest(content)), content.len());
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{id}\nsize {size}\n")
    }

    #[test]
    fn only_a_whole_pointer_is_one() {
        let text = pointer_to("total 4");
        assert_eq!(Pointer::parse(&text).unwrap().size, 7);
        assert_eq!(
            Pointer::parse(&text.replace('\n', "\r\n")),
            Pointer::parse(&text)
        );
        assert_eq!(Pointer::parse(&format!("A pointer reads:\n{text}")), None);
        assert_eq!(Pointer::parse(&text.replace("sha256:", "sha256:../")), None);
    }

    #[test]
    fn another_version_of_the_same_size_is_not_the_content() {
        let pointer = Pointer::parse(&pointer_to("total 4")).unwrap();
        let file = tempfile::NamedTempFile::new().unwrap();
        for (content, expected) in [("total 4", true), ("total 6", false)] {
            fs::write(&file, content).unwrap();
            assert_eq!(pointer.points_to(file.path()).unwrap(), expected);
        }
    }
}
