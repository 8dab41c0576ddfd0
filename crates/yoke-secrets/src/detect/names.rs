//! Whether a name denotes a credential.

use super::Bytes;
use crate::rules::{RULES, Rule, Trigger};
use std::ops::Range;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    /// May be short, and chosen by a person.
    Password,
    /// Made by a machine, so long and random.
    Key,
    /// `key`, `token` or `auth` with nothing that says which: digests are named so too.
    Vague,
}

/// A word that ends in one of these names a password.
const PASSWORD_ENDINGS: &[u8] = b"password passwd passphrase passcode passwort pwd secret";
const PASSWORD_WORDS: &[u8] =
    b"pass pw psk sshpass dbpass requirepass storepass keypass masterauth";
const KEY_WORDS: &[u8] = b"credential credentials creds cred pat authorization";

/// After the credential's word, these keep the meaning: `API_KEY_PROD`, `tokenValue`.
const HARMLESS_ENDINGS: &[u8] = b"prod production live dev development staging stage qa test local ci value val \
    str string text b base hex raw plain old new current default primary secondary backup main admin v ro rw \
    eu us data";

/// Anywhere in a name, these make it something else than a secret.
const NEVER: &[u8] = b"public pub publishable hash hashed digest checksum fingerprint thumbprint sha md encrypted \
    crypted cipher ciphertext example sample dummy fake mock placeholder invalid wrong bad expired idempotency \
    idempotence csrf xsrf authenticity revision etag nonce salt expected masked";

/// Before `key` or `token`, these make it a secret.
const SECRET_KINDS: &[u8] = b"api secret private priv access auth authorization signing sign encryption encrypt \
    crypto master app application account service admin hmac jwt shared subscription consumer deploy write webhook \
    bot bearer refresh oauth personal license licence server session security registry upload ingest integration \
    management developer sas aes fernet root validation decryption";

/// Before `key` or `token`, these make it an identifier or a cursor.
const PLAIN_KINDS: &[u8] = b"cache partition primary sort foreign row object range hash index lookup unique routing \
    dedup dedupe storage s site search gpg pgp host ssh rsa dsa ecdsa verify verification next page pagination prev \
    previous continuation cursor marker sync cancel cancellation client request change lock task start end last \
    resume version state query map item entity record file asset image content project instrumentation translation \
    message event group shard kms data anon product tracking field block element creation lease fencing correlation trace delta skip socket websocket";

/// After a credential's word, these name something about it.
const PROPERTIES: &[u8] = b"id ids name names url uri path file dir type kind length len size count field header \
    param prefix suffix pattern regex format label arn ref version algorithm alg policy chars characters alphabet \
    charset hint error message endpoint address key token env var uuid guid identifier alias serial code reset input \
    selector class icon title sid contract mint commit rev tag sum";

pub(super) fn in_name(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'-')
}

pub(super) fn is_shouted(name: &[u8]) -> bool {
    !name.iter().any(u8::is_ascii_lowercase)
}

/// Prose writes a name as several words, such as `API key` and `page token`.
pub(super) fn with_word_before(text: &[u8], name: Range<usize>) -> Range<usize> {
    if text.before(name.start) != b' ' || split(&text[name.clone()]).nth(1).is_some() {
        return name;
    }
    let start = text.run_back(name.start - 1, 16, |byte| byte.is_ascii_alphanumeric());
    let word = &text[start..name.start - 1];
    let is_modifier = among(word, b"public pub private object");
    let says_more = [SECRET_KINDS, PLAIN_KINDS, NEVER]
        .iter()
        .any(|list| among(word, list));
    // In `public token = …` the first word is the language's, and in `Private key: …` the name's.
    if says_more && (!is_modifier || text[name.clone()].eq_ignore_ascii_case(b"key")) {
        start..name.end
    } else {
        name
    }
}

/// Whether a user and a password follow `name`, as arguments or as a pair.
pub(super) fn takes_login(name: &[u8]) -> bool {
    split(name).last().is_some_and(|word| {
        among(
            word,
            b"auth authentication credential credentials creds login",
        )
    })
}

/// Whether `name` is for a wallet's recovery phrase.
pub(super) fn takes_phrase(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.holds(b"mnemonic") || name.ends_with(b"phrase")
}

/// Whether `name` says "password", and not "secret", which also names a secret that is kept elsewhere.
pub(super) fn says_password(name: &[u8]) -> bool {
    let name = name.to_ascii_lowercase();
    name.holds(b"pass") || name.holds(b"pw")
}

/// Whether `name` says more than `token` or `session_key`, which in code are as often ids.
pub(super) fn says_secret(name: &[u8]) -> bool {
    says_password(name) || split(name).any(|word| among(word, b"api apikey secret access auth"))
}

/// Whether a bare `Key` in the section called `name` is a secret, as under `Jwt` in ASP.NET's settings.
pub(super) fn is_secret_section(name: &[u8]) -> bool {
    split(name).any(|word| {
        among(
            word,
            b"jwt token tokens auth authentication encryption crypto signing api aes hmac",
        )
    })
}

