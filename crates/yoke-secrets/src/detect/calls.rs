//! A literal that stands where a credential goes: an argument of a call, or a flag of a command.

use super::link::Link;
use super::names::{Role, in_name};
use super::{Bytes, Purpose, Search, is_blank, is_quote, is_unquoted, literal, value};
use std::ops::Range;
use std::sync::LazyLock;
use yoke_core::rules;

const MAX_CALLEE: usize = 48;
/// How far the arguments of a call are read.
const MAX_ARGUMENTS: usize = 600;

struct Place {
    name: &'static str,
    role: Role,
    /// Positions or flags, with commas between them.
    slots: &'static str,
}

struct Table {
    calls: Vec<Place>,
    commands: Vec<Place>,
    /// A bit for the last three bytes of each callee, which turns most calls away.
    filter: [u64; 256],
}

static TABLE: LazyLock<Table> = LazyLock::new(|| {
    let mut table = Table {
        calls: Vec::new(),
        commands: Vec::new(),
        filter: [0; 256],
    };
    for line in include_str!("calls.txt").lines() {
        let mut columns = line.split_ascii_whitespace();
        let [kind, name, role, slots] = std::array::from_fn(|_| columns.next().unwrap_or_default());
        let role = if role == "key" {
            Role::Key
        } else {
            Role::Password
        };
        let place = Place { name, role, slots };
        match (kind, name.as_bytes().last_chunk()) {
            ("call", Some(&[a, b, c])) => {
                // An underscore may stand among them, as in `simple_bind_s`.
                for ending in [[a, b, c], [b, b'_', c], [b'_', b, c]] {
                    let slot = slot(ending);
                    table.filter[slot / 64] |= 1 << (slot % 64);
                }
                table.calls.push(place);
            }
            ("command", _) => table.commands.push(place),
            _ => {}
        }
    }
    table
});

fn slot([a, b, c]: [u8; 3]) -> usize {
    let lowered = u32::from_le_bytes([a, b, c, 0]) | 0x0020_2020;
    (lowered.wrapping_mul(0x9e37_79b1) >> 18) as usize
}

