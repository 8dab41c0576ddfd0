//! Bundler.

use super::{Candidate, Ecosystem, Installed};

pub(crate) static BUNDLER: Ecosystem = Ecosystem {
    installed,
    install_folders: &["vendor"],
    search_paths: &["RUBYLIB", "BUNDLE_GEMFILE"],
    ..Ecosystem::PLAIN
};

fn installed(found: &Candidate) -> Option<Installed> {
    if found.ignored && matches!(found.name, "vendor" | ".bundle") {
        return Some(Installed::default());
    }
    None
}
