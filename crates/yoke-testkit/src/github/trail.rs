//! Yoke's trail, wherever it is: on the state branch until a merge, and then on the default branch.

use super::Hub;
use std::collections::BTreeSet;

const STATE: &str = "yoke/state";

impl Hub {
    /// The file, from the branch that changed it last.
    pub fn trail_file(&self, path: &str) -> Option<String> {
        let trunk = self.state().default_branch.clone();
        let moves = self.state().activity.clone();
        for moved in moves.iter().rev() {
            if moved.branch != STATE && moved.branch != trunk {
                continue;
            }
            let before = moved.before.and_then(|id| self.file(&id.to_string(), path));
            let after = self.file(&moved.after.to_string(), path);
            if after.is_some() && after != before {
                return after;
            }
        }
        None
    }

    /// The paths under `.cloverleaf/` on either branch.
    pub fn trail_paths(&self) -> BTreeSet<String> {
        let trunk = self.state().default_branch.clone();
        let mut paths = BTreeSet::from_iter(self.paths(None, &trunk));
        if self.tip(STATE).is_some() {
            paths.extend(self.paths(None, STATE));
        }
        paths.retain(|path| path.starts_with(".cloverleaf/"));
        paths
    }
}
