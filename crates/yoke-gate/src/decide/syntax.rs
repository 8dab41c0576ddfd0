//! Reads `/yoke` commands out of a comment or a review.

use std::mem::discriminant;
use strum::IntoEnumIterator;
use yoke_core::domain::declarations::{MAX_TEXT, first_word, spoken_lines};
use yoke_core::domain::text::{clip, nearest};

/// Each command may add a line to the record, so past this many only holds count.
const MAX_COMMANDS: usize = 50;
const MAX_REASON: usize = 1000;
const MIN_COMMIT_DIGITS: usize = 12;

/// In the order of `/yoke help`.
#[derive(Clone, Copy, strum::EnumIter, strum::EnumString, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum CommandName {
    Approve,
    Revoke,
    Reject,
    Revise,
    Escalate,
    Waive,
    Reopen,
    Override,
    ExtendScope,
    ApproveBaselines,
    Review,
    Status,
    Help,
}

impl CommandName {
    /// How the command is written.
    pub(super) fn usage(self) -> String {
        let arguments = match self {
            Self::Approve => " [SHA]",
            Self::Reject | Self::Revise | Self::Escalate | Self::Reopen | Self::Override => {
                " REASON"
            }
            Self::Waive => " ID REASON",
            Self::ExtendScope => " PATH… REASON",
            Self::Revoke | Self::ApproveBaselines | Self::Review | Self::Status | Self::Help => "",
        };
        let name: &str = self.into();
        format!("/yoke {name}{arguments}")
    }

    pub(super) fn meaning(self) -> &'static str {
        match self {
            Self::Approve => "approve this exact change",
            Self::Revoke => "withdraw every approval and override given so far",
            Self::Reject => "hold it until you approve, or a maintainer reopens it",
            Self::Revise => "send a plan back until it changes",
            Self::Escalate => "stop it until a maintainer reopens it; its author always may",
            Self::Waive => "accept one error or warning",
            Self::Reopen => "lift the escalations and rejections you have seen",
            Self::Override => "as an admin, pass this commit during an outage",
            Self::ExtendScope => "add paths to the work item's scope",
            Self::ApproveBaselines => "commit the screenshots that were shown as the new baselines",
            Self::Review => "let the council read an outsider's pull request",
            Self::Status => "say where it stands",
            Self::Help => "list the commands",
        }
    }
}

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
    /// Whether it can only hold a change back, so that it is safe to obey wherever it is found.
    pub(super) fn is_hold(&self) -> bool {
        matches!(
            self,
            Self::Revoke | Self::Reject { .. } | Self::Revise { .. } | Self::Escalate { .. }
        )
    }

    pub(super) fn needs_approver(&self) -> bool {
        matches!(
            self,
            Self::Approve { .. }
                | Self::Waive { .. }
                | Self::Reopen { .. }
                | Self::ExtendScope { .. }
                | Self::ApproveBaselines
        )
    }
}

/// Every line that addresses Yoke: a command, or what is wrong with it. What goes unread past a
/// limit is one further error, so that whoever wrote it is told.
pub fn parse(text: &str) -> Vec<Result<Command, String>> {
    let mut commands = Vec::new();
    for line in spoken_lines(text) {
        let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((&line, ""));
        if word.eq_ignore_ascii_case("/yoke") {
            commands.push(parse_command(rest.trim()));
        }
    }
    if commands.len() > MAX_COMMANDS {
        let excess = commands.split_off(MAX_COMMANDS);
        commands.extend(salvage_holds(excess));
    }
    if has_command_past_the_limit(text) {
        commands.push(Err(format!(
            "Only the first {} KiB of a comment are read. Write the later commands in a new one.",
            MAX_TEXT >> 10
        )));
    }
    commands
}

/// The first hold of each kind, and an error if anything else is left out.
fn salvage_holds(excess: Vec<Result<Command, String>>) -> Vec<Result<Command, String>> {
    let total = excess.len();
    let mut holds: Vec<Command> = Vec::new();
    for command in excess.into_iter().flatten() {
        let kind = discriminant(&command);
        if command.is_hold() && !holds.iter().any(|hold| discriminant(hold) == kind) {
            holds.push(command);
        }
    }
    let dropped = total - holds.len();
    let mut kept: Vec<_> = holds.into_iter().map(Ok).collect();
    if dropped > 0 {
        kept.push(Err(format!(
            "A comment may have {MAX_COMMANDS} commands, so {dropped} of the later ones did nothing. Write them in a new one."
        )));
    }
    kept
}

fn has_command_past_the_limit(text: &str) -> bool {
    if text.len() <= MAX_TEXT {
        return false;
    }
    // The line that the limit cuts counts as unread.
    let read = &text[..text.floor_char_boundary(MAX_TEXT)];
    let unread = &text[read.rfind('\n').unwrap_or(0)..];
    unread.to_ascii_lowercase().contains("/yoke")
}

