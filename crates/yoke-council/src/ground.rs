//! Ties what a member claims to the lines of the change, and discards what cannot be tied.

use super::answer::Claim;
use super::guard::Guard;
use super::view::{Shown, View};
use regex::Regex;
use std::sync::LazyLock;
use yoke_core::change::{Change, Line, LineKind};
use yoke_core::domain::council::Opinion;
use yoke_core::domain::text::clip;
use yoke_core::domain::{Finding, Severity, Side};
use yoke_core::policy::council::SECURITY;
use yoke_plans::work::Criterion;

pub(super) const MAX_MESSAGE: usize = 1000;
const MAX_CODE: usize = 2000;
/// How many places of one quote in one hunk are weighed.
const MAX_MATCHES: usize = 1000;

/// The number and mark before a line of the diff, which models tend to copy.
static GUTTER: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^(?: *\d+ +(?:[-+] )?|[-+])").expect("a fixed pattern"));

pub(super) struct Grounded {
    pub finding: Finding,
    /// Where its quote starts among its file's diff lines.
    pub anchor: Option<usize>,
}

/// Consecutive lines of one hunk, each with its index among the file's diff lines.
struct Spot<'a> {
    shown: &'a Shown<'a>,
    lines: Vec<(usize, &'a Line, &'a str)>,
    /// Whether the quote is those lines whole.
    whole: bool,
}

pub(super) struct Ground<'a> {
    pub view: &'a View<'a>,
    pub guard: &'a Guard,
    pub criteria: &'a [Criterion],
    /// The member's label.
    pub member: &'a str,
}

fn squeeze(text: &str) -> String {
    text.split_whitespace().collect()
}

