//! Ties what a member claims to the lines of the change or of the head's files, and makes findings of it.

use crate::answer::Claim;
use crate::diff_view::{DiffView, ShownFile, ShownLine};
use crate::dropped;
use crate::quotes::{Passage, Quote, without_spaces};
use crate::sanitizer::Sanitizer;
use crate::tools;
use regex::Regex;
use std::sync::LazyLock;
use yoke_core::change::{Change, LineKind, Snapshot};
use yoke_core::domain::council::{Opinion, Role};
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Fingerprint, Message, Severity, Side, Verdict};
use yoke_core::rules::{self, Rule};
use yoke_plans::work::Criterion;

pub(crate) const MAX_MESSAGE: usize = 1000;
const MAX_CODE: usize = 2000;

/// The number and mark before a line of the diff, which models tend to copy.
static GUTTER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(?: *\d+ +(?:[-+] )?|[-+])").expect("a fixed pattern"));

pub(crate) struct CitedFinding {
    pub finding: Finding,
    /// Where its quote starts among its file's diff lines.
    pub anchor: Option<usize>,
    /// The part of the diff that the member was reading.
    pub part: usize,
}

impl From<Finding> for CitedFinding {
    fn from(finding: Finding) -> Self {
        Self {
            finding,
            anchor: None,
            part: 0,
        }
    }
}

/// What one member may cite.
pub(crate) struct Citations<'a> {
    pub view: &'a DiffView<'a>,
    pub head: &'a Snapshot,
    /// In a follow-up, the lines that have gone since the member's last review.
    pub gone: Vec<&'a str>,
    pub sanitizer: &'a Sanitizer,
    pub criteria: &'a [Criterion],
    /// What the member is called in reports.
    pub label: &'a str,
    /// The change's. A finding that cites nothing holds for this change alone.
    pub fingerprint: &'a Fingerprint,
}

