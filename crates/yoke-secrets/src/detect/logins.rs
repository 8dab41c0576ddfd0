//! Credentials in URLs, connection strings, HTTP headers and command lines.

use super::names::{Role, in_name};
use super::{Bytes, Purpose, Search, encoded, is_base64, is_quote, is_unquoted, literal, value};
use percent_encoding::percent_decode;
use std::ops::Range;
use yoke_core::rules;

const MAX_USER_INFO: usize = 400;

impl Search<'_> {
    /// `scheme://user:password@host`, with the colon of `://` at `colon`.
    pub(super) fn url(&mut self, colon: usize) {
        let text = self.text;
        let start = text.run(colon + 1, 4, |byte| byte == b'/' || byte == b'\\');
        let authority = &text[start..text.run(start, MAX_USER_INFO, in_authority)];
        let Some(at) = memchr::memrchr(b'@', authority) else {
            return;
        };
        let split = memchr::memchr(b':', &authority[..at]).unwrap_or(at);
        let host = &authority[at + 1..authority.run(at + 1, 255, |byte| {
            byte.is_ascii_alphanumeric() || b".-_".contains(&byte)
        })];
        let password: Vec<u8> = percent_decode(&authority[(split + 1).min(at)..at]).collect();
        // Sentry's DSN is meant to be public; it ends in a project's number.
        let path = start + authority.len() + 1;
        if password.is_empty() && (host.holds(b"sentry") || text.at(path).is_ascii_digit()) {
            return;
        }
        // `https://KEY@…` and `https://KEY:x-oauth-basic@…` put the key first.
        let (span, role, password) = match &password[..] {
            b"" | b"x" | b"X" | b"x-oauth-basic" => {
                (start..start + split, Role::Key, authority[..split].to_vec())
            }
            _ => (start + split + 1..start + at, Role::Password, password),
        };
        // On a developer's own machine, as in a test, only a random password counts.
        let is_local = host == b"localhost" || host.starts_with(b"127.");
        let purpose = if is_local {
            Purpose::Test
        } else {
            self.purpose
        };
        let chosen = role == Role::Password
            && purpose != Purpose::Test
            && is_real_host(host)
            && value::is_chosen(&password, false);
        // A UUID in the user's place is an account's id.
        let is_id = role == Role::Key && value::is_uuid(&password);
        if chosen || (!is_id && value::is_secret(&password, role, purpose)) {
            let scheme = text.run_back(colon, 32, |byte| {
                byte.is_ascii_alphanumeric() || byte == b'+'
            });
            self.found(rules::SECRET_CREDENTIALED_CONN_STRING, scheme, span);
        }
    }

    pub(super) fn bearer(&mut self, cue: Range<usize>) {
        let end = self.text.run(cue.end, 4096, |byte| {
            is_base64(byte) || b"-_.~=|".contains(&byte)
        });
        let token = &self.text[cue.end..end];
        let is_secret = match value::is_uuid(token) {
            true => self.purpose != Purpose::Test && value::is_random_uuid(token),
            false => value::is_secret(token, Role::Key, self.purpose),
        };
        if is_secret {
            self.found(rules::SECRET_BEARER_TOKEN, cue.start, cue.end..end);
        }
    }

    pub(super) fn basic(&mut self, cue: Range<usize>) {
        let end = self
            .text
            .run(cue.end, 1024, |byte| is_base64(byte) || byte == b'=');
        if encoded::as_text(&self.text[cue.end..end])
            .is_some_and(|pair| value::is_login(&pair, self.purpose))
        {
            self.found(rules::SECRET_BASIC_AUTH, cue.start, cue.end..end);
        }
    }

    /// `curl -u user:password`.
    pub(super) fn user_flag(&mut self, cue: Range<usize>) {
        let start = self
            .text
            .run(cue.end, 2, |byte| is_quote(byte) || byte == b'\\');
        let end = self
            .text
            .run(start, 256, |byte| is_unquoted(byte) && byte != b'\\');
        if value::is_login(&self.text[start..end], self.purpose) {
            self.found(rules::SECRET_BASIC_AUTH, cue.start, start..end);
        }
    }

    /// SQL's `IDENTIFIED BY 'password'`, and PowerShell's `ConvertTo-SecureString 'password'`.
    pub(super) fn after_phrase(&mut self, cue: Range<usize>) {
        if is_quote(self.text.at(cue.end))
            && let Some(span) = literal::string(self.text, cue.end)
        {
            self.password(rules::SECRET_GENERIC_SECRET_ASSIGNMENT, cue.start, span);
        }
    }

    /// Go's `user:password@tcp(host)`, with its `@` at `at`.
    pub(super) fn go_dsn(&mut self, at: usize) {
        let start = self
            .text
            .run_back(at, 128, |byte| is_unquoted(byte) && byte != b':');
        if self.text.before(start) == b':' {
            self.password(rules::SECRET_CREDENTIALED_CONN_STRING, start, start..at);
        }
    }

    /// Oracle's `jdbc:oracle:thin:user/password@host`.
    pub(super) fn oracle(&mut self, cue: Range<usize>) {
        let user = self.text.run(cue.end, 64, in_name);
        let end = self
            .text
            .run(user, 128, |byte| is_unquoted(byte) && byte != b'@');
        if self.text.at(user) == b'/' && self.text.at(end) == b'@' {
            self.password(
                rules::SECRET_CREDENTIALED_CONN_STRING,
                cue.start,
                user + 1..end,
            );
        }
    }

    /// A line of `.pgpass`: `host:5432:database:user:password`.
    pub(super) fn pgpass(&mut self, cue: Range<usize>) {
        let database = pgpass_field_end(self.text, cue.end);
        let user = pgpass_field_end(self.text, database + 1);
        if self.text.at(database) == b':' && self.text.at(user) == b':' {
            self.password(
                rules::SECRET_CREDENTIALED_CONN_STRING,
                cue.start,
                user + 1..pgpass_field_end(self.text, user + 1),
            );
        }
    }

    /// The `sig` of an Azure shared access signature.
    pub(super) fn signature(&mut self, cue: Range<usize>) {
        let text = self.text;
        let end = text.run(cue.end, 100, |byte| {
            is_base64(byte) || byte == b'%' || byte == b'='
        });
        let signature = &text[cue.end..end];
        // Every such URL also names the version of the service.
        let around = text.ahead(cue.start.saturating_sub(300), 600);
        if signature.len() >= 43
            && around.holds(b"sv=20")
            && value::is_secret(signature, Role::Key, self.purpose)
        {
            self.found(rules::SECRET_AZURE_SAS_SIGNATURE, cue.start, cue.end..end);
        }
    }
}

/// Whether `byte` can be in the part of a URL that has the user, the password and the host.
fn in_authority(byte: u8) -> bool {
    is_unquoted(byte) && !matches!(byte, b'/' | b'\\')
}

fn pgpass_field_end(text: &[u8], start: usize) -> usize {
    text.run(start, 128, |byte| byte.is_ascii_graphic() && byte != b':')
}

/// A server that others could reach, and that no manual made up.
fn is_real_host(host: &[u8]) -> bool {
    let made_up: [&[u8]; 9] = [
        b"example",
        b"localhost",
        b"127.0.",
        b"0.0.0.0",
        b"host",
        b"domain",
        b"your",
        b"test",
        b"proxy",
    ];
    host.contains(&b'.') && !made_up.iter().any(|word| host.holds(word))
}