impl Ground<'_> {
    /// `None` if the claim points at something that is not in the change.
    pub(crate) fn claim(&self, claim: &Claim) -> Option<Grounded> {
        let given = claim.file.trim().trim_start_matches("./");
        let file = [
            given,
            given
                .strip_prefix("a/")
                .or(given.strip_prefix("b/"))
                .unwrap_or(given),
        ]
        .into_iter()
        .find_map(|path| self.changed(path));
        let quote = claim.quote.trim();
        if quote.is_empty() {
            return self.unquoted(claim, file);
        }
        let plain = GUTTER.replace_all(&claim.quote, "");
        let spot = [quote, &plain, quote.trim_matches('`')]
            .into_iter()
            .find_map(|text| self.find(text, file, claim.line));
        if let Some(spot) = spot {
            return Some(self.at(claim, &spot));
        }
        if let Some(path) = self.changed(quote) {
            return Some(self.loose(claim, Some(path)));
        }
        let criterion = self
            .criterion(quote)
            .filter(|criterion| criterion.id != quote)?;
        Some(self.unmet(criterion, claim.severity, &claim.message))
    }

    /// The criterion that has this id or text.
    pub(crate) fn criterion(&self, name: &str) -> Option<&Criterion> {
        let words = |text: &str| {
            squeeze(text)
                .trim_matches(['.', '"', '[', ']'])
                .to_lowercase()
        };
        let name = words(name);
        let named = |criterion: &&Criterion| {
            words(&criterion.id) == name || words(&self.guard.prose(&criterion.text)) == name
        };
        self.criteria.iter().find(named)
    }

    pub(crate) fn unmet(
        &self,
        criterion: &Criterion,
        severity: Severity,
        reason: &str,
    ) -> Grounded {
        let text = self.guard.said(&criterion.text, MAX_MESSAGE);
        let message = format!(
            "Criterion {} is not met: \"{}\" {reason}",
            criterion.id,
            clip(&text, 300)
        );
        let mut finding = self.finding("review/criterion", severity, &message, &text);
        finding.excerpt = Some(text);
        Grounded {
            finding,
            anchor: None,
        }
    }

    /// An objection that came with no finding at all. It is not dropped, as nothing in it is shown false.
    pub(crate) fn objection(
        &self,
        severity: Severity,
        summary: &str,
        fingerprint: &str,
    ) -> Grounded {
        let message = if summary.trim().is_empty() {
            "The member objects, and gave no reason."
        } else {
            summary
        };
        Grounded {
            finding: self.finding("review/objection", severity, message, fingerprint),
            anchor: None,
        }
    }

    /// A plain Cloverleaf finding has only its location to stand on.
    fn unquoted(&self, claim: &Claim, file: Option<&str>) -> Option<Grounded> {
        if claim.file.trim().is_empty() {
            return Some(self.loose(claim, None));
        }
        let path = file?;
        let shown = self
            .view
            .files
            .iter()
            .find(|shown| shown.file.path() == path);
        let (Some(shown), Some(number)) = (shown, claim.line) else {
            return Some(self.loose(claim, file));
        };
        let side = if shown.file.new.is_some() {
            Side::New
        } else {
            Side::Old
        };
        match numbered(shown)
            .flatten()
            .find(|(_, line, _)| line.number(side) == Some(number))
        {
            Some(line) => Some(self.at(
                claim,
                &Spot {
                    shown,
                    lines: vec![line],
                    whole: false,
                },
            )),
            None => (number as usize <= shown.length).then(|| self.loose(claim, file)),
        }
    }

    /// The current name of the changed file that has, or had, this one.
    fn changed(&self, path: &str) -> Option<&str> {
        let mut files = self
            .view
            .files
            .iter()
            .map(|shown| shown.file)
            .chain(self.view.omitted.iter().map(|left| left.0));
        files
            .find(|file| file.paths().any(|name| name == path))
            .map(|file| file.path())
    }

    /// The best place of `quote`, white space aside: in the named file, at the named line, changed, near.
    fn find(&self, quote: &str, file: Option<&str>, number: Option<u32>) -> Option<Spot<'_>> {
        let quote = Some(squeeze(quote)).filter(|quote| !quote.is_empty())?;
        let spots = self
            .view
            .files
            .iter()
            .flat_map(|shown| spots(shown, &quote));
        spots.min_by_key(|spot| {
            let numbers = spot
                .lines
                .iter()
                .filter_map(|(_, line, _)| line.new.or(line.old));
            let distance = numbers.map(|at| at.abs_diff(number.unwrap_or(0))).min();
            let has = |kind| spot.lines.iter().any(|(_, line, _)| line.kind == kind);
            let rank = if has(LineKind::Added) {
                0
            } else if has(LineKind::Removed) {
                1
            } else {
                2
            };
            (
                file != Some(spot.shown.file.path()),
                distance != Some(0),
                rank,
                distance,
            )
        })
    }

    fn at(&self, claim: &Claim, spot: &Spot) -> Grounded {
        let side = if spot
            .lines
            .iter()
            .any(|(_, line, _)| line.kind == LineKind::Added)
            || spot
                .lines
                .iter()
                .all(|(_, line, _)| line.kind == LineKind::Context)
        {
            Side::New
        } else {
            Side::Old
        };
        let lines: Vec<_> = spot
            .lines
            .iter()
            .filter(|(_, line, _)| line.number(side).is_some())
            .collect();
        // The id rests on one whole changed line, so that a longer or shorter quote of it keeps the id.
        let changed = lines
            .iter()
            .find(|(_, line, text)| line.kind != LineKind::Context && !text.trim().is_empty());
        let key = changed
            .or(lines.first())
            .map_or(String::new(), |(index, _, text)| {
                let twins = numbered(spot.shown)
                    .flatten()
                    .take(*index)
                    .filter(|(_, _, other)| other.trim() == text.trim());
                format!("{} {}", twins.count(), squeeze(text))
            });
        let mut finding = self
            .finding(self.rule(), claim.severity, &claim.message, &key)
            .in_file(spot.shown.file.path());
        let quoted = lines
            .iter()
            .map(|(_, _, text)| *text)
            .collect::<Vec<_>>()
            .join("\n");
        finding.side = side;
        finding.line = lines.first().and_then(|(_, line, _)| line.number(side));
        finding.end_line = lines
            .last()
            .and_then(|(_, line, _)| line.number(side))
            .filter(|_| lines.len() > 1);
        // Where the member saw a mask, its fix would write the mask into the file.
        let replaceable = spot.whole
            && side == Side::New
            && lines.iter().all(|(_, line, text)| line.text == *text);
        match self
            .replacement(&claim.suggestion, &quoted)
            .filter(|_| replaceable)
        {
            Some(code) => finding.suggestion = Some(code),
            None => finding.detail = self.advice(claim),
        }
        finding.excerpt = Some(clip(&quoted, MAX_CODE));
        Grounded {
            finding,
            anchor: lines.first().map(|(index, ..)| *index),
        }
    }

    /// A finding on a whole file, or on the change as a whole.
    fn loose(&self, claim: &Claim, path: Option<&str>) -> Grounded {
        let mut finding = self.finding(
            self.rule(),
            claim.severity,
            &claim.message,
            &squeeze(&claim.message),
        );
        finding.detail = self.advice(claim);
        Grounded {
            finding: path.into_iter().fold(finding, Finding::in_file),
            anchor: None,
        }
    }

    fn advice(&self, claim: &Claim) -> Option<String> {
        Some(clip(
            &self.guard.code(claim.suggestion.trim_end()),
            MAX_CODE,
        ))
        .filter(|text| !text.trim().is_empty())
    }

    /// `suggestion` as code that can stand in place of `quoted`, unless it is advice in words.
    fn replacement(&self, suggestion: &str, quoted: &str) -> Option<String> {
        let code = suggestion.trim_end().trim_start_matches(['\r', '\n']);
        let is_sentence = |text: &str| {
            let word = text
                .trim_start()
                .split_once(' ')
                .map_or("", |(word, _)| word);
            word.starts_with(char::is_uppercase) && word.chars().skip(1).all(char::is_lowercase)
        };
        let unfit =
            code.is_empty() || code == quoted || code.len() > MAX_CODE || code.contains("```");
        if unfit || self.guard.code(code) != code || (is_sentence(code) && !is_sentence(quoted)) {
            return None;
        }
        let margin = &quoted[..quoted.len() - quoted.trim_start().len()];
        match code.starts_with(char::is_whitespace) || margin.is_empty() {
            true => Some(code.to_owned()),
            // Of several lines, there is no telling which lost their indentation.
            false => {
                (!code.contains('\n') && !margin.contains('\n')).then(|| format!("{margin}{code}"))
            }
        }
    }

    fn rule(&self) -> &'static str {
        if self.member == SECURITY {
            "review/security"
        } else {
            "review/finding"
        }
    }

    /// A blocker has an id of its own, so that waiving an error never covers one.
    fn finding(&self, rule: &str, severity: Severity, message: &str, key: &str) -> Finding {
        let key = format!("{} {} {key}", self.member, severity == Severity::Blocker);
        Finding::old(rule, severity, self.guard.said(message, MAX_MESSAGE)).keyed(key)
    }
}

