//! Splits a shell line into the steps that run one after another.

use std::ops::Range;
use tree_sitter::{Node, Parser};

/// How deep lists and brackets may nest. What lies deeper is one step.
const MAX_DEPTH: usize = 200;

/// What joins a step to the one before it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Joint {
    /// `;`, `&`, a new line, or nothing.
    #[default]
    Sequence,
    And,
    Or,
    Pipe,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// As it is written, with its quotes.
    pub written: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct Step {
    /// Where it is in the line, without its redirections.
    pub range: Range<usize>,
    /// Empty unless it is a simple command whose words are all known before it runs.
    pub words: Vec<Word>,
    pub joint: Joint,
    /// It runs only if something else failed, or on a condition such as `[ -f x ] &&`.
    pub optional: bool,
    /// Its output goes to a pipe or a file.
    pub diverted: bool,
    pub is_loop: bool,
    /// It only sets variables or defines a function.
    pub is_declaration: bool,
    /// Where it runs, from where the line starts. `None` after a `cd` that cannot be followed.
    pub folder: Option<String>,
}

/// A line that does not parse is one step with no words.
pub fn steps(line: &str) -> Vec<Step> {
    let mut walk = Walk {
        line,
        steps: Vec::new(),
        joint: Joint::Sequence,
        folder: Some(String::new()),
        after_condition: false,
    };
    let mut parser = Parser::new();
    if parser
        .set_language(&tree_sitter_bash::LANGUAGE.into())
        .is_ok()
        && let Some(tree) = parser.parse(line, None)
        && !tree.root_node().has_error()
    {
        walk.visit(tree.root_node(), Context::default());
    } else {
        walk.push(0..line.len(), Context::default());
    }
    walk.steps
}

#[derive(Clone, Copy, Default)]
struct Context {
    depth: usize,
    optional: bool,
    diverted: bool,
}

struct Walk<'a> {
    line: &'a str,
    steps: Vec<Step>,
    /// The joint, the folder and the condition of the next step.
    joint: Joint,
    folder: Option<String>,
    after_condition: bool,
}

impl Walk<'_> {
    fn visit(&mut self, node: Node, mut context: Context) {
        context.depth += 1;
        context.optional |=
            self.joint == Joint::Or || (self.joint == Joint::And && self.after_condition);
        let in_pipe = context.diverted || self.joint == Joint::Pipe;
        match node.kind() {
            "comment" => {}
            _ if context.depth > MAX_DEPTH => _ = self.push(node.byte_range(), context),
            "program" | "list" | "pipeline" => self.visit_children(node, context),
            "compound_statement" if !in_pipe && self.text(node).starts_with('{') => {
                self.visit_children(node, context);
            }
            "subshell" if !in_pipe => {
                let outer = self.folder.clone();
                self.visit_children(node, context);
                self.folder = outer;
            }
            "redirected_statement" => self.visit_redirected(node, context),
            "command" => self.visit_command(node, context),
            kind => {
                let step = self.push(node.byte_range(), context);
                step.is_loop = kind.ends_with("for_statement") || kind == "while_statement";
                step.is_declaration = matches!(
                    kind,
                    "variable_assignment"
                        | "variable_assignments"
                        | "declaration_command"
                        | "unset_command"
                        | "function_definition"
                        | "test_command"
                );
                self.after_condition |= kind == "test_command";
            }
        }
    }

    fn visit_children(&mut self, node: Node, context: Context) {
        let children: Vec<Node> = node.children(&mut node.walk()).collect();
        for (index, child) in children.iter().enumerate() {
            match child.kind() {
                "&&" => self.joint = Joint::And,
                "||" => self.joint = Joint::Or,
                "|" | "|&" => self.joint = Joint::Pipe,
                _ if !child.is_named() => {}
                _ => {
                    // The grammar hangs a redirection on a whole list; the shell, on its last command.
                    let diverted = if index + 1 == children.len() {
                        context.diverted
                    } else {
                        node.kind() == "pipeline"
                    };
                    let context = Context {
                        diverted,
                        ..context
                    };
                    self.visit(*child, context);
                }
            }
        }
    }

    fn visit_redirected(&mut self, node: Node, mut context: Context) {
        let mut has_heredoc = false;
        for redirect in node.children_by_field_name("redirect", &mut node.walk()) {
            has_heredoc |= redirect.kind() == "heredoc_redirect";
            let text = self.text(redirect);
            context.diverted |= !text.starts_with(['2', '<']) && text != ">&2";
        }
        match node.child_by_field_name("body") {
            // The grammar puts the rest of the line inside a here-document.
            Some(body) if !has_heredoc => self.visit(body, context),
            _ => _ = self.push(node.byte_range(), context),
        }
    }

    fn visit_command(&mut self, node: Node, context: Context) {
        let words = self.words(node).unwrap_or_default();
        let texts: Vec<&str> = words.iter().map(|word| word.text.as_str()).collect();
        let is_condition = matches!(texts[..], ["test" | "which", ..] | ["command", "-v", ..]);
        let program = node.child_by_field_name("name").map(|name| self.text(name));
        let next_folder = match (program, &texts[..], &self.folder) {
            (Some("cd"), [_, to], Some(from)) if is_plain_folder(to) => {
                Some(format!("{from}/{to}").trim_matches('/').to_owned())
            }
            (Some("cd" | "pushd" | "popd"), ..) => None,
            _ => self.folder.clone(),
        };
        self.push(node.byte_range(), context).words = words;
        self.folder = next_folder;
        self.after_condition |= is_condition;
    }

    fn words(&self, command: Node) -> Option<Vec<Word>> {
        let mut words = Vec::new();
        for child in command.named_children(&mut command.walk()) {
            let written = self.text(child);
            if child.kind().ends_with("redirect") || written.contains('`') || written.contains("$(")
            {
                return None;
            }
            words.push(Word {
                written: written.to_owned(),
                text: shlex::split(written)?.join(" "),
            });
        }
        Some(words)
    }

    fn push(&mut self, range: Range<usize>, context: Context) -> &mut Step {
        // A condition holds for the whole chain of `&&` after it.
        self.after_condition &= self.joint == Joint::And;
        self.steps.push_mut(Step {
            range,
            words: Vec::new(),
            joint: std::mem::take(&mut self.joint),
            optional: context.optional,
            diverted: context.diverted,
            is_loop: false,
            is_declaration: false,
            folder: self.folder.clone(),
        })
    }

    fn text(&self, node: Node) -> &str {
        &self.line[node.byte_range()]
    }
}

