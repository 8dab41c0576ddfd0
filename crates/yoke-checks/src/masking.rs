//! Any finding may quote the change, so every section passes through here before it is shown or stored.

use super::CheckInput;
use yoke_core::domain::{CheckResult, Note, Outcome};
use yoke_secrets::Scanner;

pub fn mask(case: &CheckInput, mut sections: Vec<CheckResult>) -> Vec<CheckResult> {
    let scanner = match Scanner::new(&case.policy.secrets) {
        Ok(scanner) => scanner,
        Err(error) => return vec![CheckResult::could_not_run("secret", format!("{error:#}"))],
    };
    // The scan masks its own findings, and knows better where their values are.
    for section in sections
        .iter_mut()
        .filter(|section| section.name != "secret")
    {
        for finding in &mut section.findings {
            // Applying a masked suggestion would write the mask into the file.
            finding
                .suggestion
                .take_if(|suggestion| scanner.mask(suggestion) != *suggestion);
        }
        for text in texts(section) {
            *text = scanner.mask(text);
        }
    }
    sections
}

fn texts(section: &mut CheckResult) -> Vec<&mut String> {
    let mut texts = Vec::new();
    if let Outcome::NotRun { reason }
    | Outcome::Waiting { reason }
    | Outcome::CouldNotRun { reason } = &mut section.outcome
    {
        texts.push(reason);
    }
    for finding in &mut section.findings {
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
    for note in &mut section.notes {
        match note {
            Note::Text { text }
            | Note::Mermaid { source: text, .. }
            | Note::Link { url: text, .. } => texts.push(text),
            Note::Table { rows, .. } => texts.extend(rows.iter_mut().flatten()),
        }
    }
    texts
}
