//! What an agent has been sent back for, so that it is held once for each finding and no more.

use super::HookAgent;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::path::PathBuf;
use yoke_core::change::Repo;
use yoke_core::input;

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Told {
    #[serde(skip)]
    file: PathBuf,
    session: String,
    /// How often it has been sent back since it was last set to work.
    pub rounds: u32,
    pub findings: BTreeSet<String>,
}

impl Told {
    /// Each work tree remembers each agent's last session. What cannot be read counts as never told,
    /// which costs the agent one more round at most.
    pub(super) fn read(repo: &Repo, agent: HookAgent, session: &str) -> Self {
        let file = repo.git().path().join(format!("yoke/hook-{agent}.json"));
        let stored = match input::read_file("the hook's memory", &file, input::MAX_FILE) {
            Ok(Some(bytes)) => serde_json::from_slice::<Self>(&bytes).ok(),
            _ => None,
        };
        match stored {
            Some(stored) if stored.session == session => Self { file, ..stored },
            _ => Self {
                file,
                session: session.to_owned(),
                ..Self::default()
            },
        }
    }

    /// If this fails, the agent's own loop signal still ends the rounds.
    pub(super) fn save(&self) {
        if let Ok(bytes) = serde_json::to_vec(self)
            && let Err(error) = input::write_atomic(&self.file, bytes)
        {
            tracing::info!(%error, "cannot remember what the agent was told");
        }
    }
}
