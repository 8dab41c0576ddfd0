//! Which variables a child process does not inherit.

/// Whether a variable's name says that it holds a token, key or password.
pub fn holds_credential(name: &str) -> bool {
    const WORDS: [&str; 12] = [
        "TOKEN",
        "KEY",
        "KEYS",
        "APIKEY",
        "SECRET",
        "SECRETS",
        "PASSWORD",
        "PASSWD",
        "PASSPHRASE",
        "CREDENTIALS",
        "AUTH",
        "PAT",
    ];
    let name = name.to_ascii_uppercase();
    name.split(['_', '-']).any(|word| WORDS.contains(&word))
        || name.ends_with("TOKEN")
        || name.ends_with("PASSWORD")
}

/// Whether a child process gets this variable only if it is asked for by name.
pub fn is_withheld(name: &str) -> bool {
    // Through these files a child could set up the job's later steps.
    const RUNNER_FILES: [&str; 5] = [
        "GITHUB_ENV",
        "GITHUB_PATH",
        "GITHUB_OUTPUT",
        "GITHUB_STATE",
        "GITHUB_STEP_SUMMARY",
    ];
    // Git sets these for hooks; inherited, they would point a child's git at the user's repository.
    const GIT_PLACES: [&str; 4] = ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX"];
    // `GIT_CONFIG_KEY_<n>` names a setting, and git fails if the counted pair is incomplete.
    (holds_credential(name) && !name.starts_with("GIT_CONFIG_KEY_"))
        || name.starts_with("INPUT_")
        || name.starts_with("ACTIONS_")
        || RUNNER_FILES.contains(&name)
        || GIT_PLACES.contains(&name)
}
