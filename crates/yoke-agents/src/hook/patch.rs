//! Reads the patches of Codex's `apply_patch` tool, which names its files only inside the patch.

use super::event::{FileEdit, Replacement, TextChange};

pub(super) const START: &str = "*** Begin Patch";

pub(super) fn edits(patch: &str) -> Vec<FileEdit> {
    let mut edits: Vec<FileEdit> = Vec::new();
    for line in patch.lines() {
        if let Some((verb, path)) = heading(line) {
            let change = match verb {
                "Add File" => TextChange::Whole(String::new()),
                "Delete File" => TextChange::Delete,
                // The hunks that follow "Move to" are written to the new name.
                _ => TextChange::Parts(vec![Replacement::default()]),
            };
            let path = path.trim().into();
            edits.push(FileEdit { path, change });
        } else if let Some(edit) = edits.last_mut() {
            add_line(&mut edit.change, line);
        }
    }
    edits
}

fn heading(line: &str) -> Option<(&str, &str)> {
    line.strip_prefix("*** ")?.split_once(": ")
}

fn add_line(change: &mut TextChange, line: &str) {
    let Some((sign, text)) = line.split_at_checked(1) else {
        return;
    };
    let text = format!("{text}\n");
    match change {
        TextChange::Whole(whole) if sign == "+" => *whole += &text,
        TextChange::Parts(parts) if sign == "@" => parts.push(Replacement::default()),
        TextChange::Parts(parts) => {
            let Some(part) = parts.last_mut() else { return };
            if matches!(sign, " " | "-") {
                part.old_string += &text;
            }
            if matches!(sign, " " | "+") {
                part.new_string += &text;
            }
        }
        TextChange::Whole(_) | TextChange::Delete => {}
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_file_of_a_patch_is_an_edit() {
        let patch = "*** Begin Patch\n*** Add File: a\n+one\n*** Delete File: b\n\
                     *** Update File: c\n*** Move to: d\n@@ def f\n same\n-old\n+new\n*** End Patch\n";
        let edits = edits(patch);
        let paths: Vec<_> = edits.iter().map(|edit| edit.path.to_str()).collect();
        assert_eq!(paths, ["a", "b", "c", "d"].map(Some));
        assert_eq!(edits[0].change, TextChange::Whole("one\n".into()));
        let hunk = Replacement {
            old_string: "same\nold\n".into(),
            new_string: "same\nnew\n".into(),
        };
        let parts = vec![Replacement::default(), hunk];
        assert_eq!(edits[3].change, TextChange::Parts(parts));
    }
}