impl Search<'_> {
    /// Looks at the call whose arguments follow the byte at `opening`.
    pub(super) fn call(&mut self, opening: usize) {
        let (text, table) = (self.text, &*TABLE);
        let Some(ending) = text[..opening].last_chunk() else {
            return;
        };
        let slot = slot(*ending);
        if table.filter[slot / 64] >> (slot % 64) & 1 == 0 {
            return;
        }
        // Most calls have no string before their first closing bracket, or soon after it.
        let arguments = text.ahead(opening, MAX_ARGUMENTS);
        let closing = memchr::memchr(b')', arguments).unwrap_or(MAX_ARGUMENTS);
        if memchr::memchr3(b'"', b'\'', b'`', arguments.ahead(0, closing + 60)).is_none() {
            return;
        }
        let start = text.run_back(opening, MAX_CALLEE, |byte| {
            in_name(byte) || matches!(byte, b'.' | b':' | b'>')
        });
        let callee = dotted(&text[start..opening]);
        let Some(place) = table
            .calls
            .iter()
            .find(|it| callee.ends_with(it.name.as_bytes()))
        else {
            return;
        };
        let starts = argument_starts(text, opening);
        for position in place.slots.rsplit(',') {
            if let Some(at) = position.parse().ok().and_then(|at: usize| starts.get(at))
                && let Some(span) = literal::argument(text, *at, start)
                && self.fits(&text[span.clone()], place.role)
            {
                return self.found(rules::SECRET_CREDENTIAL_ARGUMENT, start, span);
            }
        }
    }

    /// Ruby calls with no brackets, as in `JWT.encode payload, "…"`.
    pub(super) fn call_without_brackets(&mut self, cue: Range<usize>) {
        let end = self
            .text
            .run(cue.start, 20, |byte| in_name(byte) || byte == b'.');
        if self.text.at(end) == b' ' {
            self.call(end);
        }
    }

    /// Hardhat's `accounts: ["0x…"]`, where an address has 40 digits and a private key 64.
    pub(super) fn wallet_accounts(&mut self, cue: Range<usize>) {
        let text = self.text;
        let start = text.run(cue.end, 40, |byte| {
            byte.is_ascii_whitespace() || is_quote(byte)
        });
        let end = text.run(start, 70, |byte| byte.is_ascii_alphanumeric());
        let key = &text[start..end];
        if text[..cue.start].ends_with(b"accoun")
            && key.len() == 66
            && key.starts_with(b"0x")
            && self.fits(key, Role::Key)
        {
            self.found(rules::SECRET_CREDENTIAL_ARGUMENT, cue.start, start..end);
        }
    }

    fn fits(&self, value: &[u8], role: Role) -> bool {
        let is_chosen = role == Role::Password
            && self.purpose != Purpose::Test
            && (value::is_typed_password(value) || value::is_app_password(value));
        !value::is_uuid(value) && (is_chosen || value::is_secret(value, role, self.purpose))
    }

    /// `mysql -pPASSWORD` and `redis-cli -a PASSWORD`. Other programs give such a flag a port or a path.
    pub(super) fn flag(&mut self, cue: Range<usize>) {
        let text = self.text;
        let start = text.run(cue.end, 2, |byte| is_blank(byte) || is_quote(byte));
        let end = text.run(start, 128, |byte| is_unquoted(byte) && byte != b'\\');
        if end - start < 8 {
            return;
        }
        let flag = text[cue.clone()].trim_ascii();
        let line = &text[command_start(text, cue.start)..cue.start];
        let is_known = TABLE.commands.iter().any(|command| {
            let mut words = line.split(|byte| !in_name(*byte));
            command.slots.split(',').any(|own| own.as_bytes() == flag)
                && words.any(|word| word.starts_with(command.name.as_bytes()))
        });
        if is_known && self.fits(&text[start..end], Role::Password) {
            self.found(
                rules::SECRET_GENERIC_SECRET_ASSIGNMENT,
                cue.start,
                start..end,
            );
        }
    }

    /// A session's cookie in a header, a flag or a dictionary, somewhere on the line after `cue`.
    pub(super) fn cookie(&mut self, cue: Range<usize>) {
        let text = self.text;
        let after = text.run(cue.end, 3, |byte| {
            byte == b's' || is_quote(byte) || byte == b']'
        });
        let link = text.at(text.run(after, 1, is_blank));
        if cue.start < self.done.cookie || !(matches!(link, b':' | b'=' | b',') || is_quote(link)) {
            return;
        }
        let end = text.run(after, 2048, |byte| byte != b'\n');
        self.done.cookie = end;
        let mut at = after;
        while at < end {
            let name = at..text.run(at, 48, |byte| in_name(byte) || byte == b'.');
            at = name.end + 1;
            if !names_a_session(&text[name.clone()]) {
                continue;
            }
            let span = match text.at(name.end) {
                b'=' => Some(
                    at..text.run(at, 1024, |byte| {
                        is_unquoted(byte) && !b";\\".contains(&byte)
                    }),
                ),
                _ if text.at(at) == b':' => literal::at(text, at + 1, Link::Argument, name.start),
                _ => None,
            };
            if let Some(span) = span
                && value::is_secret(&text[span.clone()], Role::Key, self.purpose)
            {
                self.found(rules::SECRET_CREDENTIAL_ARGUMENT, name.start, span);
            }
        }
    }
}

fn names_a_session(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.ends_with(b"sid") || name.holds(b"sess") || name.holds(b"remember")
}

/// The start of the command that holds `at`, over the lines that a backslash joins.
fn command_start(text: &[u8], at: usize) -> usize {
    let mut start = at;
    for _ in 0..6 {
        start = text.run_back(start, 120, |byte| byte != b'\n');
        if !text[..start].ends_with(b"\\\n") {
            break;
        }
        start -= 1;
    }
    start
}

/// A callee as the table spells it, with a dot at its start.
fn dotted(callee: &[u8]) -> Vec<u8> {
    let mut path = vec![b'.'];
    for byte in callee {
        match byte {
            b'_' | b'-' => {}
            b':' | b'>' | b'.' if path.ends_with(b".") => {}
            b':' | b'>' => path.push(b'.'),
            _ => path.push(byte.to_ascii_lowercase()),
        }
    }
    path
}

/// Where each of the first arguments starts.
fn argument_starts(text: &[u8], opening: usize) -> Vec<usize> {
    let mut starts = vec![opening + 1];
    let (mut depth, mut quote, mut is_escaped) = (0, None, false);
    for (&byte, at) in text
        .ahead(opening + 1, MAX_ARGUMENTS)
        .iter()
        .zip(opening + 1..)
    {
        match (quote, byte) {
            _ if is_escaped => is_escaped = false,
            (_, b'\\') => is_escaped = true,
            (Some(own), _) if own == byte => quote = None,
            (Some(_), _) => {}
            (None, _) if is_quote(byte) => quote = Some(byte),
            (None, b'(' | b'[' | b'{') => depth += 1,
            (None, b')' | b']' | b'}') if depth == 0 => break,
            (None, b')' | b']' | b'}') => depth -= 1,
            (None, b'\n') if text[opening] != b'(' => break,
            (None, b',') if depth == 0 && starts.len() == 4 => break,
            (None, b',') if depth == 0 => starts.push(at + 1),
            _ => {}
        }
    }
    starts
}
