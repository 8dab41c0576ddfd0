//! What GitHub and Gitea do alike: one repository's pull requests, comments, reviews and statuses.

use super::git::Mirror;
use super::http::Http;
use super::rest::{Api, Dialect, Pages, Token, escape};
use super::{Reaction, Status, wire};
use anyhow::{Result, bail};
use http::Method;
use jiff::{SignedDuration, Timestamp};
use serde::de::IgnoredAny;
use serde_json::{Value, json};
use std::cell::{OnceCell, RefCell};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use url::Url;
use yoke_core::domain::{Account, Comment, Permission, PullRequest, Review};

/// Says whether an account is the one that the token acts as.
pub(crate) type IsMe<'a> = &'a dyn Fn(&Account) -> Result<bool>;

/// A repository, and where it is served.
pub(crate) struct Place {
    pub owner: String,
    pub name: String,
    pub api: Url,
    pub server: Url,
}

impl Place {
    pub(crate) fn new(repository: &str, api: Url, server: Url) -> Result<Self> {
        let plain = |part: &str| {
            !matches!(part, "" | "." | "..")
                && part
                    .chars()
                    .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        match repository.split_once('/') {
            Some((owner, name)) if plain(owner) && plain(name) => Ok(Self {
                owner: owner.into(),
                name: name.into(),
                api,
                server,
            }),
            // The value is not shown: a clone address may hold a token.
            _ => bail!("the repository must be written as OWNER/NAME, such as acme/shop"),
        }
    }

    /// The API path of something in the repository.
    pub(crate) fn path(&self, rest: impl std::fmt::Display) -> String {
        format!("/repos/{}/{}{rest}", self.owner, self.name)
    }
}

pub(crate) struct Client {
    pub api: Api,
    pub mirror: Mirror,
    pub place: Place,
    default_branch: OnceCell<String>,
    permissions: RefCell<BTreeMap<String, Permission>>,
    /// What existed before a write, and so is not that write's result.
    known_comments: RefCell<BTreeSet<u64>>,
    known_reviews: RefCell<BTreeSet<u64>>,
}

impl Client {
    pub(crate) fn new(
        http: Rc<Http>,
        place: Place,
        token: Token,
        dialect: &'static Dialect,
    ) -> Result<Self> {
        let remote = format!(
            "{}/{}/{}.git",
            place.server.as_str().trim_end_matches('/'),
            place.owner,
            place.name
        );
        let mirror = Mirror::new(Rc::clone(&http), remote, Rc::clone(&token))?;
        let api = Api::new(http, place.api.clone(), token, dialect);
        let (default_branch, permissions, known_comments, known_reviews) = Default::default();
        Ok(Self {
            api,
            mirror,
            place,
            default_branch,
            permissions,
            known_comments,
            known_reviews,
        })
    }

    pub(crate) fn path(&self, rest: impl std::fmt::Display) -> String {
        self.place.path(rest)
    }

    pub(crate) fn default_branch(&self) -> Result<String> {
        if let Some(branch) = self.default_branch.get() {
            return Ok(branch.clone());
        }
        let repository: wire::Repository = self.api.get(&self.path(""))?;
        Ok(self
            .default_branch
            .get_or_init(|| repository.default_branch)
            .clone())
    }

    /// Converts a pull request, and notes the default branch that comes free with it.
    pub(crate) fn adopt(&self, pull: wire::Pull) -> Result<PullRequest> {
        let pull = PullRequest::from(pull);
        if pull.default_branch.is_empty() {
            return Ok(PullRequest {
                default_branch: self.default_branch()?,
                ..pull
            });
        }
        self.default_branch
            .get_or_init(|| pull.default_branch.clone());
        Ok(pull)
    }

    pub(crate) fn comments(&self, number: u64, is_me: IsMe<'_>) -> Result<Vec<Comment>> {
        adopt_comments(self.raw_comments(number)?, is_me)
    }