fn parse_command(text: &str) -> Result<Command, String> {
    let (word, arguments) = first_word(text);
    if word.is_empty() {
        return Ok(Command::Help);
    }
    let word = word.to_lowercase();
    let Ok(name) = word.parse::<CommandName>() else {
        return Err(unknown_command(&word));
    };
    with_arguments(name, arguments)
        .map_err(|problem| format!("{problem} Write `{}`.", name.usage()))
}

fn with_arguments(name: CommandName, text: &str) -> Result<Command, &'static str> {
    Ok(match name {
        CommandName::Approve => Command::Approve {
            commit: commit(text)?,
        },
        CommandName::Revoke => Command::Revoke,
        CommandName::Reject => Command::Reject {
            reason: reason(text)?,
        },
        CommandName::Revise => Command::Revise {
            reason: reason(text)?,
        },
        CommandName::Escalate => Command::Escalate {
            reason: reason(text)?,
        },
        CommandName::Reopen => Command::Reopen {
            reason: reason(text)?,
        },
        CommandName::Override => Command::Override {
            reason: reason(text)?,
        },
        CommandName::Waive => {
            let (id, rest) = first_word(text);
            if !is_hex(id) {
                return Err("This needs the id that stands beside the finding.");
            }
            Command::Waive {
                finding: id.to_lowercase(),
                reason: reason(rest)?,
            }
        }
        CommandName::ExtendScope => {
            let (files, rest) = paths(text)?;
            Command::ExtendScope {
                files,
                reason: reason(rest)?,
            }
        }
        CommandName::ApproveBaselines => Command::ApproveBaselines,
        CommandName::Review => Command::Review,
        CommandName::Status => Command::Status,
        CommandName::Help => Command::Help,
    })
}

fn unknown_command(word: &str) -> String {
    let names = CommandName::iter().map(<&'static str>::from);
    let hint = match nearest(word, names) {
        Some(near) => format!("Did you mean `/yoke {near}`? Write it in a new comment."),
        None => "`/yoke help` lists them.".into(),
    };
    let shown = clip(&word.replace('`', ""), 40);
    format!("There is no command `{shown}`. {hint}")
}

fn is_hex(word: &str) -> bool {
    !word.is_empty() && word.len() <= 64 && word.bytes().all(|byte| byte.is_ascii_hexdigit())
}

fn reason(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("This needs a reason, on the same line."),
        text => Ok(clip(text, MAX_REASON)),
    }
}

/// Other words are refused: "approve once the tests are in" is no approval.
fn commit(text: &str) -> Result<Option<String>, &'static str> {
    let (word, rest) = first_word(text);
    if word.is_empty() && rest.is_empty() {
        return Ok(None);
    }
    if !is_hex(word) || !rest.is_empty() {
        return Err("Only a commit may follow on this line.");
    }
    if word.len() < MIN_COMMIT_DIGITS {
        return Err("A commit needs 12 digits or more.");
    }
    Ok(Some(word.to_lowercase()))
}

/// The paths that `text` starts with, and the rest of it. The first word is a path, and so is each
/// next one that is quoted or has a `/` or `.` inside it.
fn paths(mut text: &str) -> Result<(Vec<String>, &str), &'static str> {
    let mut files = Vec::new();
    loop {
        let (word, rest) = first_word(text);
        let is_quoted = text.starts_with(['`', '"']);
        // A full stop at the end belongs to the reason's sentence.
        let looks_like_path = word.trim_end_matches('.').contains(['/', '.']);
        if word.is_empty() || !(files.is_empty() || is_quoted || looks_like_path) {
            break;
        }
        files.push(path_from_root(word)?);
        text = rest;
    }
    if files.is_empty() {
        return Err("This needs at least one path.");
    }
    Ok((files, text))
}

fn path_from_root(word: &str) -> Result<String, &'static str> {
    yoke_plans::trail::discovery::scope_path(word.trim_end_matches(',')).map_err(|_| {
        "Paths go from the repository's root, without `..`. Each is a file, a folder such as `dir/`, or a glob such as `dir/**/*.ext`."
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn after_fifty(more: &str) -> Vec<Result<Command, String>> {
        parse(&("/yoke help\n".repeat(MAX_COMMANDS) + more)).split_off(MAX_COMMANDS)
    }

    #[test]
    fn past_fifty_commands_a_hold_still_counts_and_the_rest_is_refused() {
        assert_eq!(after_fifty("Thanks."), []);
        assert_eq!(after_fifty("/yoke revoke"), [Ok(Command::Revoke)]);

        let late = after_fifty(&"/yoke approve\n/yoke revoke\n".repeat(100));
        let [Ok(Command::Revoke), Err(refusal)] = &late[..] else {
            panic!("{late:?}");
        };
        assert!(refusal.contains("50 commands, so 199 "), "{refusal}");
    }

    #[test]
    fn a_command_past_the_size_limit_is_refused() {
        let long = "word\n".repeat(MAX_TEXT / 5 + 1);
        assert_eq!(parse(&long), []);
        let found = parse(&format!("{long}/yoke revoke"));
        assert!(matches!(&found[..], [Err(refusal)] if refusal.contains("256 KiB")));
    }
}
