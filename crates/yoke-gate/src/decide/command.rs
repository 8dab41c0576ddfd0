//! Reads `/yoke` commands out of a comment.

use yoke_core::domain::declarations::{first_word, spoken_lines};
use yoke_core::domain::text::{clip, nearest};

/// Later commands in one comment are ignored.
const MAX_COMMANDS: usize = 50;
const MAX_REASON: usize = 1000;
const MIN_SHA: usize = 12;

/// Each command's name, arguments and meaning.
pub const COMMANDS: [(&str, &str, &str); 13] = [
    ("approve", "[SHA]", "approve this exact change"),
    (
        "revoke",
        "",
        "withdraw every approval and override given so far",
    ),
    (
        "reject",
        "REASON",
        "hold it until you approve, or a maintainer reopens it",
    ),
    ("revise", "REASON", "send a plan back until it changes"),
    (
        "escalate",
        "REASON",
        "stop it until a maintainer reopens it; its author always may",
    ),
    ("waive", "ID REASON", "accept one error or warning"),
    (
        "reopen",
        "REASON",
        "lift the escalations and rejections you have seen",
    ),
    (
        "override",
        "REASON",
        "as an admin, pass this commit during an outage",
    ),
    (
        "extend-scope",
        "PATH… REASON",
        "add paths to the work item's scope",
    ),
    (
        "approve-baselines",
        "",
        "commit the screenshots that were shown as the new baselines",
    ),
    (
        "review",
        "",
        "let the council read an outsider's pull request",
    ),
    ("status", "", "say where it stands"),
    ("help", "", "list the commands"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Command {
    Approve { commit: Option<String> },
    Revoke,
    Reject { reason: String },
    Revise { reason: String },
    Escalate { reason: String },
    Waive { finding: String, reason: String },
    Reopen { reason: String },
    Override { reason: String },
    ExtendScope { files: Vec<String>, reason: String },
    ApproveBaselines,
    Review,
    Status,
    Help,
}

impl Command {
    /// Whether it can only hold a change back, and so counts even in an edited comment.
    pub fn is_hold(&self) -> bool {
        matches!(
            self,
            Self::Revoke | Self::Reject { .. } | Self::Revise { .. } | Self::Escalate { .. }
        )
    }

    pub fn needs_approver(&self) -> bool {
        !self.is_hold()
            && !matches!(
                self,
                Self::Override { .. } | Self::Review | Self::Status | Self::Help
            )
    }
}

/// Every line that addresses Yoke: a command, or what is wrong with it.
pub fn parse(comment: &str) -> Vec<Result<Command, String>> {
    let addressed = |line: String| {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
        word.eq_ignore_ascii_case("/yoke")
            .then(|| command(rest.trim()))
    };
    spoken_lines(comment)
        .into_iter()
        .filter_map(addressed)
        .take(MAX_COMMANDS)
        .collect()
}

fn command(text: &str) -> Result<Command, String> {
    let (name, rest) = first_word(text);
    let name = name.to_lowercase();
    let Some((_, arguments, _)) = COMMANDS.iter().find(|(known, ..)| *known == name) else {
        return if name.is_empty() {
            Ok(Command::Help)
        } else {
            Err(unknown(&name))
        };
    };
    let usage = |problem: &str| {
        format!(
            "{problem} Write `{}`.",
            format!("/yoke {name} {arguments}").trim_end()
        )
    };
    let reason = |text: &str| match text.trim() {
        "" => Err(usage("This needs a reason, on the same line.")),
        text => Ok(clip(text, MAX_REASON)),
    };
    Ok(match name.as_str() {
        "approve" => Command::Approve {
            commit: commit(rest).map_err(usage)?,
        },
        "revoke" => Command::Revoke,
        "reject" => Command::Reject {
            reason: reason(rest)?,
        },
        "revise" => Command::Revise {
            reason: reason(rest)?,
        },
        "escalate" => Command::Escalate {
            reason: reason(rest)?,
        },
        "reopen" => Command::Reopen {
            reason: reason(rest)?,
        },
        "override" => Command::Override {
            reason: reason(rest)?,
        },
        "waive" => match first_word(rest) {
            (id, rest) if is_hex(id) => Command::Waive {
                finding: id.to_lowercase(),
                reason: reason(rest)?,
            },
            _ => return Err(usage("This needs the id that stands beside the finding.")),
        },
        "extend-scope" => {
            let (files, rest) = paths(rest).map_err(usage)?;
            Command::ExtendScope {
                files,
                reason: reason(rest)?,
            }
        }
        "approve-baselines" => Command::ApproveBaselines,
        "review" => Command::Review,
        "status" => Command::Status,
        _ => Command::Help,
    })
}

fn unknown(name: &str) -> String {
    let hint = match nearest(name, COMMANDS.iter().map(|(known, ..)| *known)) {
        Some(near) => format!("Did you mean `/yoke {near}`? Write it in a new comment."),
        None => "`/yoke help` lists them.".into(),
    };
    format!(
        "There is no command `{}`. {hint}",
        clip(&name.replace('`', ""), 40)
    )
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.len() <= 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

/// Other words are refused: "approve once the tests are in" is no approval.
fn commit(text: &str) -> Result<Option<String>, &'static str> {
    match first_word(text) {
        ("", "") => Ok(None),
        (sha, "") if is_hex(sha) && sha.len() >= MIN_SHA => Ok(Some(sha.to_lowercase())),
        (sha, "") if is_hex(sha) => Err("A commit needs 12 digits or more."),
        _ => Err("Only a commit may follow on this line."),
    }
}

/// The first word is a path, and so is each next one that is quoted or has a `/` or `.` inside it.
fn paths(mut text: &str) -> Result<(Vec<String>, &str), &'static str> {
    let mut files = Vec::new();
    loop {
        let (word, rest) = first_word(text);
        let path_like =
            text.starts_with(['`', '"']) || word.trim_end_matches('.').contains(['/', '.']);
        if word.is_empty() || !(files.is_empty() || path_like) {
            return if files.is_empty() {
                Err("This needs at least one path.")
            } else {
                Ok((files, text))
            };
        }
        let path = word.trim_end_matches(',').replace('\\', "/");
        let path = path.trim_start_matches("./").trim_end_matches('/');
        if path.split('/').any(|part| ["", ".", ".."].contains(&part)) {
            return Err("Paths go from the repository's root, without `..`.");
        }
        files.push(path.to_owned());
        text = rest;
    }
}