impl Citations<'_> {
    /// `None` if the claim points at something that is not in the code.
    pub(crate) fn cite(&self, claim: &Claim) -> Option<CitedFinding> {
        let file = self.named_file(&claim.file);
        let quote = claim.quote.trim();
        if quote.is_empty() {
            return self.by_location(claim, file);
        }
        let without_gutter = GUTTER.replace_all(&claim.quote, "");
        let texts = [quote, &without_gutter, quote.trim_matches('`')];
        for quote in texts.into_iter().flat_map(Quote::readings) {
            let passage = quote.in_diff(self.view, file, claim.line);
            if let Some(passage) = &passage
                && Some(passage.shown.file.path()) == file
            {
                return Some(self.on_lines(claim, passage));
            }
            let named = file.unwrap_or(claim.file.trim().trim_start_matches("./"));
            if let Some(cited) = self.in_file(claim, &quote, named) {
                return Some(cited);
            }
            if let Some(passage) = &passage {
                return Some(self.on_lines(claim, passage));
            }
            for shown in &self.view.files {
                if let Some(cited) = self.in_file(claim, &quote, shown.file.path()) {
                    return Some(cited);
                }
            }
            // A line that one push added and the next removed is in neither the diff nor a file.
            if !quote.matches(self.gone.iter().copied()).is_empty() {
                let mut cited = self.without_lines(claim, file);
                cited.finding.excerpt = Some(clip(&self.sanitizer.code(&claim.quote), MAX_CODE));
                return Some(cited);
            }
        }
        if let Some(path) = self.view.current_name(quote) {
            return Some(self.without_lines(claim, Some(path)));
        }
        let criterion = self.criterion(quote)?;
        // An id such as `1` is too short to show that the criterion was meant.
        if criterion.id == quote {
            return None;
        }
        Some(self.unmet(criterion, claim.severity, &claim.message))
    }

    /// The criterion that has this id or text.
    pub(crate) fn criterion(&self, name: &str) -> Option<&Criterion> {
        let name = bare_words(name);
        self.criteria.iter().find(|criterion| {
            bare_words(&criterion.id) == name
                || bare_words(&self.sanitizer.prose(&criterion.text)) == name
        })
    }

    pub(crate) fn unmet(
        &self,
        criterion: &Criterion,
        severity: Severity,
        reason: &str,
    ) -> CitedFinding {
        let text = self.sanitizer.line(&criterion.text, MAX_MESSAGE);
        let message = format!(
            "Criterion {} is not met: \"{}\" {reason}",
            criterion.id,
            clip(&text, 300)
        );
        let mut finding = self.finding(rules::REVIEW_CRITERION, severity, &message, &text);
        finding.excerpt = Some(text);
        finding.into()
    }

    /// An objection that came with no finding to carry it. It counts, as nothing in it is shown false.
    pub(crate) fn objection(&self, verdict: Verdict, summary: &str) -> CitedFinding {
        let severity = match verdict {
            Verdict::Escalate => Severity::Blocker,
            Verdict::Bounce | Verdict::Pass => Severity::Error,
        };
        let message = if summary.trim().is_empty() {
            "The member objects, and gave no reason."
        } else {
            summary
        };
        self.finding(
            rules::REVIEW_OBJECTION,
            severity,
            message,
            self.fingerprint.as_str(),
        )
        .into()
    }

    /// The finding that takes the place of dropped ones. A waiver covers only the words that were read.
    pub(crate) fn dropped(&self, severity: Severity, text: &str) -> Finding {
        let text = self.sanitizer.line(text, dropped::MAX_TEXT);
        let key = format!("{} {} {text}", severity.name(), self.fingerprint);
        Finding::new(rules::REVIEW_DROPPED, Message::keyed(key, text)).with_severity(severity)
    }

    /// The changed file that a member means by `name`, which may have a diff's prefix.
    fn named_file(&self, name: &str) -> Option<&str> {
        let name = name.trim().trim_start_matches("./");
        if let Some(path) = self.view.current_name(name) {
            return Some(path);
        }
        let unprefixed = name.strip_prefix("a/").or(name.strip_prefix("b/"))?;
        self.view.current_name(unprefixed)
    }

    /// A plain Cloverleaf finding has no quote, only a location.
    fn by_location(&self, claim: &Claim, file: Option<&str>) -> Option<CitedFinding> {
        if claim.file.trim().is_empty() {
            return Some(self.without_lines(claim, None));
        }
        let path = file?;
        let shown = self.view.files.iter().find(|it| it.file.path() == path);
        let (Some(shown), Some(number)) = (shown, claim.line) else {
            return Some(self.without_lines(claim, file));
        };
        let side = match shown.file.new {
            Some(_) => Side::New,
            None => Side::Old,
        };
        if let Some(line) = shown
            .lines()
            .find(|it| it.line.number(side) == Some(number))
        {
            let passage = Passage {
                shown,
                lines: vec![line],
                whole: false,
            };
            return Some(self.on_lines(claim, &passage));
        }
        if number as usize > shown.length {
            return None;
        }
        Some(self.without_lines(claim, file))
    }

    fn on_lines(&self, claim: &Claim, passage: &Passage) -> CitedFinding {
        let side = passage.side();
        let mut lines = passage.lines.clone();
        lines.retain(|shown| shown.line.number(side).is_some());
        let texts: Vec<_> = lines.iter().map(|shown| shown.text.as_str()).collect();
        let quoted = texts.join("\n");

        let key = line_key(passage.shown, &lines);
        let mut finding = self
            .finding(self.rule(), claim.severity, &claim.message, &key)
            .in_file(passage.shown.file.path());
        finding.side = side;
        finding.line = lines.first().and_then(|first| first.line.number(side));
        if let [_, .., last] = lines[..] {
            finding.end_line = last.line.number(side);
        }
        finding.excerpt = Some(clip(&quoted, MAX_CODE));

        // Where the member saw a mask, its fix would write the mask into the file.
        let nothing_masked = lines.iter().all(|shown| shown.line.text == shown.text);
        if passage.whole
            && side == Side::New
            && nothing_masked
            && let Some(code) = as_replacement(&claim.suggestion, &quoted)
            && self.sanitizer.code(&code) == code
        {
            finding.suggestion = Some(code);
        } else {
            finding.detail = self.advice(claim);
        }
        CitedFinding {
            anchor: lines.first().map(|first| first.index),
            ..finding.into()
        }
    }

    /// A finding on lines that no hunk shows, such as a caller that the change breaks.
    fn in_file(&self, claim: &Claim, quote: &Quote, path: &str) -> Option<CitedFinding> {
        let text = match self.view.file(path) {
            Some(shown) => shown.text.clone(),
            None => match tools::masked_text(self.head, self.sanitizer, path) {
                Ok(text) => text,
                // A file that cannot be read does not show the quote to be invented.
                Err(_) if self.is_file(path) => return Some(self.without_lines(claim, Some(path))),
                Err(_) => return None,
            },
        };
        let lines: Vec<_> = text.lines().collect();
        let named = claim.line.unwrap_or(0) as usize;
        let matches = quote.matches(lines.iter().copied()).into_iter();
        let found = matches.min_by_key(|it| named.abs_diff(it.lines.start() + 1))?;
        let (first, last) = found.lines.into_inner();

        let equal = lines[..first]
            .iter()
            .filter(|it| it.trim() == lines[first].trim());
        // The line stays while the code that it calls changes, so a waiver holds for this change alone.
        let key = format!(
            "{} {} {}",
            self.fingerprint,
            equal.count(),
            without_spaces(lines[first])
        );
        let mut finding = self
            .finding(self.rule(), claim.severity, &claim.message, &key)
            .at(path, first as u32 + 1);
        if last > first {
            finding.end_line = Some(last as u32 + 1);
        }
        finding.excerpt = Some(clip(&lines[first..=last].join("\n"), MAX_CODE));
        finding.detail = self.advice(claim);
        Some(finding.into())
    }

    fn is_file(&self, path: &str) -> bool {
        let is_folder = self.head.list(path).is_ok_and(|names| !names.is_empty());
        !is_folder && matches!(self.head.has(path), Ok(true))
    }

    /// The finding for what the budget left unread.
    pub(crate) fn unread(&self, names: &[String]) -> Finding {
        let text = format!(
            "For their size or for `council.budget`, `{}` read the riskiest files and not these: {}. Split the \
             change, raise the budget on the base branch, or read them and waive this.",
            self.label,
            self.sanitizer.line(&names.join(", "), dropped::MAX_TEXT)
        );
        let key = format!("{} {} {}", self.label, self.fingerprint, names.join(" "));
        Finding::new(rules::REVIEW_UNREAD, Message::keyed(key, text))
    }

    /// A finding on a whole file, or on the change as a whole.
    fn without_lines(&self, claim: &Claim, path: Option<&str>) -> CitedFinding {
        let key = without_spaces(&claim.message);
        let mut finding = self.finding(self.rule(), claim.severity, &claim.message, &key);
        finding.detail = self.advice(claim);
        if let Some(path) = path {
            finding = finding.in_file(path);
        }
        finding.into()
    }

    fn advice(&self, claim: &Claim) -> Option<String> {
        let advice = self.sanitizer.code(claim.suggestion.trim_end());
        if advice.trim().is_empty() {
            return None;
        }
        Some(clip(&advice, MAX_CODE))
    }

    /// By the label, which is a member's id only where it reviews the change itself.
    fn rule(&self) -> Rule {
        match Role::of(self.label) {
            Role::Security => rules::REVIEW_SECURITY,
            _ => rules::REVIEW_FINDING,
        }
    }

    fn finding(&self, rule: Rule, severity: Severity, message: &str, key: &str) -> Finding {
        // A blocker has an id of its own, so that waiving an error never covers one.
        let key = format!("{} {} {key}", self.label, severity == Severity::Blocker);
        let text = self.sanitizer.line(message, MAX_MESSAGE);
        Finding::new(rule, Message::keyed(key, text)).with_severity(severity)
    }
}