    pub(crate) fn raw_comments(&self, number: u64) -> Result<Vec<wire::Comment>> {
        let listed: Vec<wire::Comment> = self
            .api
            .list(&self.path(format_args!("/issues/{number}/comments")))?;
        // One that is added or deleted while the pages are read can push another onto two pages.
        let by_id: BTreeMap<_, _> = listed
            .into_iter()
            .map(|comment| (comment.id, comment))
            .collect();
        self.known_comments.borrow_mut().extend(by_id.keys());
        Ok(by_id.into_values().collect())
    }

    pub(crate) fn post_comment(&self, number: u64, body: &str, is_me: IsMe<'_>) -> Result<Comment> {
        let path = self.path(format_args!("/issues/{number}/comments"));
        let (known, since) = (self.known_comments.borrow().clone(), self.just_now());
        let comment = self.api.http.once(
            || {
                Ok(self
                    .api
                    .write::<wire::Comment>(Method::POST, &path, &json!({ "body": body }))?
                    .into_domain(true))
            },
            || {
                let fresh =
                    |old: &Comment| old.mine && !known.contains(&old.id) && old.created_at >= since;
                Ok(self
                    .comments(number, is_me)?
                    .into_iter()
                    .rfind(|old| fresh(old) && same_text(&old.body, body)))
            },
        )?;
        self.known_comments.borrow_mut().insert(comment.id);
        Ok(comment)
    }

    /// `kind` is `issues` or `pulls`.
    pub(crate) fn edit_comment(&self, kind: &str, id: u64, body: &str) -> Result<()> {
        let path = self.path(format_args!("/{kind}/comments/{id}"));
        self.api
            .put::<IgnoredAny>(Method::PATCH, &path, &json!({ "body": body }))
            .map(drop)
    }

    /// `kind` is `issues` or `pulls`.
    pub(crate) fn delete_comment(&self, kind: &str, id: u64) -> Result<()> {
        self.unless_gone(
            Method::DELETE,
            &self.path(format_args!("/{kind}/comments/{id}")),
            None,
        )
    }

    /// An account has each reaction at most once, so a repeat adds nothing.
    pub(crate) fn react(&self, comment: u64, reaction: Reaction) -> Result<()> {
        let content = match reaction {
            Reaction::Accepted => "+1",
            Reaction::Refused => "confused",
        };
        let path = self.path(format_args!("/issues/comments/{comment}/reactions"));
        self.unless_gone(Method::POST, &path, Some(&json!({ "content": content })))
    }

    /// A write that may be repeated, to a comment that may have been deleted meanwhile.
    fn unless_gone(&self, method: Method, path: &str, body: Option<&Value>) -> Result<()> {
        self.api
            .http
            .retry(|| match self.api.send(method.clone(), path, body)? {
                reply if reply.status == 404 => Ok(()),
                reply => self.api.accept(reply, path, true).map(drop),
            })
    }

    pub(crate) fn raw_reviews(&self, number: u64) -> Result<Vec<wire::Review>> {
        let listed: Vec<wire::Review> = self
            .api
            .list(&self.path(format_args!("/pulls/{number}/reviews")))?;
        let by_id: BTreeMap<_, _> = listed
            .into_iter()
            .map(|review| (review.id, review))
            .collect();
        self.known_reviews.borrow_mut().extend(by_id.keys());
        Ok(by_id.into_values().collect())
    }

    pub(crate) fn reviews(&self, number: u64) -> Result<Vec<Review>> {
        let mut reviews: Vec<_> = self
            .raw_reviews(number)?
            .iter()
            .filter_map(wire::Review::to_domain)
            .collect();
        // A review gets its id when it is begun, which may be long before it is submitted.
        reviews.sort_by_key(|review| (review.submitted_at, review.id));
        Ok(reviews)
    }

