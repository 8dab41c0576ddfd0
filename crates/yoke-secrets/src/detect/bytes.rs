//! Reads the bytes around a position, and sorts bytes into classes.

/// Outside the text, a byte reads as a line end.
pub(super) trait Bytes {
    fn at(&self, index: usize) -> u8;
    fn before(&self, index: usize) -> u8;
    /// The end of the run from `start`, of at most `most` bytes.
    fn run(&self, start: usize, most: usize, class: impl Fn(u8) -> bool) -> usize;
    /// The start of the run that ends at `end`, of at most `most` bytes.
    fn run_back(&self, end: usize, most: usize, class: impl Fn(u8) -> bool) -> usize;
    /// At most `most` bytes from `start`.
    fn ahead(&self, start: usize, most: usize) -> &[u8];
    fn holds(&self, part: &[u8]) -> bool;
}

impl Bytes for [u8] {
    fn at(&self, index: usize) -> u8 {
        self.get(index).copied().unwrap_or(b'\n')
    }

    fn before(&self, index: usize) -> u8 {
        self.at(index.wrapping_sub(1))
    }

    fn run(&self, start: usize, most: usize, class: impl Fn(u8) -> bool) -> usize {
        start
            + self
                .ahead(start, most)
                .iter()
                .take_while(|byte| class(**byte))
                .count()
    }

    fn run_back(&self, end: usize, most: usize, class: impl Fn(u8) -> bool) -> usize {
        end - self[..end]
            .iter()
            .rev()
            .take(most)
            .take_while(|byte| class(**byte))
            .count()
    }

    fn ahead(&self, start: usize, most: usize) -> &[u8] {
        let rest = self.get(start..).unwrap_or_default();
        &rest[..rest.len().min(most)]
    }

    fn holds(&self, part: &[u8]) -> bool {
        self.windows(part.len())
            .any(|window| window[0] == part[0] && window == part)
    }
}

pub(super) fn is_base64(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'+' | b'/')
}

pub(super) fn is_quote(byte: u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'`')
}

pub(super) fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

/// A visible byte that ends no string.
pub(super) fn is_unquoted(byte: u8) -> bool {
    byte.is_ascii_graphic() && !is_quote(byte)
}
