//! Ends the programs that Yoke started, even after `kill -9` or a closed terminal.
//!
//! A dead process can do nothing, so one small shell outlives Yoke and does it. Windows needs none:
//! a job object ends with its owner.

use std::collections::BTreeMap;
use std::io::Write;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex, PoisonError};

struct Watchdog {
    /// `None` where there is no shell, as in the container's image.
    shell: Option<Child>,
    /// By process group, whether it may finish first.
    groups: BTreeMap<u32, bool>,
}

static WATCHDOG: LazyLock<Mutex<Watchdog>> = LazyLock::new(|| {
    let mut shell = Command::new("/bin/sh");
    shell.args(["-c", include_str!("watchdog.sh"), "yoke-watchdog"]);
    shell
        .env_clear()
        .envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    // In a group of its own, it is spared what the terminal sends to Yoke's.
    shell.current_dir("/").process_group(0);
    shell
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    Mutex::new(Watchdog {
        shell: shell.spawn().ok(),
        groups: BTreeMap::new(),
    })
});

/// Call it before starting a program, so that [`watch`] follows the start at once.
pub(super) fn start() {
    LazyLock::force(&WATCHDOG);
}

pub(super) fn watch(group: u32, may_finish: bool) {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    watchdog.groups.insert(group, may_finish);
    watchdog.send_groups();
}

pub(super) fn forget(group: u32) {
    let mut watchdog = WATCHDOG.lock().unwrap_or_else(PoisonError::into_inner);
    watchdog.groups.remove(&group);
    watchdog.send_groups();
}

impl Watchdog {
    fn send_groups(&mut self) {
        let (mut at_once, mut later) = (String::new(), String::new());
        for (group, may_finish) in &self.groups {
            let list = if *may_finish {
                &mut later
            } else {
                &mut at_once
            };
            *list += &format!(" {group}");
        }
        if let Some(shell) = &mut self.shell
            && let Some(input) = &mut shell.stdin
        {
            // If someone has ended the shell, Yoke still ends its programs on every other way out.
            drop(input.write_all(format!("{at_once}:{later}\n").as_bytes()));
        }
    }
}