    pub(crate) fn post_review(
        &self,
        number: u64,
        commit: &str,
        body: &str,
        inline: Vec<Value>,
        is_me: IsMe<'_>,
    ) -> Result<()> {
        let path = self.path(format_args!("/pulls/{number}/reviews"));
        let review =
            json!({ "commit_id": commit, "event": "COMMENT", "body": body, "comments": inline });
        let (known, since) = (self.known_reviews.borrow().clone(), self.just_now());
        let look_up = || {
            for old in self.raw_reviews(number)? {
                let fresh = !known.contains(&old.id)
                    && old.to_domain().is_some_and(|old| old.submitted_at >= since);
                let same = same_text(old.body.as_deref().unwrap_or(""), body);
                if fresh && same && is_me(&wire::account(old.user.as_ref()))? {
                    return Ok(Some(wire::Id { id: old.id }));
                }
            }
            Ok(None)
        };
        let posted: wire::Id = self
            .api
            .http
            .once(|| self.api.write(Method::POST, &path, &review), look_up)?;
        self.known_reviews.borrow_mut().insert(posted.id);
        Ok(())
    }

    pub(crate) fn permission(&self, login: &str) -> Result<Permission> {
        let key = login.to_lowercase();
        if let Some(permission) = self.permissions.borrow().get(&key) {
            return Ok(*permission);
        }
        let path = self.path(format_args!("/collaborators/{}/permission", escape(login)));
        let permission = self
            .api
            .find::<wire::Access>(&path, &[404])?
            .map_or(Permission::None, Permission::from);
        self.permissions.borrow_mut().insert(key, permission);
        Ok(permission)
    }

    /// The newest of each context, from the list at `/commits/{commit}/{list}`.
    pub(crate) fn statuses(&self, commit: &str, list: &str, pages: Pages) -> Result<Vec<Status>> {
        let path = self.path(format_args!("/commits/{}/{list}", escape(commit)));
        let mut all: Vec<wire::CommitStatus> = self.api.pages(&path, pages)?;
        all.sort_by_key(|status| status.id);
        let newest: BTreeMap<_, _> = all
            .into_iter()
            .map(|status| (status.context.to_lowercase(), status))
            .collect();
        Ok(newest.into_values().map(Status::from).collect())
    }

    pub(crate) fn set_status(
        &self,
        commit: &str,
        status: &Status,
        posted: &dyn Fn() -> Result<Vec<Status>>,
    ) -> Result<()> {
        let path = self.path(format_args!("/statuses/{}", escape(commit)));
        let mut body = json!({ "context": status.context, "state": status.state, "description": status.description });
        if let Some(url) = &status.url {
            body["target_url"] = json!(url);
        }
        self.api.http.once(
            || {
                self.api
                    .write::<IgnoredAny>(Method::POST, &path, &body)
                    .map(drop)
            },
            || Ok(posted()?.contains(status).then_some(())),
        )
    }

    /// `from_head` lists the pull requests from the branch `head`. One that is open already is the answer.
    pub(crate) fn open_pull(
        &self,
        [head, base]: [&str; 2],
        [title, body]: [&str; 2],
        from_head: &dyn Fn() -> Result<Vec<PullRequest>>,
    ) -> Result<PullRequest> {
        let path = self.path("/pulls");
        let request = json!({ "head": head, "base": base, "title": title, "body": body });
        let existing = || {
            Ok(from_head()?
                .into_iter()
                .find(|pull| pull.open && pull.base == base))
        };
        let open = || {
            let reply = self.api.send(Method::POST, &path, Some(&request))?;
            if matches!(reply.status, 409 | 422)
                && let Some(pull) = existing()?
            {
                return Ok(pull);
            }
            self.adopt(self.api.parse(&self.api.accept(reply, &path, true)?)?)
        };
        self.api.http.once(open, existing)
    }

    /// A little before now, since a forge's machines do not share one clock to the second.
    fn just_now(&self) -> Timestamp {
        self.api
            .http
            .now()
            .checked_sub(SignedDuration::from_secs(5))
            .unwrap_or(Timestamp::MIN)
    }
}

pub(crate) fn adopt_comments(listed: Vec<wire::Comment>, is_me: IsMe<'_>) -> Result<Vec<Comment>> {
    let adopt = |comment: wire::Comment| {
        let mine = is_me(&wire::account(comment.user.as_ref()))?;
        Ok(comment.into_domain(mine))
    };
    listed.into_iter().map(adopt).collect()
}

/// Forges trim a body and may change its line ends.
fn same_text(one: &str, other: &str) -> bool {
    one.trim().lines().eq(other.trim().lines())
}
