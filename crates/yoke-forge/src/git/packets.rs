//! Git's packet lines: four hex digits of length, then the data.

use crate::http::Lost;
use anyhow::Result;

pub(super) const FLUSH: &[u8] = b"0000";
pub(super) const DELIMITER: &[u8] = b"0001";

pub(super) enum Packet<'a> {
    /// The end of a message.
    Flush,
    /// The end of a section.
    Delimiter,
    Data(&'a [u8]),
}

pub(super) fn line(text: &str) -> Vec<u8> {
    format!("{:04x}{text}\n", text.len() + 5).into_bytes()
}

/// Cuts a stream into packets, wherever its pieces end.
#[derive(Default)]
pub(super) struct Reader {
    pending: Vec<u8>,
    flushed: bool,
}

impl Reader {
    pub(super) fn feed(
        &mut self,
        bytes: &[u8],
        mut each: impl FnMut(Packet<'_>) -> Result<()>,
    ) -> Result<()> {
        self.pending.extend_from_slice(bytes);
        let mut rest = self.pending.as_slice();
        while let Some(digits) = rest.get(..4) {
            let length = str::from_utf8(digits)
                .ok()
                .and_then(|digits| usize::from_str_radix(digits, 16).ok());
            let (packet, length) = match length {
                Some(0) => (Packet::Flush, 4),
                Some(1) => (Packet::Delimiter, 4),
                Some(length @ 4..) if length > rest.len() => break,
                Some(length @ 4..) => (Packet::Data(&rest[4..length]), length),
                _ => {
                    return Err(Lost::NoReply(
                        "the reply is not git's (is GITHUB_SERVER_URL right?)".into(),
                    )
                    .into());
                }
            };
            self.flushed = matches!(packet, Packet::Flush);
            each(packet)?;
            rest = &rest[length..];
        }
        let used = self.pending.len() - rest.len();
        self.pending.drain(..used);
        Ok(())
    }

    /// Fails unless a whole message was read. A list that was cut short must not pass for a shorter one.
    pub(super) fn finish(&self) -> Result<(), Lost> {
        if !self.flushed || !self.pending.is_empty() {
            return Err(Lost::NoReply("the git server's reply was cut short".into()));
        }
        Ok(())
    }
}

pub(super) fn text(data: &[u8]) -> String {
    String::from_utf8_lossy(data).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_message_is_whole_only_with_its_last_byte() {
        let message = [&line("one")[..], DELIMITER, &line("two"), FLUSH].concat();
        let mut reader = Reader::default();
        let mut lines = Vec::new();
        for byte in &message {
            assert!(reader.finish().is_err());
            let fed = reader.feed(&[*byte], |packet| {
                if let Packet::Data(data) = packet {
                    lines.push(text(data));
                }
                Ok(())
            });
            fed.unwrap();
        }
        assert!(reader.finish().is_ok());
        assert_eq!(lines, ["one", "two"]);
    }
}
