//! What the evidence keeps of a command that failed.

use yoke_core::domain::text::tail;
use yoke_core::process::End;

const MAX_LOG: usize = 3000;

/// It completes "the command …".
pub(super) fn how_it_ended(end: End) -> String {
    match end {
        End::Exit(code) => format!("exited with status {code}"),
        End::Signal => "was ended by a signal".into(),
        End::TimedOut | End::Silent => "ran out of time".into(),
    }
}

/// The last whole lines of `log`, without colours. A cut line could hold a key that is no longer known as one.
pub(super) fn last_lines(log: &str) -> String {
    let log = anstream::adapter::strip_str(log).to_string();
    let mut end = tail(&log, MAX_LOG);
    if end.len() < log.len() {
        end = end.split_once('\n').map_or("", |(_, rest)| rest);
    }
    end.trim().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_that_would_be_cut_is_left_out() {
        let log = format!("{}\n\x1b[31mfailed\x1b[0m\n", "x".repeat(MAX_LOG));
        assert_eq!(last_lines(&log), "failed");
        assert_eq!(last_lines("one\ntwo\n"), "one\ntwo");
    }
}