/// The words of an identifier or path: `dbAPIKey_2` has `db`, `API`, `Key` and `2`.
pub(super) fn split(name: &[u8]) -> impl Iterator<Item = &[u8]> {
    let mut at = 0;
    std::iter::from_fn(move || {
        at += name[at..].iter().position(u8::is_ascii_alphanumeric)?;
        let start = at;
        at += 1;
        while let Some(byte) = name.get(at).filter(|byte| byte.is_ascii_alphanumeric()) {
            let opens_word = !name[at - 1].is_ascii_uppercase()
                || name.get(at + 1).is_some_and(u8::is_ascii_lowercase);
            if byte.is_ascii_digit() != name[at - 1].is_ascii_digit()
                || (byte.is_ascii_uppercase() && opens_word)
            {
                break;
            }
            at += 1;
        }
        Some(&name[start..at])
    })
}

/// The words of a list that spaces separate.
pub(super) fn listed(list: &[u8]) -> impl Iterator<Item = &[u8]> {
    list.split(|byte| *byte == b' ')
}

/// Whether `word` is in such a list, in any letter case.
pub(super) fn among(word: &[u8], list: &[u8]) -> bool {
    listed(list).any(|listed| listed.eq_ignore_ascii_case(word))
}

pub(super) fn role(name: &[u8]) -> Option<Role> {
    // SonarQube takes its token as the login.
    if name.ends_with(b"sonar.login") {
        return Some(Role::Key);
    }
    let all: Vec<&[u8]> = split(name)
        .filter(|word| !word[0].is_ascii_digit())
        .collect();
    let kept = all
        .iter()
        .rposition(|word| word.len() > 1 && !among(word, HARMLESS_ENDINGS))?;
    let role = match ending(&all[..=kept]) {
        Some(role) => role,
        None => {
            // `PASSWORD_POSTGRES` and `API_KEY_ACME` end in whom they are for.
            let role = ending(&all[..kept])?;
            if role == Role::Vague || !is_shouted(name) || among(all[kept], PROPERTIES) {
                return None;
            }
            role
        }
    };
    // The public half of `NEXT_PUBLIC_…` is its whole point, and a dotted path's start says little.
    let last_part = match name.rsplit(|byte| *byte == b'.').next() {
        Some(part) if split(part).nth(1).is_some() => part,
        _ => name,
    };
    if split(last_part).any(|word| among(word, NEVER)) {
        return None;
    }
    Some(role)
}

/// The role that the last of `words` gives.
fn ending(words: &[&[u8]]) -> Option<Role> {
    let (last, before) = words.split_last()?;
    let last = last.to_ascii_lowercase();
    let ends_as_password = listed(PASSWORD_ENDINGS).any(|ending| last.ends_with(ending));
    if ends_as_password || among(&last, PASSWORD_WORDS) {
        return Some(Role::Password);
    }
    if among(&last, KEY_WORDS) {
        return Some(Role::Key);
    }
    // What is left is a key, a token or an `auth`, and the word before that says of which kind.
    let stem = ["key", "token", "auth"]
        .iter()
        .find_map(|word| last.strip_suffix(word.as_bytes()))?;
    let kind = if stem.is_empty() {
        before.last().copied().unwrap_or_default()
    } else {
        stem
    };
    match kind {
        b"" if last == b"token" => Some(Role::Key),
        b"" => Some(Role::Vague),
        _ if among(kind, SECRET_KINDS) => Some(Role::Key),
        _ if among(kind, PLAIN_KINDS) => None,
        _ if last.ends_with(b"token") => Some(Role::Key),
        _ => stem.is_empty().then_some(Role::Vague),
    }
}

/// The rule for a vendor that `name` names and whose format `value` has.
pub(super) fn vendor(name: &[u8], value: &[u8]) -> Option<&'static Rule> {
    let words: Vec<&[u8]> = split(name).collect();
    // A vendor's name may be written as two words, as in `SEND_GRID_KEY`.
    let pairs: Vec<Vec<u8>> = words.windows(2).map(<[_]>::concat).collect();
    for rule in RULES.iter().filter(|rule| rule.trigger == Trigger::Name) {
        let is_named = rule.literals().any(|literal| {
            let mut all = words.iter().copied().chain(pairs.iter().map(Vec::as_slice));
            all.any(|word| word.eq_ignore_ascii_case(literal.as_bytes()))
        });
        if is_named && rule.match_length(value) == Some(value.len()) {
            return Some(rule);
        }
    }
    None
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_is_a_credentials_by_its_last_telling_word() {
        for (name, expected) in [
            ("dbPassword", Some(Role::Password)),
            ("CLIENT_SECRET_PROD", Some(Role::Password)),
            ("PASSWORD_POSTGRES", Some(Role::Password)),
            ("apiKey", Some(Role::Key)),
            ("stripe_key", Some(Role::Vague)),
            ("PASSWORD_LENGTH", None),
            ("next_page_token", None),
            ("NEXT_PUBLIC_API_KEY", None),
        ] {
            assert_eq!(role(name.as_bytes()), expected, "{name}");
        }
    }
}
