//! The list of commands in `yoke --help`, in groups, which clap cannot make.

use clap::builder::StyledStr;

pub(super) const GROUPS: [(&str, &[&str]); 5] = [
    (
        "Judging",
        &[
            "check", "secrets", "tdd", "review", "explain", "prove", "gate", "action",
        ],
    ),
    (
        "Setting up",
        &[
            "demo",
            "replay",
            "init",
            "doctor",
            "retrofit",
            "completions",
            "schema",
        ],
    ),
    ("The record", &["report", "state", "baselines", "preflight"]),
    ("Plans", &["plan", "prd", "task", "rfc"]),
    (
        "Driving agents",
        &[
            "new", "grill", "discover", "context", "run", "run-plan", "merge", "loop", "hook",
        ],
    ),
];

pub(super) fn in_groups(yoke: clap::Command) -> clap::Command {
    let styles = yoke.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let mut list = String::new();
    for (title, names) in GROUPS {
        list += &format!("{header}{title}:{header:#}\n");
        for command in names.iter().filter_map(|name| yoke.find_subcommand(name)) {
            let about = command
                .get_about()
                .map(StyledStr::to_string)
                .unwrap_or_default();
            // The command's own help has the rest.
            let sentence = about.split(". ").next().unwrap_or_default();
            let short = sentence.split(": ").next().unwrap_or_default();
            list += &format!(
                "  {literal}{:<11}{literal:#}  {short}\n",
                command.get_name()
            );
        }
        list.push('\n');
    }
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{list}{header}Options:{header:#}\n{{options}}{{after-help}}"
    );
    yoke.help_template(template)
}
