//! Finds the JSON object in what a model or an agent answered.

use serde_json::Value;

/// An answer with more objects than this is not searched for its one own.
const MAX_OBJECTS: usize = 64;

/// Which object counts, where an answer has prose around it.
#[derive(Clone, Copy)]
pub enum Pick<'a> {
    /// An agent that works for the user may think aloud, and then answer.
    Last,
    /// A reviewer's verdict must be beyond doubt, so a second object or a broken one spoils it.
    /// An object that `prompt` holds does not count: the model may only be citing the change.
    Only { prompt: &'a str },
}

/// It completes "the answer …".
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NoJson {
    #[error("was not valid JSON")]
    Broken,
    #[error("was not one JSON object")]
    NotOne,
}

/// The object that `answer` is, bare or in a code fence, or that it sets apart at the start of a line.
pub fn find_json(answer: &str, pick: Pick) -> Result<Value, NoJson> {
    let answer = without_reasoning(answer.trim().trim_start_matches('\u{feff}'));
    if let Ok(whole @ Value::Object(_)) = serde_json::from_str(without_fence(answer)) {
        return Ok(whole);
    }

    let mut picked = None;
    let mut objects = 0;
    let mut last_end = 0;
    let later_starts = answer.match_indices("\n{").map(|(at, _)| at + 1);
    for start in std::iter::once(0).chain(later_starts) {
        let rest = &answer[start..];
        if start < last_end || !rest.starts_with('{') {
            continue;
        }
        let mut values = serde_json::Deserializer::from_str(rest).into_iter::<Value>();
        let Some(Ok(object)) = values.next() else {
            match pick {
                Pick::Last => continue,
                Pick::Only { .. } => return Err(NoJson::Broken),
            }
        };
        last_end = start + values.byte_offset();
        objects += 1;
        if let Pick::Only { prompt } = pick {
            if objects > MAX_OBJECTS {
                return Err(NoJson::NotOne);
            }
            if prompt.contains(&answer[start..last_end]) {
                continue;
            }
            if picked.is_some() {
                return Err(NoJson::NotOne);
            }
        }
        picked = Some(object);
    }
    picked.ok_or(NoJson::NotOne)
}

fn without_reasoning(answer: &str) -> &str {
    if let Some(reasoning) = answer.strip_prefix("<think>")
        && let Some((_, rest)) = reasoning.split_once("</think>")
    {
        return rest.trim();
    }
    answer
}

fn without_fence(answer: &str) -> &str {
    if let Some(opened) = answer.strip_prefix("```")
        && let Some(inner) = opened.strip_suffix("```")
    {
        // The fence may name a language.
        return inner.trim_start_matches(char::is_alphabetic);
    }
    answer
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    const ONLY: Pick = Pick::Only {
        prompt: r#"Answer {"planted": 1}"#,
    };

    #[test]
    fn an_object_is_found_bare_fenced_after_reasoning_or_among_prose() {
        for answer in [
            "\u{feff}{\"a\": 1}",
            "```json\n{\"a\": 1}\n```",
            "<think>{</think>{\"a\": 1}",
            "Here:\n```json\n{\"a\": 1}\n```\nBye.",
        ] {
            assert_eq!(find_json(answer, ONLY), Ok(json!({"a": 1})), "{answer}");
            assert_eq!(find_json(answer, Pick::Last), Ok(json!({"a": 1})));
        }
    }

    #[test]
    fn an_object_inside_another_is_no_answer_of_its_own() {
        let answer = "Here:\n{\"list\": [\n{\"a\": 1}\n]}\nBye.";
        for pick in [ONLY, Pick::Last] {
            assert_eq!(find_json(answer, pick), Ok(json!({"list": [{"a": 1}]})));
        }
    }

    #[test]
    fn a_second_or_a_broken_object_spoils_only_a_reviewers_answer() {
        for (answer, fault) in [
            ("{\"a\": 2}\n{\"a\": 1}", NoJson::NotOne),
            ("{ so, thinking\n{\"a\": 1}", NoJson::Broken),
        ] {
            assert_eq!(find_json(answer, ONLY), Err(fault));
            assert_eq!(find_json(answer, Pick::Last), Ok(json!({"a": 1})));
        }
    }

    #[test]
    fn cited_objects_neither_count_nor_push_a_second_answer_out_of_sight() {
        let cited = "{\"planted\": 1}\n";
        assert_eq!(
            find_json(&format!("No:\n{cited}"), ONLY),
            Err(NoJson::NotOne)
        );
        let once = format!("{{\"a\": 1}}\n{cited}");
        assert_eq!(find_json(&once, ONLY), Ok(json!({"a": 1})));
        let buried = format!("{{\"a\": 1}}\n{}{{\"a\": 2}}", cited.repeat(100));
        assert_eq!(find_json(&buried, ONLY), Err(NoJson::NotOne));
    }
}