fn is_plain_folder(path: &str) -> bool {
    !path.starts_with(['/', '~', '-']) && !path.contains(['$', '*'])
}

/// One shell word. A test's name comes from the pull request, and stays text.
pub fn quoted(word: &str) -> String {
    // Only a NUL cannot be quoted.
    shlex::try_quote(&word.replace('\0', ""))
        .map(Into::into)
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(line: &str) -> Vec<String> {
        let mut lines = Vec::new();
        for step in steps(line) {
            let mut text = format!("{:?} {}", step.joint, &line[step.range]);
            for (flag, name) in [(step.optional, " ?"), (step.diverted, " >")] {
                if flag {
                    text += name;
                }
            }
            lines.push(text);
        }
        lines
    }

    #[test]
    fn operators_in_quotes_and_comments_split_nothing() {
        assert_eq!(
            described("a 'x && y' && b \\; c # d; e\nf"),
            ["Sequence a 'x && y'", "And b \\; c", "Sequence f"]
        );
    }

    #[test]
    fn a_redirection_belongs_to_the_last_command() {
        assert_eq!(
            described("a && b 2>&1 | c"),
            ["Sequence a", "And b >", "Pipe c"]
        );
        assert_eq!(described("a && b > log"), ["Sequence a", "And b >"]);
        assert_eq!(described("a 2>&1"), ["Sequence a"]);
    }

    #[test]
    fn steps_on_a_condition_are_optional() {
        assert_eq!(
            described("[ -f x ] && a && b; c || (d; e)"),
            [
                "Sequence [ -f x ]",
                "And a ?",
                "And b ?",
                "Sequence c",
                "Or d ?",
                "Sequence e ?"
            ]
        );
    }

    #[test]
    fn a_cd_ends_with_its_subshell() {
        let folders: Vec<_> = steps("(cd a && x) && y; cd $B; z")
            .into_iter()
            .map(|step| step.folder.unwrap_or("?".into()))
            .collect();
        assert_eq!(folders, ["", "a", "", "", "?"]);
    }

    #[test]
    fn what_is_not_understood_has_no_words() {
        for line in ["pytest $(ls)", "pytest 'open", "if a; then pytest; fi"] {
            let steps = steps(line);
            assert!(steps.len() == 1 && steps[0].words.is_empty(), "{line}");
        }
    }
}
