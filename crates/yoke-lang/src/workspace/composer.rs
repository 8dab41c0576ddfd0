//! Composer.

use super::{Candidate, Ecosystem, Installed};

pub(crate) static COMPOSER: Ecosystem = Ecosystem {
    installed,
    install_folders: &["vendor"],
    ..Ecosystem::PLAIN
};

fn installed(found: &Candidate) -> Option<Installed> {
    if found.name == "vendor" && found.path.join("autoload.php").exists() {
        return Some(Installed::default());
    }
    None
}
