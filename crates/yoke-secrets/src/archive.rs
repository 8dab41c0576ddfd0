//! Opens gzip, tar and zip files in memory, within limits. Content decides, never a file's name.

use super::Unscanned;
use std::io::{self, Cursor, Read};

const MAX_DEPTH: usize = 6;
/// For one file and all the archives nested in it.
const MAX_EXPANDED: usize = 256 << 20;
const MAX_MEMBERS: usize = 100_000;

/// Formats that hide their content and that Yoke cannot open.
const SEALED: [(&[u8], &str); 6] = [
    (b"\xfd7zXZ\0", "xz"),
    (b"BZh", "bzip2"),
    (b"\x28\xb5\x2f\xfd", "zstd"),
    (b"7z\xbc\xaf\x27\x1c", "7z"),
    (b"Rar!\x1a\x07", "rar"),
    (b"\x04\x22\x4d\x18", "lz4"),
];

/// Calls `visit` with each plain file's name in the archive, as `!a.tar!b.txt`, and its bytes. A
/// file that is no archive has the empty name. Gives what could not be opened.
pub(crate) fn each_file(bytes: &[u8], visit: &mut dyn FnMut(&str, &[u8])) -> Vec<Unscanned> {
    let mut walk = Walk {
        visit,
        unscanned: Vec::new(),
        bytes_left: MAX_EXPANDED,
        members_left: MAX_MEMBERS,
    };
    walk.file("", bytes, 0);
    walk.unscanned
}

enum Format {
    Gzip,
    Tar,
    Zip,
}

impl Format {
    fn of(bytes: &[u8]) -> Option<Self> {
        if bytes.starts_with(b"\x1f\x8b\x08") {
            Some(Self::Gzip)
        } else if bytes.starts_with(b"PK\x03\x04") {
            Some(Self::Zip)
        } else if bytes.get(257..262) == Some(b"ustar") && bytes[..257].contains(&0) {
            // Text may have that word at that place too, but no zero before it.
            Some(Self::Tar)
        } else {
            None
        }
    }
}

/// Why an archive was not scanned to its end.
#[derive(Debug, thiserror::Error)]
enum OpenError {
    #[error("archives nest more than {MAX_DEPTH} deep in it")]
    TooDeep,
    #[error("it holds more than {MAX_MEMBERS} files")]
    TooManyMembers,
    #[error("it expands to more than {} MiB", MAX_EXPANDED >> 20)]
    TooLarge,
    #[error("there is too little memory to expand it")]
    OutOfMemory,
    #[error("the archive is damaged")]
    Damaged,
}

impl From<io::Error> for OpenError {
    fn from(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::OutOfMemory => Self::OutOfMemory,
            _ => Self::Damaged,
        }
    }
}

struct Walk<'a> {
    visit: &'a mut dyn FnMut(&str, &[u8]),
    unscanned: Vec<Unscanned>,
    bytes_left: usize,
    members_left: usize,
}

impl Walk<'_> {
    fn file(&mut self, name: &str, bytes: &[u8], depth: usize) {
        let Some(format) = Format::of(bytes) else {
            self.unscanned.extend(hidden_content(name, bytes));
            return (self.visit)(name, bytes);
        };
        let opened = match format {
            _ if depth == MAX_DEPTH => Err(OpenError::TooDeep),
            Format::Gzip => self.gzip(name, bytes, depth + 1),
            Format::Tar => self.tar(name, bytes, depth + 1),
            Format::Zip => self.zip(name, bytes, depth + 1),
        };
        let Err(error) = opened else { return };
        self.unscanned.push(match error {
            OpenError::Damaged => Unscanned::sealed(name, error.to_string()),
            _ => Unscanned::failed(name, error.to_string()),
        });
        // Text behind a false signature is still text.
        (self.visit)(name, bytes);
    }

    fn gzip(&mut self, name: &str, bytes: &[u8], depth: usize) -> Result<(), OpenError> {
        self.member(name, flate2::bufread::MultiGzDecoder::new(bytes), depth)
    }

    fn tar(&mut self, name: &str, bytes: &[u8], depth: usize) -> Result<(), OpenError> {
        let mut archive = tar::Archive::new(bytes);
        archive.set_ignore_zeros(true);
        for entry in archive.entries()? {
            let entry = entry?;
            let name = format!("{name}!{}", String::from_utf8_lossy(&entry.path_bytes()));
            self.member(&name, entry, depth)?;
        }
        Ok(())
    }

    fn zip(&mut self, name: &str, bytes: &[u8], depth: usize) -> Result<(), OpenError> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(io::Error::from)?;
        (self.visit)(name, archive.comment());
        let mut sealed = false;
        for index in 0..archive.len() {
            let Ok(entry) = archive.by_index(index) else {
                sealed = true;
                continue;
            };
            let name = format!("{name}!{}", String::from_utf8_lossy(entry.name_raw()));
            self.member(&name, entry, depth)?;
        }
        if sealed {
            self.unscanned.push(Unscanned::sealed(
                name,
                "some members are encrypted, or packed in an unusual way",
            ));
        }
        Ok(())
    }

    /// What was read before an error or a limit is scanned all the same.
    fn member(&mut self, name: &str, mut reader: impl Read, depth: usize) -> Result<(), OpenError> {
        if self.members_left == 0 {
            return Err(OpenError::TooManyMembers);
        }
        self.members_left -= 1;
        let mut bytes = Vec::new();
        let read = reader
            .by_ref()
            .take(self.bytes_left as u64)
            .read_to_end(&mut bytes);
        // Reading the byte too many into `bytes` would double its memory.
        let fits = bytes.len() < self.bytes_left || !matches!(reader.read(&mut [0]), Ok(1));
        self.bytes_left -= bytes.len();
        self.file(name, &bytes, depth);
        if !fits {
            return Err(OpenError::TooLarge);
        }
        read?;
        Ok(())
    }
}

/// What a file that Yoke does not open keeps from the scan, if anything.
fn hidden_content(name: &str, bytes: &[u8]) -> Option<Unscanned> {
    for (signature, format) in SEALED {
        if bytes.starts_with(signature) {
            return Some(Unscanned::sealed(
                name,
                format!("Yoke cannot open {format} files"),
            ));
        }
    }
    if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
        return Some(Unscanned::in_lfs(name));
    }
    None
}
