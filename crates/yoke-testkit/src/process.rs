//! Starts something that never ends, and sees whether Yoke ended it.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

/// Shell lines that start a child, note its id in `notes/id`, and wait for it.
pub fn hanging(notes: &Path) -> String {
    format!(
        "sleep 600 &\necho $! > {0}/id.new; mv {0}/id.new {0}/id\nwait\n",
        notes.display()
    )
}

/// Whether `holds` becomes true within two minutes, which only a hang takes.
pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    (0..6000).any(|_| {
        std::thread::sleep(Duration::from_millis(20));
        holds()
    })
}

/// Whether the child that [`hanging`] started is gone. Linux only.
pub fn has_ended(notes: &Path) -> bool {
    let stat = format!(
        "/proc/{}/stat",
        std::fs::read_to_string(notes.join("id")).unwrap().trim()
    );
    eventually(|| std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z")))
}

pub fn signal(name: &str, process: u32) {
    assert!(
        Command::new("sh")
            .args(["-c", &format!("kill -{name} {process}")])
            .status()
            .unwrap()
            .success()
    );
}
