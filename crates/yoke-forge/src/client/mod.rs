//! What GitHub and Gitea do alike: one repository's pull requests, comments, reviews and statuses.

mod comments;
mod labels;
mod other_settings;
mod reviews;
mod statuses;

pub(crate) use comments::CommentKind;
pub(crate) use other_settings::OtherSettings;

use super::git::Mirror;
use super::http::Http;
use super::rest::{Api, Dialect, Token, escape};
use super::{NewPull, wire};
use anyhow::{Result, bail};
use http::Method;
use jiff::{SignedDuration, Timestamp};
use serde_json::json;
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use url::Url;
use yoke_core::domain::{Account, Login, Permission, PullRequest};

/// Says whether an account is the one that the token acts as.
pub(crate) type IsMe<'a> = &'a dyn Fn(&Account) -> Result<bool>;

/// A repository, and where it is served.
pub(crate) struct Location {
    pub owner: String,
    pub name: String,
    pub addresses: Addresses,
}

pub(crate) struct Addresses {
    pub api: Url,
    /// Where git fetches from.
    pub server: Url,
}

impl Location {
    pub(crate) fn new(repository: &str, addresses: Addresses) -> Result<Self> {
        match repository.split_once('/') {
            Some((owner, name)) if is_plain_name(owner) && is_plain_name(name) => Ok(Self {
                owner: owner.into(),
                name: name.into(),
                addresses,
            }),
            // The value is not shown: a clone address may hold a token.
            _ => bail!("the repository must be written as OWNER/NAME, such as acme/shop"),
        }
    }

    /// The API path of something in the repository.
    pub(crate) fn path(&self, rest: impl std::fmt::Display) -> String {
        format!("/repos/{}/{}{rest}", self.owner, self.name)
    }

    /// Whether `OWNER/NAME` is this repository.
    pub(crate) fn is(&self, repository: &str) -> bool {
        repository.eq_ignore_ascii_case(&format!("{}/{}", self.owner, self.name))
    }

    fn git_url(&self) -> String {
        let server = self.addresses.server.as_str().trim_end_matches('/');
        format!("{server}/{}/{}.git", self.owner, self.name)
    }
}

fn is_plain_name(name: &str) -> bool {
    !matches!(name, "" | "." | "..")
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

pub(crate) struct Client {
    pub api: Api,
    pub mirror: Mirror,
    pub location: Location,
    pub other_settings: OtherSettings,
    default_branch: OnceCell<String>,
    permissions: RefCell<BTreeMap<Login, Permission>>,
    /// What existed before a write, and so is not that write's result.
    known_comments: RefCell<BTreeSet<u64>>,
    known_reviews: RefCell<BTreeSet<u64>>,
}

impl Client {
    pub(crate) fn new(
        http: Rc<Http>,
        location: Location,
        token: Token,
        dialect: &'static Dialect,
    ) -> Result<Self> {
        Ok(Self {
            mirror: Mirror::new(Rc::clone(&http), location.git_url(), Rc::clone(&token))?,
            api: Api::new(http, location.addresses.api.clone(), token, dialect),
            location,
            other_settings: OtherSettings::default(),
            default_branch: OnceCell::new(),
            permissions: RefCell::default(),
            known_comments: RefCell::default(),
            known_reviews: RefCell::default(),
        })
    }

    pub(crate) fn path(&self, rest: impl std::fmt::Display) -> String {
        self.location.path(rest)
    }

    pub(crate) fn default_branch(&self) -> Result<String> {
        if let Some(branch) = self.default_branch.get() {
            return Ok(branch.clone());
        }
        let repository: wire::Repository = self.api.get(&self.path(""))?;
        let branch = self
            .default_branch
            .get_or_init(|| repository.default_branch);
        Ok(branch.clone())
    }

    /// Converts a pull request, and notes the default branch that comes free with it.
    pub(crate) fn convert_pull(&self, pull: wire::Pull) -> Result<PullRequest> {
        let mut pull = PullRequest::from(pull);
        if pull.default_branch.is_empty() {
            pull.default_branch = self.default_branch()?;
        }
        self.default_branch
            .get_or_init(|| pull.default_branch.clone());
        Ok(pull)
    }

    pub(crate) fn permission(&self, login: &Login) -> Result<Permission> {
        if let Some(permission) = self.permissions.borrow().get(login) {
            return Ok(*permission);
        }
        let path = self.path(format_args!(
            "/collaborators/{}/permission",
            escape(&login.to_lowercase())
        ));
        let permission = match self.api.get::<wire::Access>(&path) {
            Ok(access) => access.into(),
            Err(error) if self.api.is_unknown_user(&error) => Permission::None,
            // Any other 404 may hide a writer, whose rejection would then be refused.
            Err(error) => return Err(error),
        };
        self.permissions
            .borrow_mut()
            .insert(login.clone(), permission);
        Ok(permission)
    }

    /// `from_head` lists the pull requests from its branch. One that is open already is the answer.
    pub(crate) fn open_pull(
        &self,
        new: &NewPull<'_>,
        from_head: &dyn Fn() -> Result<Vec<PullRequest>>,
    ) -> Result<PullRequest> {
        let path = self.path("/pulls");
        let body = json!(new);
        let existing = || {
            let mut pulls = from_head()?.into_iter();
            Ok(pulls.find(|pull| pull.open && pull.base == new.base))
        };
        self.api.http.once(
            || {
                let reply = self.api.send(Method::POST, &path, Some(&body))?;
                if matches!(reply.status, 409 | 422)
                    && let Some(pull) = existing()?
                {
                    return Ok(pull);
                }
                self.convert_pull(self.api.parse(&self.api.accept_write(reply, &path)?)?)
            },
            existing,
        )
    }

    /// A little before now, since a forge's machines do not share one clock to the second.
    fn just_now(&self) -> Timestamp {
        let earlier = self
            .api
            .http
            .now()
            .checked_sub(SignedDuration::from_secs(5));
        earlier.unwrap_or(Timestamp::MIN)
    }
}

/// The organisation and the team that `@org/team` names.
pub(crate) fn split_team(team: &str) -> Result<(&str, &str)> {
    match team.trim_start_matches('@').split_once('/') {
        Some(parts) => Ok(parts),
        None => bail!("`{team}` names no team; write it as ORG/TEAM"),
    }
}

/// Forges trim a body and may change its line ends.
fn same_text(one: &str, other: &str) -> bool {
    one.trim().lines().eq(other.trim().lines())
}
