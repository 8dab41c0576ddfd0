//! The agents whose hooks Yoke answers, and the JSON in which each wants its answer.

use super::Answer;
use serde_json::{Value, json};
use yoke_core::domain::text::clip;

/// Codex shows a model about this much of a hook's output, and the others little more.
const MAX_REASON: usize = 8_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum HookAgent {
    Claude,
    Codex,
    Gemini,
    Cursor,
    Copilot,
}

impl HookAgent {
    pub fn reply(self, answer: &Answer) -> Value {
        match answer {
            Answer::GoOn => json!({}),
            Answer::Note(text) => self.note(text),
            Answer::Refuse(reason) => self.refusal(&clip(reason, MAX_REASON)),
            Answer::SendBack(reason) => {
                let reason = clip(reason, MAX_REASON);
                match self {
                    Self::Claude | Self::Codex | Self::Copilot => {
                        json!({"decision": "block", "reason": reason})
                    }
                    Self::Gemini => json!({"decision": "deny", "reason": reason}),
                    Self::Cursor => json!({"followup_message": reason}),
                }
            }
        }
    }

    /// Cursor and Copilot have no field for a remark, and log what a hook writes to standard error.
    fn note(self, text: &str) -> Value {
        match self {
            Self::Claude | Self::Codex | Self::Gemini => json!({"systemMessage": text}),
            Self::Cursor | Self::Copilot => json!({}),
        }
    }

    fn refusal(self, reason: &str) -> Value {
        match self {
            Self::Claude | Self::Codex => json!({"hookSpecificOutput": {
                "hookEventName": "PreToolUse",
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }}),
            Self::Gemini => json!({"decision": "deny", "reason": reason}),
            Self::Cursor => json!({
                "permission": "deny",
                "user_message": reason,
                "agent_message": reason,
            }),
            Self::Copilot => json!({
                "permissionDecision": "deny",
                "permissionDecisionReason": reason,
            }),
        }
    }

    /// The shell command that an agent's settings hold. It exits with 0 also where `yoke` is missing
    /// or too old, since some agents take any other status for a refusal.
    pub(crate) fn command(self) -> String {
        let missed = "Yoke checked nothing. Install it, or update it.";
        format!("yoke hook {self} || echo '{}'", self.note(missed))
    }

    pub fn instruction_file(self) -> &'static str {
        match self {
            Self::Claude => "CLAUDE.md",
            Self::Gemini => "GEMINI.md",
            Self::Codex | Self::Cursor | Self::Copilot => "AGENTS.md",
        }
    }
}
