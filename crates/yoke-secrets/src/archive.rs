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

struct Walk<'a> {
    visit: &'a mut dyn FnMut(&str, &[u8]),
    unscanned: Vec<Unscanned>,
    bytes_left: usize,
    members_left: usize,
}

impl Walk<'_> {
    fn file(&mut self, name: &str, bytes: &[u8], depth: usize) {
        let open = if bytes.starts_with(b"\x1f\x8b\x08") {
            Self::gzip
        } else if bytes.starts_with(b"PK\x03\x04") {
            Self::zip
        } else if bytes.get(257..262) == Some(b"ustar") && bytes[..257].contains(&0) {
            Self::tar
        } else {
            if let Some((_, format)) = SEALED.iter().find(|(magic, _)| bytes.starts_with(magic)) {
                self.unscanned.push(Unscanned::sealed(
                    name,
                    format!("Yoke cannot open {format} files"),
                ));
            } else if bytes.starts_with(b"version https://git-lfs.github.com/spec/") {
                self.unscanned.push(Unscanned::elsewhere(name));
            }
            return (self.visit)(name, bytes);
        };
        let opened = if depth < MAX_DEPTH {
            open(self, name, bytes, depth + 1)
        } else {
            Err(over_limit(format!(
                "archives nest more than {MAX_DEPTH} deep in it"
            )))
        };
        let Err(error) = opened else { return };
        self.unscanned.push(match error.kind() {
            io::ErrorKind::QuotaExceeded => Unscanned::failed(name, error.to_string()),
            io::ErrorKind::OutOfMemory => {
                Unscanned::failed(name, "there is too little memory to expand it")
            }
            _ => Unscanned::sealed(name, "the archive is damaged"),
        });
        // Text behind a false signature is still text.
        (self.visit)(name, bytes);
    }

    fn gzip(&mut self, name: &str, bytes: &[u8], depth: usize) -> io::Result<()> {
        self.member(name, flate2::bufread::MultiGzDecoder::new(bytes), depth)
    }

    fn tar(&mut self, name: &str, bytes: &[u8], depth: usize) -> io::Result<()> {
        let mut archive = tar::Archive::new(bytes);
        archive.set_ignore_zeros(true);
        for entry in archive.entries()? {
            let entry = entry?;
            let name = format!("{name}!{}", String::from_utf8_lossy(&entry.path_bytes()));
            self.member(&name, entry, depth)?;
        }
        Ok(())
    }

    fn zip(&mut self, name: &str, bytes: &[u8], depth: usize) -> io::Result<()> {
        let mut archive = zip::ZipArchive::new(Cursor::new(bytes))?;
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
    fn member(&mut self, name: &str, mut reader: impl Read, depth: usize) -> io::Result<()> {
        let left = self.members_left.checked_sub(1);
        self.members_left =
            left.ok_or_else(|| over_limit(format!("it holds more than {MAX_MEMBERS} files")))?;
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
            return Err(over_limit(format!(
                "it expands to more than {} MiB",
                MAX_EXPANDED >> 20
            )));
        }
        read.map(drop)
    }
}

fn over_limit(reason: String) -> io::Error {
    io::Error::new(io::ErrorKind::QuotaExceeded, reason)
}
