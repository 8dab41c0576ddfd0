//! A forge keeps the hunk of an inline comment for ever, so none is posted where that holds a secret.

use crate::story::{BRANCH, Story, THEIRS, source};

/// How many inline comments the scope check posts for this edit of another task's file.
fn threads(story: &Story, before: &str, (path, after): (&str, &str)) -> usize {
    story.push("main", "Theirs", &[(THEIRS, before)]);
    let mut edits = vec![(path.to_owned(), Some((0o100644, after.into())))];
    if path != THEIRS {
        edits.push((THEIRS.to_owned(), None));
    }
    story.push_edits(BRANCH, "Work", &edits);
    let pr = story.pr(story.open("agent", BRANCH, "Work"));
    pr.gate()
        .lists("scope/contested")
        .is_settled()
        .inline()
        .len()
}

#[test]
fn no_check_comments_on_a_hunk_that_adds_removes_or_shows_a_secret() {
    const KEY: &str = "KEY";
    let cases = [
        ("added", vec![], vec![(20, "// mine"), (22, KEY)]),
        ("removed", vec![(20, KEY)], vec![(20, "// mine")]),
        ("context", vec![(18, KEY)], vec![(18, KEY), (20, "// mine")]),
        ("header", vec![(2, KEY)], vec![(2, KEY), (20, "// mine")]),
    ];
    for (place, before, after) in cases {
        let story = Story::planned();
        let leak = story.leak();
        let [before, after] = [before, after].map(|lines| source(&lines).replace(KEY, &leak));
        assert_eq!(threads(&story, &before, (THEIRS, &after)), 0, "{place}");
    }
}

#[test]
fn a_hunk_away_from_the_secret_gets_its_comment() {
    let story = Story::planned();
    let leak = story.leak();
    // A later heading takes the secret's place in the hunk's header.
    let before = [(2, &leak[..]), (6, "fn f() {}"), (38, &leak)];
    let after = [&before[..], &[(20, "// mine")]].concat();
    assert_eq!(
        threads(&story, &source(&before), (THEIRS, &source(&after))),
        1
    );
}

#[test]
fn a_renamed_file_may_be_shown_whole_so_any_secret_in_it_counts() {
    for (has_secret, expected) in [(true, 0), (false, 1)] {
        let story = Story::planned();
        let line = if has_secret {
            story.leak()
        } else {
            "// none".into()
        };
        let before = source(&[(38, &line)]);
        let after = source(&[(20, "// mine"), (38, &line)]);
        assert_eq!(threads(&story, &before, ("other/c.rs", &after)), expected);
    }
}

#[test]
fn the_middle_of_a_private_key_is_a_secret_too() {
    let story = Story::planned();
    let key = story.install_app("any").private_key;
    let middle = key.lines().nth(12).unwrap();
    let after = key.replace(middle, &middle.chars().rev().collect::<String>());
    assert_eq!(threads(&story, &key, (THEIRS, &after)), 0);
}

#[test]
fn a_thread_that_an_earlier_release_put_on_a_secret_is_deleted() {
    let story = Story::planned();
    let pr = story.propose_on(BRANCH, &[(THEIRS, "// mine\n")]).gate();
    let mut old = pr.inline().remove(0);
    old.id += 1000;
    old.body = "<!-- yoke:finding 0a1b2c3d secret open -->\nA key.".into();
    story.state().inline.push(old);
    let left = pr.gate().inline();
    assert!(matches!(&left[..], [only] if only.body.contains("scope/contested")));
}
