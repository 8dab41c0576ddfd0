//! What the browsers saw. These are facts from the prove job; `checks::ui` judges them.

use serde::{Deserialize, Serialize};

/// The HTML report's name, beside the evidence file.
pub const REPORT: &str = "ui-report.html";
pub const BASELINES: &str = ".cloverleaf/baselines";

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct UiEvidence {
    /// What kept pages from being visited.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub obstacles: Vec<Obstacle>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub visits: Vec<Visit>,
}

impl UiEvidence {
    /// All text that came from the site or its commands, which could have printed a secret.
    pub fn texts(&mut self) -> Vec<&mut String> {
        let mut texts = Vec::new();
        for obstacle in &mut self.obstacles {
            let (Obstacle::Tools { log }
            | Obstacle::Install { log, .. }
            | Obstacle::Server { log, .. }
            | Obstacle::Browser { log, .. }) = obstacle;
            texts.push(log);
        }
        for visit in &mut self.visits {
            texts.extend(&mut visit.failure);
            texts.extend(&mut visit.errors);
            for request in visit.failed.iter_mut().chain(&mut visit.blocked) {
                texts.push(&mut request.url);
            }
            for violation in visit.violations.iter_mut().flatten() {
                texts.extend([
                    &mut violation.target,
                    &mut violation.html,
                    &mut violation.fix,
                ]);
            }
        }
        texts
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[serde(tag = "kind", rename_all = "kebab-case")]
#[error("the pages cannot be visited")]
pub enum Obstacle {
    /// Node.js, Playwright, axe-core or a file of the change could not be had, or broke.
    Tools {
        log: String,
    },
    Install {
        ended: String,
        log: String,
    },
    Server {
        ended: String,
        log: String,
    },
    Browser {
        browser: Browser,
        log: String,
    },
}

impl Obstacle {
    pub fn log(&self) -> &str {
        let (Self::Tools { log }
        | Self::Install { log, .. }
        | Self::Server { log, .. }
        | Self::Browser { log, .. }) = self;
        log
    }
}

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Browser {
    Chromium,
    Firefox,
    Webkit,
}

/// One route, in one browser, at one viewport.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct View {
    pub route: String,
    pub browser: Browser,
    pub viewport: String,
    /// The route as a file name.
    pub slug: String,
}

impl View {
    fn file(&self) -> String {
        format!("{}/{}-{}.png", self.browser, self.slug, self.viewport)
    }

    /// Where its baseline is in the repository.
    pub fn baseline(&self) -> String {
        format!("{BASELINES}/{}", self.file())
    }

    /// Where its screenshot is in the artifact.
    pub fn image(&self) -> String {
        format!("ui/{}", self.file())
    }

    /// "chromium, mobile".
    pub fn setting(&self) -> String {
        format!("{}, {}", self.browser, self.viewport)
    }
}

/// Whether `name` may be part of an image's file name.
pub fn is_plain_name(name: &str) -> bool {
    (1..=120).contains(&name.len())
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"-_".contains(&byte))
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Visit {
    #[serde(flatten)]
    pub view: View,
    /// Why the page could not be looked at.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shot: Option<Shot>,
    /// `None` if axe-core did not run here.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub violations: Option<Vec<Violation>>,
    /// Uncaught exceptions.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub errors: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub failed: Vec<Request>,
    /// Requests to other machines, which were refused.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub blocked: Vec<Request>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Shot {
    pub sha256: String,
    pub width: u32,
    pub height: u32,
    /// Whether two screenshots in a row were equal.
    pub stable: bool,
    /// Whether the page went on beyond the largest image.
    pub cut: bool,
    /// `None` if there was no baseline of this size.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub compared: Option<Comparison>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Comparison {
    /// The SHA-256 of the baseline.
    pub baseline: String,
    /// How many pixels differ.
    pub pixels: u64,
}

/// One element that breaks one of axe-core's rules.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Violation {
    pub rule: String,
    pub impact: String,
    /// The element's CSS selector.
    pub target: String,
    pub help: String,
    pub html: String,
    pub fix: String,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Request {
    /// Without its query, and only the path if it is the site's own.
    pub url: String,
    /// `script`, `image`, `fetch` and so on.
    pub kind: String,
    /// `None` if no answer came.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}
