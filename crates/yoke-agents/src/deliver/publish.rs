//! Pushes a branch that passed, and opens its pull request on the real forge.

use super::{Delivery, Outcome};
use crate::project::Project;
use anyhow::Result;
use yoke_core::domain::text::clip;
use yoke_core::process::Job;
use yoke_forge::{Forge, ForgeKind, PullQuery, Settings, github};

/// GitHub refuses a body over 65,536 characters.
const MAX_BODY: usize = 60_000;

/// The forge of `origin`. Asked for before any agent is paid, since it needs a token.
pub fn connect(project: &Project, repository: Option<&str>) -> Result<Box<dyn Forge>> {
    let repository = github::repository(&project.repo, repository).map_err(anyhow::Error::msg)?;
    yoke_forge::connect(ForgeKind::GitHub, &repository, Settings::ENVIRONMENT)
}

impl Delivery<'_> {
    /// Gives the pull request's address. One that is open already only takes the push.
    pub fn publish(&self, forge: &dyn Forge, outcome: &Outcome) -> Result<String> {
        let (proposal, base) = (self.proposal(), &self.project.base);
        self.say(&format!("pushing `{}` to origin", proposal.branch));
        let refspec = format!("{}:refs/heads/{}", self.head, proposal.branch);
        // Pushing is the user's own act, so git gets their credentials.
        let push =
            Job::new("git", &self.project.root).keep_env(yoke_core::process::holds_credential);
        push.env("GIT_TERMINAL_PROMPT", "0")
            .args(["push", "origin", &refspec])
            .run()?
            .output("git push")?;

        let open = forge.find_pulls(&PullQuery::Open)?;
        if let Some(pull) = open
            .into_iter()
            .find(|pull| pull.fork.is_none() && pull.proposal.branch == proposal.branch)
        {
            return Ok(pull.url);
        }
        let body = clip(
            &format!("{}\n\n{}", proposal.body, self.markdown(outcome, false)),
            MAX_BODY,
        );
        Ok(forge
            .open_pull(&proposal.branch, base, &clip(&proposal.title, 250), &body)?
            .url)
    }
}
