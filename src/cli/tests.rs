//! The command tree agrees with the help and the manual.

use super::Cli;
use clap::CommandFactory;
use yoke_testkit::manual::{blocks, pages, read};

fn command_tree() -> clap::Command {
    let mut command = Cli::command();
    command.build();
    command
}

#[test]
fn every_command_has_help_with_an_example() {
    for command in command_tree()
        .get_subcommands()
        .filter(|command| command.get_name() != "help")
    {
        let name = command.get_name();
        assert!(
            command.get_about().is_some(),
            "`yoke {name}` has no summary"
        );
        let help = command.clone().render_long_help().to_string();
        assert!(
            help.contains("Example"),
            "`yoke {name} --help` has no example"
        );
    }
}

#[test]
fn every_command_is_in_one_group_of_the_help() {
    let mut grouped: Vec<_> = super::help::GROUPS
        .iter()
        .flat_map(|(_, names)| *names)
        .copied()
        .collect();
    let tree = Cli::command();
    let mut real: Vec<_> = tree
        .get_subcommands()
        .map(clap::Command::get_name)
        .collect();
    grouped.sort_unstable();
    real.sort_unstable();
    assert_eq!(grouped, real);
}

#[test]
fn every_command_is_listed() {
    let page = read("docs/commands.md");
    let tree = command_tree();
    let real = |command: &&clap::Command| command.get_name() != "help" && !command.is_hide_set();
    let mut absent = Vec::new();
    for command in tree.get_subcommands().filter(real) {
        let name = command.get_name();
        let names_it = |line: &&str| {
            line.contains(&format!("`yoke {name} ")) || line.contains(&format!("`yoke {name}`"))
        };
        let rows: String = page
            .lines()
            .filter(|line| line.starts_with('|'))
            .filter(names_it)
            .collect();
        let words = command
            .get_subcommands()
            .filter(real)
            .map(clap::Command::get_name)
            .chain([name]);
        absent.extend(
            words
                .filter(|word| !rows.contains(word))
                .map(|word| format!("{name}: {word}")),
        );
    }
    assert!(absent.is_empty(), "docs/commands.md lacks {absent:?}");
}

/// `sh` blocks and the examples in `--help` need a forge, an agent or a project, so they are only parsed.
#[test]
fn other_examples_use_commands_and_flags_that_exist() {
    let mut scripts: Vec<_> = pages()
        .into_iter()
        .map(|(name, page)| (name, blocks(&page, "sh").concat()))
        .collect();
    let tree = command_tree();
    let commands = tree
        .get_subcommands()
        .flat_map(|command| command.get_subcommands().chain([command]));
    scripts.extend(
        commands
            .filter_map(|command| Some(("--help".into(), command.get_after_help()?.to_string()))),
    );
    let call =
        regex::Regex::new(r"^\s*(?:[A-Z_]+=\S+ +)*(yoke .*?)(?: {2,}| [#|<>&]| 2>|$)").unwrap();
    let (mut wrong, mut parsed) = (Vec::new(), 0);
    for (name, script) in scripts {
        for found in script
            .replace(" \\\n", " ")
            .lines()
            .filter_map(|line| call.captures(line))
        {
            let result =
                shlex::split(&found[1]).map(|words| tree.clone().try_get_matches_from(words));
            if result.is_none_or(|result| result.err().is_some_and(|error| error.use_stderr())) {
                wrong.push(format!("{name}: {}", &found[1]));
            }
            parsed += 1;
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
    assert!(parsed >= 50, "only {parsed} examples were found");
}