/// Each hunk's lines, with their indices among the file's diff lines.
fn numbered<'a>(shown: &'a Shown) -> impl Iterator<Item = Vec<(usize, &'a Line, &'a str)>> {
    let mut indices = 0..;
    shown.hunks.iter().map(move |hunk| {
        hunk.iter()
            .zip(&mut indices)
            .map(|((line, text), at)| (at, *line, text.as_str()))
            .collect()
    })
}

/// Everywhere that the squeezed `quote` stands in one file: in the new text, the old, or the diff's mix.
fn spots<'a>(shown: &'a Shown, quote: &str) -> Vec<Spot<'a>> {
    let mut spots = Vec::new();
    for hunk in numbered(shown) {
        for without in [Some(LineKind::Removed), Some(LineKind::Added), None] {
            let lines: Vec<_> = hunk
                .iter()
                .filter(|(_, line, _)| Some(line.kind) != without)
                .copied()
                .collect();
            let (mut joined, mut ends) = (String::new(), Vec::new());
            for (_, _, text) in &lines {
                joined.extend(text.split_whitespace());
                ends.push(joined.len());
            }
            for (start, _) in joined.match_indices(quote).take(MAX_MATCHES) {
                let end = start + quote.len();
                let (first, last) = (
                    ends.partition_point(|at| *at <= start),
                    ends.partition_point(|at| *at < end),
                );
                let whole = ends[last] == end
                    && first.checked_sub(1).map_or(0, |before| ends[before]) == start;
                spots.push(Spot {
                    shown,
                    lines: lines[first..=last].to_vec(),
                    whole,
                });
            }
        }
    }
    spots
}

/// A recorded opinion's findings, at the lines that their quotes have now.
pub(super) fn relocated(opinion: &Opinion, change: &Change) -> Vec<Finding> {
    let mut findings = opinion.findings.clone();
    for finding in &mut findings {
        let now = || {
            change
                .file(finding.path.as_ref()?)?
                .lines()
                .nth(*opinion.anchors.get(&finding.id)?)?
                .number(finding.side)
        };
        if let (Some(now), Some(then)) = (now(), finding.line) {
            finding.end_line = finding
                .end_line
                .map(|end| now.saturating_add(end.saturating_sub(then)));
            finding.line = Some(now);
        }
    }
    findings
}

/// Whether two findings say much the same of the same place.
pub(super) fn repeats(a: &Finding, b: &Finding) -> bool {
    let overlap = a.line <= b.end_line.or(b.line) && b.line <= a.end_line.or(a.line);
    a.path == b.path
        && a.side == b.side
        && overlap
        && alike(&a.message, &b.message)
        && (a.path.is_some() || a.excerpt == b.excerpt)
}

pub(super) fn alike(a: &str, b: &str) -> bool {
    strsim::sorensen_dice(&a.to_lowercase(), &b.to_lowercase()) >= 0.7
}
