//! Findings on what kept the browsers from the site.

use super::PLAYWRIGHT;
use crate::CheckInput;
use yoke_core::domain::text::{clip, one_line, tail};
use yoke_core::domain::ui::Obstacle;
use yoke_core::domain::{Finding, Message};
use yoke_core::policy::ui::REVIEW;
use yoke_core::rules;

const MAX_LOG: usize = 3000;

/// `None` for missing tools, with which the member cannot run at all.
pub(super) fn finding(input: &CheckInput, obstacle: &Obstacle) -> Option<Finding> {
    let review = &input.policy.ui.review;
    // The keys keep the words from which stored ids were made, whatever the texts come to say.
    let (rule, key, text) = match obstacle {
        Obstacle::Tools { .. } => return None,
        Obstacle::Install { ended, .. } => {
            let what = failed_command(&review.install_command, ended);
            let key = format!("{what}; mend it, or `installCommand` in {REVIEW}");
            let text = format!("{what}; mend it, or `installCommand` in {REVIEW}");
            (rules::UI_INSTALL_FAILED, key, text)
        }
        Obstacle::Server { ended, .. } => {
            let what = failed_command(&review.dev_command, ended);
            let key =
                format!("the site did not start: {what}; mend it, or `devCommand` in {REVIEW}");
            let text =
                format!("the site did not start: {what}; mend it, or `devCommand` in {REVIEW}");
            (rules::UI_NO_SERVER, key, text)
        }
        Obstacle::Browser { browser, .. } => {
            let command = format!("npx playwright-core@{PLAYWRIGHT} install --with-deps {browser}");
            let key =
                format!("{browser} is missing or does not start; install it with `{command}`");
            let text =
                format!("{browser} is missing or does not start; install it with `{command}`");
            (rules::UI_NO_BROWSER, key, text)
        }
    };
    // Setting one aside lets pages through unseen, so that holds for this change alone.
    let message = Message::keyed(format!("{key}{}", input.fingerprint), text);
    let mut finding = Finding::new(rule, message);
    let log = tail(obstacle.log().trim(), MAX_LOG);
    if !log.is_empty() {
        finding.detail = Some(log.to_owned());
    }
    Some(finding)
}

fn failed_command(line: &str, ended: &str) -> String {
    format!("`{}` {}", clip(line, 200), clip(&one_line(ended), 100))
}
