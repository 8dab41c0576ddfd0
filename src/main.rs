//! The `yoke` binary: its command line, and the commands that set a repository up.

mod cli;
mod setup;

fn main() -> std::process::ExitCode {
    cli::main()
}
