//! Go modules.

use super::Ecosystem;

pub(crate) static GO: Ecosystem = Ecosystem {
    search_paths: &["GOWORK"],
    ..Ecosystem::PLAIN
};
