//! A value given to a credential's name, in the syntax of any common language or settings file.

use super::link::{self, Link};
use super::names::{self, Role, in_name};
use super::{Bytes, Purpose, Search, context, is_blank, is_quote, literal, value};
use percent_encoding::percent_decode;
use std::borrow::Cow;
use std::ops::Range;
use yoke_core::rules;

const MAX_NAME: usize = 64;

impl Search<'_> {
    /// Looks at the name that holds the word at `cue`.
    pub(super) fn assignment(&mut self, cue: Range<usize>) {
        let text = self.text;
        if cue.start < self.done.name {
            return;
        }
        let mut end = text.run(cue.end, MAX_NAME, in_name);
        // In a properties file the name goes on, as in `secret.key.base=`.
        if text.at(end) == b'.' {
            let whole = text.run(end, MAX_NAME, |byte| in_name(byte) || byte == b'.');
            if matches!(
                text.at(text.run(whole, 1, |byte| byte == b' ')),
                b'=' | b':'
            ) {
                end = whole;
            }
        }
        self.done.name = end;
        let start = text.run_back(cue.start, MAX_NAME, |byte| in_name(byte) || byte == b'.');
        // The `n` of `\n` is no part of the name.
        let start = (start + usize::from(text.before(start) == b'\\')).min(cue.start);
        let Some((link, at)) = link::after(text, start..end) else {
            return;
        };
        // What a test compares with is a result, and opens nothing.
        if self.purpose == Purpose::Test && text[..at].ends_with(b"==") {
            return;
        }
        if self.login_pair(start..end, at) {
            return;
        }
        if let Some(span) = literal::at(text, at, link, start) {
            self.judge(start..end, span, link);
        }
        if link != Link::Blank {
            self.spaced_value(start..end, at);
        }
    }

    /// The few kinds of value that may have spaces in them.
    fn spaced_value(&mut self, name: Range<usize>, at: usize) {
        let text = self.text;
        let start = text.run(at, 4, |byte| is_blank(byte) || is_quote(byte));
        let word = &text[name.clone()];
        let end = text.run(start, 20, |byte| {
            byte.is_ascii_lowercase() || matches!(byte, b' ' | b'-')
        });
        let is_closed = is_quote(text.at(end)) || matches!(text.at(end), b'\r' | b'\n' | b'<');
        if matches!(end - start, 16 | 19) && is_closed {
            if names::says_password(word)
                && value::is_app_password(&text[start..end])
                && names::role(word) == Some(Role::Password)
            {
                self.found(
                    rules::SECRET_GENERIC_SECRET_ASSIGNMENT,
                    name.start,
                    start..end,
                );
            }
        } else if end - start == 20 && names::takes_phrase(word) {
            self.recovery_phrase(name.start, at);
        } else if word.ends_with(b"_SALT") || word.ends_with(b"_KEY") {
            self.wordpress_salt(name.start, at);
        }
    }

    /// WordPress defines its keys as 64 of any characters.
    fn wordpress_salt(&mut self, name: usize, at: usize) {
        let text = self.text;
        let start = text.run(at, 24, is_blank) + 1;
        let end = text.run(start, 66, |byte| byte != b'\'' && byte != b'\n');
        let is_defined = text[name.saturating_sub(10)..name].holds(b"define(");
        if is_defined
            && end - start == 64
            && text.at(end) == b'\''
            && value::looks_random(&text[start..end])
        {
            self.found(rules::SECRET_GENERIC_SECRET_ASSIGNMENT, name, start..end);
        }
    }

    /// `auth=("user", "password")` and `Credentials("user", "password")`. Says whether it is one.
    fn login_pair(&mut self, name: Range<usize>, at: usize) -> bool {
        let text = self.text;
        let opening = text.run(at, 2, |byte| matches!(byte, b' ' | b'(' | b'['));
        if !is_quote(text.at(opening)) || !matches!(text.before(opening), b'(' | b'[') {
            return false;
        }
        let Some(user) = literal::string(text, opening) else {
            return false;
        };
        if text.at(user.end + 1) != b',' {
            return false;
        }
        let Some(password) = literal::at(text, user.end + 2, Link::Argument, name.start) else {
            return false;
        };
        if !names::takes_login(&text[name.clone()]) {
            return false;
        }
        self.password(rules::SECRET_BASIC_AUTH, name.start, password);
        true
    }

    fn judge(&mut self, name: Range<usize>, span: Range<usize>, link: Link) {
        let text = self.text;
        let in_query = literal::in_query(text, name.start);
        let value: Cow<[u8]> = if in_query {
            percent_decode(&text[span.clone()]).into()
        } else {
            text[span.clone()].into()
        };
        if !value::may_be_secret(&value) {
            return;
        }
        let name = names::with_word_before(text, name);
        let from = name.start;
        // In an ARN, what follows `secret:` is the secret's name.
        if text.before(from) == b':' && text[from.saturating_sub(64)..from].holds(b"arn:aws") {
            return;
        }
        let name = &text[name];
        let role = match names::role(name) {
            Some(Role::Vague) if in_query => Role::Key,
            Some(role) => role,
            None => return,
        };
        if link == Link::Blank
            && !is_quote(text.before(span.start))
            && !stands_out_of_prose(name, &value)
        {
            return;
        }
        if let Some(rule) = names::vendor(name, &value) {
            if value::could_be_random(&value) && !value::is_placeholder(&value) {
                self.found_in_context(rule, from, span);
            }
            return;
        }
        let role = match role {
            // A bare `key` is a map's key far more often than a cipher's.
            Role::Vague if name.eq_ignore_ascii_case(b"key") && name != b"KEY" => {
                if self.purpose == Purpose::Live
                    || !names::is_secret_section(context::parent_key(text, from))
                {
                    return;
                }
                Role::Key
            }
            // `DJANGO_KEY` with 32 characters is a key, though its name does not say which.
            Role::Vague
                if self.purpose != Purpose::Test
                    && names::is_shouted(name)
                    && value.len() == 32 =>
            {
                Role::Key
            }
            role => role,
        };
        let is_secret = if value::is_uuid(&value) {
            let is_named = match self.purpose {
                Purpose::Deployment => true,
                Purpose::Settings => {
                    names::says_secret(name) || !name.to_ascii_lowercase().holds(b"session")
                }
                Purpose::Live => names::says_secret(name),
                Purpose::Test => false,
            };
            is_named && role != Role::Vague && value::is_random_uuid(&value)
        } else {
            value::is_secret(&value, role, self.purpose)
                || (role == Role::Password
                    && names::says_password(name)
                    && self.is_chosen_here(&value, is_quote(text.before(span.start))))
        };
        if is_secret {
            self.found(rules::SECRET_GENERIC_SECRET_ASSIGNMENT, from, span);
        }
    }

    /// In code, such a value is as often a name. In settings it can only be the password.
    fn is_chosen_here(&self, value: &[u8], is_quoted: bool) -> bool {
        match self.purpose {
            Purpose::Deployment => {
                value::is_typed_password(value)
                    || (value.len() >= 10 && value::is_chosen(value, false))
            }
            Purpose::Settings => value::is_typed_password(value),
            Purpose::Live => {
                is_quoted && value::is_words_and_number(value) && value::is_typed_password(value)
            }
            Purpose::Test => false,
        }
    }
}

/// With only blanks after the name, the value may be the next word of a sentence, or a commit's id.
fn stands_out_of_prose(name: &[u8], value: &[u8]) -> bool {
    let is_commit = value.len() <= 40
        && !matches!(value.len(), 16..=32)
        && value.iter().all(u8::is_ascii_hexdigit);
    let is_word = name.iter().all(u8::is_ascii_lowercase);
    let is_bold = value.starts_with(b"**");
    if is_bold || (is_commit && is_word) {
        return false;
    }
    value::looks_random(value) && !value.contains(&b'(')
}
