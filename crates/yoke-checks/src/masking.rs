//! Any finding may quote the change, so every check passes through here before it is shown or stored.

use super::CheckInput;
use yoke_core::domain::{CheckName, CheckResult, Note, Outcome};
use yoke_secrets::Scanner;

pub fn mask(input: &CheckInput, mut checks: Vec<CheckResult>) -> Vec<CheckResult> {
    let scanner = match Scanner::new(&input.policy.secrets) {
        Ok(scanner) => scanner,
        Err(error) => {
            return vec![CheckResult::could_not_run(
                CheckName::SECRET,
                format!("{error:#}"),
            )];
        }
    };
    // The scan masks its own findings, and knows better where their values are.
    for result in checks
        .iter_mut()
        .filter(|result| result.name != CheckName::SECRET)
    {
        for finding in &mut result.findings {
            // Applying a masked suggestion would write the mask into the file.
            finding
                .suggestion
                .take_if(|suggestion| scanner.mask(suggestion) != *suggestion);
        }
        for text in texts(result) {
            *text = scanner.mask(text);
        }
    }
    checks
}

fn texts(result: &mut CheckResult) -> Vec<&mut String> {
    let mut texts = Vec::new();
    if let Outcome::NotRun { reason }
    | Outcome::Waiting { reason }
    | Outcome::CouldNotRun { reason } = &mut result.outcome
    {
        texts.push(reason);
    }
    for finding in &mut result.findings {
        texts.push(&mut finding.message);
        texts.extend(
            [
                &mut finding.path,
                &mut finding.excerpt,
                &mut finding.detail,
                &mut finding.reproduce,
            ]
            .into_iter()
            .flatten(),
        );
    }
    if let Some(proof) = &mut result.lines {
        let spans = proof.added.iter_mut().chain(&mut proof.removed);
        texts.extend(spans.map(|span| &mut span.path));
    }
    for note in &mut result.notes {
        match note {
            Note::Text { text }
            | Note::Mermaid { source: text, .. }
            | Note::Link { url: text, .. } => texts.push(text),
            Note::Table { rows, .. } => texts.extend(rows.iter_mut().flatten()),
        }
    }
    texts
}
