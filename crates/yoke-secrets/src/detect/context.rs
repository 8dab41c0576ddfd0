//! What the text around a value says of it: that it is meant to be published, or that it has expired.

use super::names::{self, among, in_name};
use super::{Bytes, Hit, HitKind, encoded, is_unquoted};
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};
use std::ops::Range;

/// How far a setting's neighbours are looked for.
const NEAR: usize = 700;
const MAX_URL: usize = 4096;

/// The other fields of Firebase's settings for web, Android and iOS.
const FIREBASE: [&[u8]; 8] = [
    b"authDomain",
    b"firebaseapp.com",
    b"messagingSenderId",
    b"mobilesdk_app_id",
    b"GCM_SENDER_ID",
    b"GOOGLE_APP_ID",
    b"\"current_key\"",
    b"firebaseConfig",
];

const DOCSEARCH: [&[u8]; 4] = [b"appId", b"lgolia", b"docsearch", b"DocSearch"];

/// Whether a browser or an app must be given this value, or it is a checksum.
pub(super) fn is_meant_for_git(text: &[u8], hit: &Hit) -> bool {
    let HitKind::BuiltIn(rule) = hit.kind else {
        return false;
    };
    let name = name_before(text, hit.span.start);
    let has_word = |list| names::split(name).any(|word| among(word, list));
    let is_plain_name = names::split(name).all(|word| among(word, b"api key current"));
    let near = text.ahead(hit.span.start.saturating_sub(NEAR), 2 * NEAR);
    let object = object_around(text, hit.span.start);
    if rule.name == "google-api-key" {
        // The same format opens Google's paid services, and such a key may stand right beside these.
        let is_for_maps =
            text[word_around(text, &hit.span)].holds(b"maps.googleapis.com/maps/api/js");
        return is_for_maps
            || (has_word(b"firebase") && !has_word(b"admin server gemini secret"))
            || (is_plain_name && FIREBASE.iter().any(|field| object.holds(field)));
    }
    if hit.contextual
        && hit.value.starts_with(b"Ag")
        && parent_key(text, hit.from) == b"encryptedData"
    {
        return true;
    }
    if !hit.contextual || !hit.value.iter().all(u8::is_ascii_hexdigit) {
        return false;
    }
    let is_search_key = (has_word(b"search docsearch") && has_word(b"algolia docsearch"))
        || (is_plain_name
            && object.holds(b"indexName")
            && DOCSEARCH.iter().any(|word| near.holds(word))
            && !near.holds(b"Crawler"));
    (is_search_key && hit.value.len() == 32 && !has_word(b"admin write")) || is_checksum(text, hit)
}

/// The text near `at`, as far as no brace ends its object, with the object's name.
fn object_around(text: &[u8], at: usize) -> &[u8] {
    let mut start = text.run_back(at, NEAR, |byte| byte != b'{' && byte != b'}');
    if text.before(start) == b'{' {
        start = text.run_back(start, 60, |byte| byte != b'\n');
    }
    &text[start..text.run(at, NEAR, |byte| byte != b'}')]
}

/// In a list of checksums, the names are those of messages or files.
fn is_checksum(text: &[u8], hit: &Hit) -> bool {
    let word = &text[word_around(text, &(hit.from..hit.from))];
    let is_path = text.before(hit.from) == b'/' && !word.holds(b"//") && !word.starts_with(b"/");
    // `prod/db/password` is a secret's name in many stores.
    let is_listed = word.contains(&b'.')
        || word.starts_with(b"checksum/")
        || text.ahead(0, NEAR).holds(b"checksums");
    let heading = parent_key(text, hit.from);
    matches!(hit.value.len(), 32 | 40 | 64)
        && ((is_path && is_listed) || among(heading, b"checksums hashes digests"))
}

/// The nearest name before `at` that is no XML tag.
fn name_before(text: &[u8], mut at: usize) -> &[u8] {
    for _ in 0..4 {
        let end = text.run_back(at, 40, |byte| !byte.is_ascii_alphanumeric());
        at = text.run_back(end, 64, in_name);
        let is_tag = text.before(at) == b'<' || text[..at].ends_with(b"</");
        if at < end && !is_tag && !among(&text[at..end], b"value string") {
            return &text[at..end];
        }
    }
    b"unknown"
}

