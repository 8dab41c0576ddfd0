//! Whether a value is a secret, or a placeholder, a reference, a digest or a dummy.

use super::chance::{evidence, unleet};
use super::names::{self, Role, listed};
use super::{Bytes, Purpose, encoded};

/// Too long to turn up in a random token by chance.
const DUMMY_WORDS: &[u8] =
    b"example placeholder changeme redacted dummy sample replace insert notreal xxxxxx secret \
    passw";

/// These count only in a token's longest part: its other parts may be account numbers.
const DUMMY_RUNS: &[u8] = b"deadbeef 12345678 abcdefg 0000000000";

/// These count only as whole words between separators.
const SHORT_DUMMY_WORDS: &[u8] =
    b"test testing fake mock your my here foo bar xxx xxxx xxxxx todo demo invalid not";

/// Parts of the credentials that vendors print in their manuals and ship in their emulators.
const DOCUMENTED: &[u8] =
    b"4eC39HqLyjWD BQokikJOvBiI 26PHem9AhJZv Eby8vdM02xNO C2y6yDjf5/R+ AAHdqTcvCH1v \
    16C7e42F292c 2YotnFZFEjr1 tGzv3JOkF0XG 7Fjfp0ZBr1Kt SlAV32hkKG gX1fBat3bV bAqhcVzrhy5c ac0974bec39a 59c6995e998f";

/// What people put in a password that guards nothing.
const WEAK_WORDS: &[u8] =
    b"pass pwd secret admin test user hunter qwert welcome letmein change strong secure abc \
    foo hello root troubador guest local dev token word temp thisis";

/// How password hashes, digests, cipher texts and resource names open.
const NOT_PLAIN: &[u8] = b"$1$ $2a$ $2b$ $2y$ $5$ $6$ $y$ $apr1$ $argon2 $pbkdf2 $scrypt $p$ pbkdf2 argon2 bcrypt \
    scrypt scram- crypt$ sha1 sha256 sha384 sha512 md5 {s {cipher} {bcrypt {argon {pbkdf {md5 {crypt magnet: enc[ enc( encrypted: vault: arn: urn: ssh- \
    ej[1: {aqaaa aqicah aqecah u2fsdgvkx1 aqaaancmnd8 $ansible_vault ref+ kms:";

/// Clearly made by chance.
pub(crate) fn looks_random(value: &[u8]) -> bool {
    evidence(value) >= (0.7 * value.len().min(40) as f32).max(11.0)
}

/// Not clearly written by a person: enough for a value that also has a vendor's format.
pub(super) fn could_be_random(value: &[u8]) -> bool {
    evidence(value) >= 0.35 * value.len().min(40) as f32 - 4.0
}

/// A quick test that the text at `at` opens with lower-case words.
pub(super) fn is_plain_word(text: &[u8], at: usize) -> bool {
    let head = text.ahead(at, 20);
    let head = &head[..head.run(0, 20, |byte| {
        byte.is_ascii_lowercase() || matches!(byte, b'_' | b'.')
    })];
    head.len() == 20 && head.iter().any(|byte| !byte.is_ascii_lowercase())
}

/// A quick test that spares most identifiers the slower ones.
pub(super) fn may_be_secret(value: &[u8]) -> bool {
    if is_plain_word(value, 0) && !value.iter().any(u8::is_ascii_digit) {
        return false;
    }
    let changes = value
        .array_windows()
        .filter(|[a, b]| a.is_ascii_lowercase() && b.is_ascii_uppercase())
        .count();
    let unbroken = value.len() >= 16 && value.iter().all(u8::is_ascii_alphabetic);
    value
        .iter()
        .any(|byte| byte.is_ascii_digit() || b"!@#%^&*+=?~$".contains(byte))
        || changes * 8 >= value.len()
        || unbroken
}

pub(super) fn names_a_dummy(value: &[u8]) -> bool {
    let lowered = value.to_ascii_lowercase();
    listed(DUMMY_WORDS)
        .filter(|word| word.len() > 5 || value.len() < 64)
        .any(|word| lowered.holds(word))
}

