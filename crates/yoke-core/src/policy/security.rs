//! What makes work high-security (`security-paths.json`, with its defaults) or high-risk.

use super::globs::Globs;
use crate::change::Snapshot;
use crate::domain::text::clip;
use crate::input::{self, InputError};
use anyhow::Result;
use regex::{Regex, RegexBuilder};
use serde::Deserialize;
use std::sync::{Arc, LazyLock};

pub const FILE: &str = ".cloverleaf/config/security-paths.json";
const MAX_PATTERNS: usize = 1000;

const PATHS: [&str; 14] = [
    "**/*.env*",
    "**/secrets*",
    "**/*secret*",
    "**/*credential*",
    "**/*.pem",
    "**/*.key",
    "**/id_rsa*",
    "**/auth*",
    "**/deploy*.sh",
    "**/*.sql",
    "**/migrations/**",
    "**/prompts/**",
    "**/skills/**",
    "**/*policy*.json",
];
/// ASCII rules, as in JavaScript; they also compile several times faster.
const KEYWORDS: &str = r"(?i-u)secret|credential|api[ _-]?key|\btoken\b|password|private key|oauth|exchange|binance|\bsql\b|\beval\b|subprocess|deserialize";
const RISK_WORDS: &str = r"(?i-u)\bsite/|\.(astro|css|html)\b|\b(ui|pages?|components?|styl(es?|ed|ing|esheets?)|visual(s|ly)?|layouts?|render(s|ed|ing)?|display(s|ed|ing)?|accessibility|a11y|responsive)\b";

static DEFAULT: LazyLock<Patterns> = LazyLock::new(|| Patterns {
    paths: Globs::literal_brackets(FILE, PATHS).expect("the built-in globs are valid"),
    keywords: vec![Regex::new(KEYWORDS).expect("the built-in keywords are valid")],
});
static RISK: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(RISK_WORDS).expect("the built-in risk words are valid"));

/// The repository's own patterns, which replace the defaults whole.
#[derive(Clone, Default)]
pub struct SecurityPaths(Option<Arc<Patterns>>);

struct Patterns {
    paths: Globs,
    keywords: Vec<Regex>,
}

#[derive(Deserialize)]
struct Written {
    path_patterns: Option<Vec<String>>,
    keyword_patterns: Option<Vec<String>>,
    #[serde(flatten)]
    others: serde_json::Map<String, serde_json::Value>,
}

impl SecurityPaths {
    pub fn load(source: &Snapshot) -> Result<Self> {
        let Some(text) = source.text(FILE)? else {
            return Ok(Self::default());
        };
        let written: Written = input::json(FILE, &text)?;
        // A missing list is an empty one, so a misspelt key would switch the security review off.
        for (name, list) in [
            ("path_patterns", &written.path_patterns),
            ("keyword_patterns", &written.keyword_patterns),
        ] {
            let slip = written
                .others
                .keys()
                .find(|key| strsim::levenshtein(&clip(key, 40).to_lowercase(), name) <= 2);
            if let (None, Some(key)) = (list, slip) {
                let problem = format!("unknown key `{key}`; did you mean `{name}`?");
                return Err(InputError::new(FILE, input::json_line(&text, key), problem).into());
            }
            if list.as_ref().is_some_and(|list| list.len() > MAX_PATTERNS) {
                let problem =
                    format!("`{name}` has more than {MAX_PATTERNS} entries; combine some");
                return Err(InputError::new(FILE, input::json_line(&text, name), problem).into());
            }
        }
        let keywords = written
            .keyword_patterns
            .iter()
            .flatten()
            .map(|pattern| keyword(&text, pattern));
        let keywords = keywords.collect::<Result<_, _>>()?;
        let paths = Globs::literal_brackets(FILE, written.path_patterns.iter().flatten())?;
        Ok(Self(Some(Arc::new(Patterns { paths, keywords }))))
    }

    /// Whether a glob matches the path or a folder above it, as written or in lower case, or a
    /// keyword stands in it.
    pub fn matches_path(&self, path: &str) -> bool {
        self.matches_glob(path)
            || self.matches_glob(&path.to_lowercase())
            || self.matches_text(path)
    }

    fn matches_glob(&self, path: &str) -> bool {
        let globs = &self.patterns().paths;
        let mut folders = path.match_indices('/').map(|(at, _)| &path[..at]);
        globs.matches(path) || folders.any(|folder| globs.matches(folder))
    }

    pub fn matches_text(&self, text: &str) -> bool {
        self.patterns()
            .keywords
            .iter()
            .any(|keyword| keyword.is_match(text))
    }

    fn patterns(&self) -> &Patterns {
        self.0.as_deref().unwrap_or_else(|| &DEFAULT)
    }
}

fn keyword(text: &str, pattern: &str) -> Result<Regex, InputError> {
    RegexBuilder::new(pattern)
        .case_insensitive(true)
        .size_limit(1 << 20)
        .build()
        .map_err(|error| {
            let line = text
                .find(&serde_json::Value::from(pattern).to_string())
                .map(|at| input::line_at(text, at));
            let message = error.to_string();
            let cause = message
                .lines()
                .last()
                .unwrap_or_default()
                .trim_start_matches("error: ");
            InputError::new(
                FILE,
                line,
                format!(
                    "the keyword `{}` cannot be used: {cause}; rewrite it",
                    clip(pattern, 80)
                ),
            )
        })
}

/// Whether a brief or criterion holds one of the words that make a task high-risk.
pub fn mentions_risk(text: &str) -> bool {
    RISK.is_match(text)
}