/// The key of the nearest line above `at` that is indented less, in JSON or YAML.
pub(super) fn parent_key(text: &[u8], at: usize) -> &[u8] {
    let above = &text[at.saturating_sub(NEAR)..at];
    let mut lines = above.rsplit(|byte| *byte == b'\n');
    let own = lines.next().unwrap_or_default();
    let parent = match memchr::memrchr(b'{', own) {
        Some(brace) => Some(&own[..brace]),
        None => lines.find(|line| !line.trim_ascii().is_empty() && indent(line) < indent(own)),
    };
    let parent = parent.unwrap_or_default();
    let end = parent.run_back(parent.len(), 8, |byte| !byte.is_ascii_alphanumeric());
    &parent[parent.run_back(end, 64, in_name)..end]
}

fn indent(line: &[u8]) -> usize {
    line.len() - line.trim_ascii_start().len()
}

fn word_around(text: &[u8], span: &Range<usize>) -> Range<usize> {
    text.run_back(span.start, MAX_URL, is_unquoted)..text.run(span.end, MAX_URL, is_unquoted)
}

/// Whether it is a token or a signed link whose own date has passed.
pub(super) fn has_expired(text: &[u8], hit: &Hit) -> bool {
    let HitKind::BuiltIn(rule) = hit.kind else {
        return false;
    };
    let before = &text[hit.span.start.saturating_sub(24)..hit.span.start];
    let marks: [&[u8]; 5] = [
        b"X-Amz-",
        b"X-Goog-",
        b"AWSAccessKeyId=",
        b"sig=",
        b"token=",
    ];
    let end = match rule.name {
        "jwt" => token_expiry(&hit.value),
        // A vendor's own token outlives any link that carries it.
        _ if (hit.contextual || !before.holds(b"token="))
            && marks.iter().any(|mark| before.holds(mark)) =>
        {
            link_expiry(&String::from_utf8_lossy(
                &text[word_around(text, &hit.span)],
            ))
        }
        _ => None,
    };
    end.is_some_and(|end| end < Timestamp::now())
}

/// The claims of a JSON Web Token, with no white space.
pub(super) fn claims(token: &[u8]) -> Vec<u8> {
    let mut claims =
        encoded::from_base64(token.split(|byte| *byte == b'.').nth(1).unwrap_or_default());
    claims.retain(|byte| !byte.is_ascii_whitespace());
    claims
}

fn token_expiry(token: &[u8]) -> Option<Timestamp> {
    let claims: serde_json::Value = serde_json::from_slice(&claims(token)).ok()?;
    // Some issuers write 0 for "never".
    let seconds = claims["exp"].as_i64().filter(|seconds| *seconds > 0)?;
    Timestamp::from_second(seconds).ok()
}

fn link_expiry(url: &str) -> Option<Timestamp> {
    for vendor in ["X-Amz", "X-Goog"] {
        if let Some(date) = parameter(url, &format!("{vendor}-Date")) {
            let start = Offset::UTC
                .to_timestamp(DateTime::strptime("%Y%m%dT%H%M%SZ", date).ok()?)
                .ok()?;
            let seconds = parameter(url, &format!("{vendor}-Expires"))?.parse().ok()?;
            return start.checked_add(SignedDuration::from_secs(seconds)).ok();
        }
    }
    if let Some(end) = parameter(url, "se") {
        let day = end.get(..10)?.parse::<Date>().ok()?.tomorrow().ok()?;
        return Offset::UTC.to_timestamp(day.into()).ok();
    }
    // A smaller number is a duration, or something else.
    let end = parameter(url, "Expires").or(parameter(url, "e"))?;
    Timestamp::from_second(end.parse().ok().filter(|end| *end > 1_000_000_000)?).ok()
}

/// The plain start of a parameter's value.
fn parameter<'a>(url: &'a str, name: &str) -> Option<&'a str> {
    let mut fields = url.split(['?', '&', ';']);
    let value = fields.find_map(|field| field.strip_prefix(name)?.strip_prefix('='))?;
    value
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '-')
        .next()
}