pub(super) fn is_placeholder(value: &[u8]) -> bool {
    let value = value.ahead(0, 512);
    let mut parts = value.split(|byte| b"-_.:/".contains(byte));
    let longest = parts
        .clone()
        .max_by_key(|part| part.len())
        .unwrap_or_default()
        .to_ascii_lowercase();
    names_a_dummy(value)
        || parts.any(|part| is_dummy_part(part, value.len()))
        || listed(DUMMY_RUNS).any(|run| longest.holds(run))
        || listed(DOCUMENTED).any(|part| value.holds(part))
}

/// In a long value, a part of three letters may spell a dummy word by chance.
fn is_dummy_part(part: &[u8], value_length: usize) -> bool {
    (part.len() > 3 || value_length < 24) && names::among(part, SHORT_DUMMY_WORDS)
}

pub(super) fn is_uuid(value: &[u8]) -> bool {
    let lengths = value.split(|byte| *byte == b'-').map(<[u8]>::len);
    lengths.eq([8, 4, 4, 4, 12])
        && value
            .iter()
            .all(|byte| byte.is_ascii_hexdigit() || *byte == b'-')
}

/// One that a generator made, and that no manual prints.
pub(super) fn is_random_uuid(value: &[u8]) -> bool {
    const PRINTED: &[u8] = b"123e4567 550e8400 3fa85f64 f47ac10b 6ba7b810 f81d4fae 497f6eca";
    is_uuid(value)
        && !names::among(&value[..8], PRINTED)
        && !is_placeholder(value)
        && could_be_random(value)
}

/// Four groups of four letters, as Google and Apple issue a password for an app.
pub(super) fn is_app_password(value: &[u8]) -> bool {
    let groups: Vec<_> = value.split(|byte| matches!(byte, b' ' | b'-')).collect();
    let letters = groups.concat();
    matches!(groups.len(), 1 | 4)
        && groups.iter().all(|group| group.len() * groups.len() == 16)
        && letters.iter().all(u8::is_ascii_lowercase)
        && evidence(&letters) > 12.0
        && !is_placeholder(value)
}

/// `user:password`, or `key:` as some APIs want it.
pub(super) fn is_login(pair: &[u8], purpose: Purpose) -> bool {
    memchr::memchr(b':', pair).is_some_and(|colon| match pair.len() - colon {
        1 | 2 => is_secret(&pair[..colon], Role::Key, purpose),
        _ => {
            let password = &pair[colon + 1..];
            is_secret(password, Role::Password, purpose)
                || purpose != Purpose::Test && is_typed_password(password)
        }
    })
}

pub(super) fn is_secret(value: &[u8], role: Role, purpose: Purpose) -> bool {
    if value.len() < 8
        || !value.iter().all(u8::is_ascii_graphic)
        || is_reference(value)
        || is_placeholder(value)
    {
        return false;
    }
    // Kubernetes and Docker keep passwords in base64, dummy ones too.
    if let Some(text) = encoded::as_text(value) {
        let text = text.trim_ascii_end();
        let role = if role == Role::Vague { Role::Key } else { role };
        // Their own rules judge a token or a publishable key, once it is decoded.
        if text.starts_with(b"eyJ") || text.starts_with(b"pk_") {
            return false;
        }
        return is_login(text, purpose)
            || !text.starts_with(b"{\"") && is_secret(text, role, purpose);
    }
    let is_token = value
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"-_+/=.~:|%".contains(byte));
    let mixed =
        value.iter().any(u8::is_ascii_lowercase) && value[1..].iter().any(u8::is_ascii_uppercase);
    // A word of another language is as surprising as a random one.
    let may_be_word = !mixed
        && !value.iter().any(u8::is_ascii_digit)
        && value
            .iter()
            .all(|byte| byte.is_ascii_alphabetic() || b"-_.".contains(byte));
    if !value.iter().any(u8::is_ascii_alphabetic)
        || may_be_word && evidence(value) < 2.0 * value.len().clamp(16, 128) as f32
    {
        return false;
    }
    match role {
        Role::Password if is_weak(value) && value.len() < 20 => evidence(value) > 30.0,
        Role::Password => looks_random(value) || purpose != Purpose::Test && is_chosen(value, true),
        Role::Key if is_token && purpose != Purpose::Test => {
            value.len() >= 16 && looks_random(value)
        }
        Role::Key => value.len() >= 20 && looks_random(value),
        Role::Vague => {
            is_token && (20..=128).contains(&value.len()) && mixed && looks_random(value)
        }
    }
}