fn bare_words(text: &str) -> String {
    without_spaces(text)
        .trim_matches(['.', '"', '[', ']'])
        .to_lowercase()
}

/// An id rests on one whole changed line, so that a longer or shorter quote of it keeps the id.
fn line_key(file: &ShownFile, quoted: &[&ShownLine]) -> String {
    let changed = quoted
        .iter()
        .find(|shown| shown.line.kind != LineKind::Context && !shown.text.trim().is_empty());
    let Some(chosen) = changed.or(quoted.first()) else {
        return String::new();
    };
    // Equal lines in one file are told apart by their order.
    let above = file.lines().take(chosen.index);
    let equal = above.filter(|other| other.text.trim() == chosen.text.trim());
    format!("{} {}", equal.count(), without_spaces(&chosen.text))
}

/// `suggestion` as code that can replace `quoted`, unless it is advice in words.
fn as_replacement(suggestion: &str, quoted: &str) -> Option<String> {
    let code = suggestion.trim_end().trim_start_matches(['\r', '\n']);
    if code.is_empty() || code == quoted || code.len() > MAX_CODE || code.contains("```") {
        return None;
    }
    if reads_like_a_sentence(code) && !reads_like_a_sentence(quoted) {
        return None;
    }
    let margin = &quoted[..quoted.len() - quoted.trim_start().len()];
    if margin.is_empty() || code.starts_with(char::is_whitespace) {
        return Some(code.to_owned());
    }
    // Of several lines, there is no telling which lost their indentation.
    if code.contains('\n') || margin.contains('\n') {
        return None;
    }
    Some(format!("{margin}{code}"))
}

fn reads_like_a_sentence(text: &str) -> bool {
    let Some((word, _)) = text.trim_start().split_once(' ') else {
        return false;
    };
    word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase)
}

/// A recorded opinion's findings, at the lines that their quotes have now.
pub(crate) fn relocated(opinion: &Opinion, change: &Change) -> Vec<Finding> {
    let mut findings = opinion.findings.clone();
    for finding in &mut findings {
        if let Some(then) = finding.line
            && let Some(now) = present_line(finding, opinion, change)
        {
            finding.line = Some(now);
            if let Some(end) = &mut finding.end_line {
                *end = now.saturating_add(end.saturating_sub(then));
            }
        }
    }
    findings
}

fn present_line(finding: &Finding, opinion: &Opinion, change: &Change) -> Option<u32> {
    let file = change.file(finding.path.as_ref()?)?;
    let anchor = opinion.anchors.get(&finding.id)?;
    file.lines().nth(*anchor)?.number(finding.side)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_code_whose_indentation_is_known_replaces_a_quote() {
        for (suggestion, expected) in [
            ("x *= 2", Some("    x *= 2")),
            ("\n  x *= 2\n  y = 1\n", Some("  x *= 2\n  y = 1")),
            ("x *= 2\ny = 1", None),
            ("Multiply it instead.", None),
            ("    x -= 1", None),
            ("```\nx\n```", None),
        ] {
            let replacement = as_replacement(suggestion, "    x -= 1");
            assert_eq!(replacement.as_deref(), expected, "{suggestion}");
        }
    }
}
