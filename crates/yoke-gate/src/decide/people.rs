//! Who may do what to a pull request.

use super::facts::Facts;
use super::refusal::Refusal;
use std::collections::BTreeMap;
use yoke_core::domain::{Account, Authorship, CheckName, CheckResult, Login, Permission};
use yoke_core::policy::codeowners::is_address;
use yoke_core::policy::gate::Author;
use yoke_plans::source::issues::Doubt;

/// Teams and addresses are in lower case.
#[derive(Clone, Debug, Default)]
pub struct People {
    pub permissions: BTreeMap<Login, Permission>,
    pub teams: BTreeMap<String, Vec<Login>>,
    /// The login behind each code owner's e-mail address, where the forge could tell.
    pub addresses: BTreeMap<String, Login>,
    /// Whether a team or an address could not be looked up.
    pub incomplete: bool,
}

impl People {
    pub fn permission(&self, login: &Login) -> Permission {
        match self.permissions.get(login) {
            Some(permission) => *permission,
            None => Permission::None,
        }
    }

    /// Whether any of `names`, each a login, a team or an address, stands for `login`.
    pub(super) fn include(&self, names: &[String], login: &Login) -> bool {
        for name in names {
            let name = name.trim_start_matches('@').to_lowercase();
            let members = self.teams.get(&name).map_or(&[][..], Vec::as_slice);
            if login.is(&name)
                || members.contains(login)
                || self.addresses.get(&name) == Some(login)
            {
                return true;
            }
        }
        false
    }

    fn is_unknown_address(&self, owner: &str) -> bool {
        is_address(owner) && !self.addresses.contains_key(owner)
    }
}

impl Facts {
    /// Whether it comes from a fork, and whoever opened it has no write permission.
    pub(super) fn is_from_outsider(&self) -> bool {
        self.pull.fork.is_some()
            && self.people.permission(&self.pull.author.login) < Permission::Write
    }

    /// Whether `login` is known to have had a hand in the change.
    pub(super) fn is_author(&self, login: &Login) -> bool {
        self.pull.author.is(login) || self.authors.contains(login)
    }

    /// What it takes to hold a pull request back.
    pub(super) fn require_writer(&self, who: &Account) -> Result<(), Refusal> {
        if who.bot {
            return Err(Refusal::Bot);
        }
        if self.people.permission(&who.login) < Permission::Write {
            return Err(Refusal::NotWriter);
        }
        Ok(())
    }

    /// What it takes to approve, waive or reopen.
    pub(super) fn require_approver(&self, who: &Account) -> Result<(), Refusal> {
        self.require_writer(who)?;
        self.require_non_author(&who.login)?;
        let mut owner_sets = self.owners.keys();
        let is_owner = owner_sets.any(|owners| self.people.include(owners, &who.login));
        if is_owner || self.is_named_approver(&who.login) {
            return Ok(());
        }
        Err(Refusal::NotNamed(self.named_approvers()))
    }

    /// Why their word does not make an issue the plan of this change.
    pub(crate) fn objection_to_planner(&self, who: &Account) -> anyhow::Result<Option<Doubt>> {
        let login = who.login.clone();
        if self.require_writer(who).is_err() {
            return Ok(Some(Doubt::NotWriter(login)));
        }
        match self.require_non_author(&login) {
            Ok(()) => Ok(None),
            Err(Refusal::AuthorsUnknown(reason)) => {
                anyhow::bail!("cannot tell whether {login} is one of the authors: {reason}")
            }
            Err(_) => Ok(Some(Doubt::Author(login))),
        }
    }

    /// What it takes to override.
    pub(super) fn require_admin(&self, who: &Account) -> Result<(), Refusal> {
        if self.people.permission(&who.login) < Permission::Admin {
            return Err(Refusal::NotAdmin);
        }
        self.require_writer(who)?;
        self.require_non_author(&who.login)
    }

    fn require_non_author(&self, login: &Login) -> Result<(), Refusal> {
        if self.may_pass_own_work(login) {
            return Ok(());
        }
        if self.pull.author.is(login) {
            return Err(Refusal::Opener);
        }
        match self.authors.of(login) {
            Authorship::Yes(_) => Err(Refusal::Contributor),
            Authorship::Unknown(reason) => Err(Refusal::AuthorsUnknown(reason.to_owned())),
            // Where there never will be a log, nobody could ever approve. The summary says so instead.
            Authorship::No | Authorship::NotSeen => Ok(()),
        }
    }

    /// Whether `approval.author` makes it all the same if `login` is an author.
    pub(super) fn may_pass_own_work(&self, login: &Login) -> bool {
        match self.approval.author {
            Author::Never => false,
            Author::Admin => self.people.permission(login) == Permission::Admin,
            Author::Write => true,
        }
    }

    /// The people and teams of the settings. With none, any writer may approve.
    pub(super) fn named_approvers(&self) -> Vec<String> {
        [&self.approval.people[..], &self.approval.teams].concat()
    }

    pub(super) fn is_named_approver(&self, login: &Login) -> bool {
        let named = self.named_approvers();
        named.is_empty() || self.people.include(&named, login)
    }

    /// Says so if a file has no owner whom the forge can name. Its approval would never come.
    pub(super) fn unknown_owners(&self) -> Option<CheckResult> {
        let fits_a_rule = self.rule_fits.iter().any(|fit| fit.obstacle().is_none());
        if self.people.incomplete || self.unattended || self.is_low_risk() || fits_a_rule {
            return None;
        }
        for (owners, path) in &self.owners {
            let mut each = owners.iter();
            if each.all(|owner| self.people.is_unknown_address(owner)) {
                let reason = format!(
                    "CODEOWNERS gives `{path}` to `{}`, and the forge shows no account with that e-mail address. Make it public in the owner's profile, or write `@login` in its place.",
                    owners.join("`, `")
                );
                return Some(CheckResult::could_not_run(CheckName::APPROVAL, reason));
            }
        }
        None
    }
}