/// A chosen password with a capital or a symbol, or words and a number. It counts where nothing else could stand.
pub(super) fn is_typed_password(value: &[u8]) -> bool {
    let is_dressed = value
        .iter()
        .any(|byte| byte.is_ascii_uppercase() || is_symbol(byte));
    value.len() >= 9
        && (is_dressed || is_words_and_number(value))
        && is_chosen(value, false)
        && !is_reference(value)
        && !is_algorithm(value)
}

/// Such as `summercanyon53`, which few names are.
pub(super) fn is_words_and_number(value: &[u8]) -> bool {
    let digits = value.iter().rev().take_while(|byte| byte.is_ascii_digit());
    value.len() >= 12 && (2..=4).contains(&digits.count())
}

/// Such as `HmacSHA256`, which stands beside a key in many calls.
fn is_algorithm(value: &[u8]) -> bool {
    names::split(value)
        .any(|word| names::among(word, b"sha aes rsa utf hmac md base oauth int uint float"))
}

/// A password that a person chose for real use: words, but with digits, and none of the usual dummies.
pub(super) fn is_chosen(value: &[u8], needs_symbol: bool) -> bool {
    let shortest = if needs_symbol { 10 } else { 8 };
    if !(shortest..=40).contains(&value.len()) || !value[0].is_ascii_alphabetic() {
        return false;
    }
    let has_symbol = value.iter().any(is_symbol);
    if needs_symbol && !(has_symbol && value.iter().any(u8::is_ascii_uppercase)) {
        return false;
    }
    // With dots and no symbol, it is a host or a field's path.
    let is_dated = value[0].is_ascii_uppercase() && is_words_and_number(value);
    let joiners: &[u8] = if has_symbol || is_dated {
        b"-_."
    } else {
        b"-_"
    };
    let is_typed = value
        .iter()
        .all(|byte| byte.is_ascii_alphanumeric() || is_symbol(byte) || joiners.contains(byte));
    is_typed
        && value.iter().any(u8::is_ascii_digit)
        && value.iter().any(u8::is_ascii_lowercase)
        && !is_weak(value)
        && !is_placeholder(value)
        && encoded::as_text(value).is_none()
}

fn is_symbol(byte: &u8) -> bool {
    b"!@#$%^&*".contains(byte)
}

fn is_weak(value: &[u8]) -> bool {
    let plain: Vec<u8> = value
        .iter()
        .map(|byte| unleet(*byte).to_ascii_lowercase())
        .collect();
    value.holds(b"123") || listed(WEAK_WORDS).any(|word| plain.holds(word))
}

/// A variable, a template, a pattern, an address or a hash: not the secret itself.
fn is_reference(value: &[u8]) -> bool {
    let is_path = value.starts_with(b"./") || value.starts_with(b"~/") || is_file_name(value);
    let is_wallet_address = value.len() == 42 && opens_with(value, b"0x");
    is_variable(value)
        || is_path
        || is_wallet_address
        || is_cipher_text(value)
        || is_escaped_text(value)
        || is_version(value)
        || listed(NOT_PLAIN).any(|start| opens_with(value, start))
        || is_pattern_or_address(value)
        || has_interpolation(value)
}

/// A SealedSecret opens with the length of its RSA block, and Google's KMS and Maven have marks too.
fn is_cipher_text(value: &[u8]) -> bool {
    let is_sealed = match encoded::from_base64(value.ahead(0, 4))[..] {
        [high @ (1 | 2), low @ (0 | 128), _] => {
            value.len() * 3 / 4 > usize::from(u16::from_be_bytes([high, low])) + 16
        }
        _ => false,
    };
    is_sealed
        || (value.len() >= 80 && value.starts_with(b"CiQA"))
        || (value.starts_with(b"{") && value.ends_with(b"=}"))
}

