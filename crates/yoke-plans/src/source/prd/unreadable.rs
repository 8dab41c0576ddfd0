//! What the text of a PRD seems to say, when it cannot be parsed.

/// Lets a pull request that names a story of an unreadable PRD be stopped instead of passing as
/// unbound, and lets one that mends it keep the stories that passed.
#[derive(Clone, Debug, Default)]
pub struct UnreadablePrd {
    pub(super) ids: Vec<String>,
    /// Those of `ids` that are followed by `passes: true` before the next story.
    pub passing: Vec<String>,
}

impl UnreadablePrd {
    pub(super) fn guess(text: &str) -> Self {
        let mut guess = Self::default();
        // JSON is YAML too, and quotes its keys.
        let text = text
            .replace("\"id\":", "id:")
            .replace("\"passes\":", "passes:");
        // A criterion has an id as well, so `passes` belongs to one of those since the last `passes`.
        let mut since_last_flag = Vec::new();
        for part in text.split("id:").skip(1) {
            let id = first_value(part);
            if !id.is_empty() {
                guess.ids.push(id.to_owned());
                since_last_flag.push(id.to_owned());
            }
            if let Some((_, rest)) = part.split_once("passes:") {
                if first_value(rest).eq_ignore_ascii_case("true") {
                    guess.passing.append(&mut since_last_flag);
                }
                since_last_flag.clear();
            }
        }
        guess
    }
}

fn first_value(text: &str) -> &str {
    let end = text.find(['\n', ',', '}', '#']).unwrap_or(text.len());
    text[..end].trim().trim_matches(['"', '\''])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_flag_that_is_still_there_counts() {
        let guess = UnreadablePrd::guess(
            "- id: A\n  passes: false\n- {\"id\": \"B\", \"passes\": true}\n- id: 'C'\n  passes: tr",
        );
        assert_eq!(guess.ids, ["A", "B", "C"]);
        assert_eq!(guess.passing, ["B"]);
    }
}