/// Percent escapes of letters beyond ASCII, as in a parser's test data.
fn is_escaped_text(value: &[u8]) -> bool {
    let escapes = value.iter().filter(|byte| **byte == b'%').count();
    escapes * 6 > value.len()
        && percent_encoding::percent_decode(value)
            .decode_utf8()
            .is_ok_and(|text| !text.is_ascii())
}

fn opens_with(value: &[u8], start: &[u8]) -> bool {
    value.ahead(0, start.len()).eq_ignore_ascii_case(start)
}

/// `$NAME`, or a name in `<>`, `{}`, `[]` or `%%`.
fn is_variable(value: &[u8]) -> bool {
    match value {
        [b'<', name @ .., b'>']
        | [b'{', name @ .., b'}']
        | [b'[', name @ .., b']']
        | [b'%', name @ .., b'%'] => is_variable_name(name),
        [b'$', name @ ..] => name
            .iter()
            .all(|byte| matches!(byte, b'A'..=b'Z' | b'0'..=b'9' | b'_')),
        _ => false,
    }
}

fn is_variable_name(name: &[u8]) -> bool {
    name.iter()
        .all(|byte| byte.is_ascii_alphanumeric() || b"_-.:[]".contains(byte))
}

/// A URL, a template, a regex, or a value that was cut short or masked.
fn is_pattern_or_address(value: &[u8]) -> bool {
    const MARKS: [&[u8]; 11] = [
        b"://", b"{{", b"...", b"***", b"sha256:", b"0-9]", b"\\d", b"\\w", b"\\x", b"\\u", b"[[",
    ];
    // Without a bracket, `a-z` may be chance.
    let has_range = value.contains(&b'[') && (value.holds(b"a-z") || value.holds(b"A-Z"));
    has_range || MARKS.iter().any(|mark| value.holds(mark))
}

/// `${name}` and its kin in other languages.
fn has_interpolation(value: &[u8]) -> bool {
    for (open, close) in [(b"${", b'}'), (b"$(", b')'), (b"#{", b'}'), (b"%(", b')')] {
        let Some(at) = memchr::memmem::find(value, open) else {
            continue;
        };
        let rest = &value[at + open.len()..];
        if memchr::memchr(close, rest).is_some_and(|end| is_variable_name(&rest[..end])) {
            return true;
        }
    }
    false
}

/// `1.2.3`, with whatever follows it.
fn is_version(value: &[u8]) -> bool {
    let start = value.run(0, 2, |byte| b"v^~=>".contains(&byte));
    let mut parts = value[start..].splitn(3, |byte| *byte == b'.');
    parts.next().is_some_and(is_short_number)
        && parts.next().is_some_and(is_short_number)
        && parts.next().is_some_and(|rest| rest.at(0).is_ascii_digit())
}

fn is_short_number(part: &[u8]) -> bool {
    (1..=4).contains(&part.len()) && part.iter().all(u8::is_ascii_digit)
}

fn is_file_name(value: &[u8]) -> bool {
    const EXTENSIONS: &[u8] =
        b"pem key json txt p12 pfx jks crt der pub yaml yml js html png svg com org";
    match memchr::memrchr(b'.', value) {
        Some(dot) => names::among(&value[dot + 1..], EXTENSIONS),
        None => false,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_reference_is_told_from_a_value_that_only_resembles_one() {
        for value in [
            "<db-name>",
            "$DB_NAME",
            "x${db.name}",
            "[a-z]{20}",
            "^1.22.3-rc",
            "id_rsa.pem",
        ] {
            assert!(is_reference(value.as_bytes()), "{value}");
        }
        for value in ["<a!b>", "$db!name", "x${a!b}", "qa-zq", "1.22", "id.rsa"] {
            assert!(!is_reference(value.as_bytes()), "{value}");
        }
    }
}
