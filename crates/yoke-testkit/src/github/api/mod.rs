//! The REST API: who asks, whether they may, and which handler answers.

mod actions;
mod addresses;
mod checks;
mod git;
mod issues;
mod labels;
mod other;
mod pulls;
mod repo;
mod reviews;
mod threads;

pub(super) use actions::download;

use super::{Grant, NAME, OWNER, Pull, State};
use crate::http::{Request, Response};
use serde_json::{Value, json};

pub(super) const REACTIONS: [&str; 8] = [
    "+1", "-1", "laugh", "confused", "heart", "hooray", "rocket", "eyes",
];

/// A refusal is an `Err`, so that `?` can give it.
type Reply = Result<Response, Response>;
type Handler = fn(&mut State, &Call) -> Reply;

/// Under `/repos/OWNER/NAME`: the method, the path (`*` is one part, `**` the rest), the token's scope.
const ROUTES: &[(&str, &str, &str, Handler)] = &[
    ("GET", "", "metadata", repo::show),
    (
        "GET",
        "collaborators/*/permission",
        "metadata",
        repo::permission,
    ),
    ("GET", "rules/branches/**", "metadata", repo::rules),
    (
        "GET",
        "branches/*/protection",
        "administration",
        repo::hidden,
    ),
    (
        "GET",
        "branches/*/protection/required_status_checks",
        "administration",
        repo::hidden,
    ),
    ("GET", "branches/**", "contents", repo::branch),
    ("GET", "pulls", "pull_requests", pulls::list),
    ("POST", "pulls", "pull_requests", pulls::open),
    ("GET", "pulls/*", "pull_requests", pulls::show),
    ("PUT", "pulls/*/merge", "contents", pulls::merge),
    ("GET", "commits", "contents", addresses::commits),
    ("GET", "commits/*/pulls", "pull_requests", pulls::of_commit),
    ("GET", "issues/*/timeline", "pull_requests", pulls::timeline),
    ("POST", "issues/*/labels", "pull_requests", labels::add),
    (
        "DELETE",
        "issues/*/labels/*",
        "pull_requests",
        labels::remove,
    ),
    ("GET", "issues/*/comments", "pull_requests", pulls::comments),
    (
        "POST",
        "issues/*/comments",
        "pull_requests",
        pulls::post_comment,
    ),
    (
        "GET",
        "issues/comments/*",
        "pull_requests",
        pulls::show_comment,
    ),
    (
        "PATCH",
        "issues/comments/*",
        "pull_requests",
        pulls::edit_comment,
    ),
    (
        "DELETE",
        "issues/comments/*",
        "pull_requests",
        pulls::delete_comment,
    ),
    (
        "POST",
        "issues/comments/*/reactions",
        "pull_requests",
        pulls::react,
    ),
    ("GET", "pulls/*/reviews", "pull_requests", reviews::list),
    ("POST", "pulls/*/reviews", "pull_requests", reviews::post),
    (
        "GET",
        "pulls/*/comments",
        "pull_requests",
        reviews::comments,
    ),
    (
        "PATCH",
        "pulls/comments/*",
        "pull_requests",
        reviews::edit_comment,
    ),
    (
        "DELETE",
        "pulls/comments/*",
        "pull_requests",
        reviews::delete_comment,
    ),
    ("GET", "commits/*/status", "statuses", checks::combined),
    ("GET", "commits/*/statuses", "statuses", checks::statuses),
    ("POST", "statuses/*", "statuses", checks::set_status),
    ("GET", "commits/*/check-runs", "checks", checks::runs),
    ("POST", "check-runs", "checks", checks::create),
    ("GET", "check-runs/*", "checks", checks::show),
    ("PATCH", "check-runs/*", "checks", checks::update),
    ("GET", "actions/runs", "actions", actions::runs),
    ("GET", "actions/runs/*", "actions", actions::run),
    ("GET", "actions/workflows/*/runs", "actions", actions::runs),
    (
        "GET",
        "actions/runs/*/artifacts",
        "actions",
        actions::artifacts,
    ),
    (
        "GET",
        "actions/artifacts/*/zip",
        "actions",
        actions::redirect,
    ),
    ("GET", "compare/**", "contents", git::compare),
    ("POST", "git/blobs", "contents", git::create_blob),
    ("POST", "git/trees", "contents", git::create_tree),
    ("POST", "git/commits", "contents", git::create_commit),
    ("GET", "git/commits/*", "contents", git::show_commit),
    ("GET", "git/ref/heads/**", "contents", git::show_ref),
    ("POST", "git/refs", "contents", git::create_ref),
    ("PATCH", "git/refs/heads/**", "contents", git::update_ref),
];

struct Call {
    grant: Grant,
    /// What the route's star stood for.
    part: String,
    path: String,
    query: Vec<(String, String)>,
    body: Value,
}

/// `None` for an endpoint that is not modelled.
pub(super) fn answer(state: &mut State, request: &Request, target: &str) -> Option<Response> {
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let decode = |part| {
        percent_encoding::percent_decode_str(part)
            .decode_utf8_lossy()
            .into_owned()
    };
    let parts: Vec<String> = path.split('/').skip(1).map(decode).collect();
    let parts: Vec<&str> = parts.iter().map(String::as_str).collect();
    let token = token(request);
    if request.header("user-agent").is_none() {
        return Some(error(
            403,
            "Please make sure your request has a User-Agent header",
        ));
    }
    if !request.body.is_empty() && serde_json::from_slice::<Value>(&request.body).is_err() {
        return Some(error(400, "Problems parsing JSON"));
    }
    if matches!(parts[..], ["app", ..] | ["repos", _, _, "installation"]) {
        return repo::as_app(state, request, token, &parts);
    }
    let Some(grant) = state.grant(token) else {
        return Some(error(401, "Bad credentials"));
    };
    let query = url::form_urlencoded::parse(query.as_bytes())
        .into_owned()
        .collect();
    let mut call = Call {
        grant,
        part: String::new(),
        path: path.to_owned(),
        query,
        body: request.json(),
    };
    let reply = match (request.method.as_str(), &parts[..]) {
        ("POST", ["graphql"]) if call.body["query"] == "{viewer{login}}" => {
            ok(json!({ "data": { "viewer": { "login": call.grant.login } } }))
        }
        ("POST", ["graphql"]) if call.body["query"] == pulls::EDITS_QUERY => {
            pulls::edits(state, &call)
        }
        ("POST", ["graphql"]) if threads::is_about_threads(&call) => threads::answer(state, &call),
        ("POST", ["graphql"]) if issues::is_about_issues(&call) => issues::answer(state, &call),
        ("GET", ["user"]) if call.grant.is_app() => Err(forbidden()),
        ("GET", ["user"]) => ok(state.user(&call.grant.login)),
        ("GET", ["search", "users"]) => addresses::search(state, &call),
        ("GET", ["users", login]) => addresses::profile(state, login),
        ("DELETE", ["installation", "token"]) => state
            .tokens
            .remove(token)
            .map(|_| Response::new(204, ""))
            .ok_or_else(not_found),
        ("GET", ["orgs", org, "teams", slug, "members"]) => {
            repo::team(state, &call, &format!("{org}/{slug}"))
        }
        ("GET", ["repos", owner, _, "activity"]) => pulls::activity(state, &call, owner),
        ("GET", ["repos", OWNER, name, "commits"]) if *name != NAME => {
            other::read(state, &call, name, false)
        }
        ("GET", ["repos", OWNER, name, "contents", ".yoke", "gate.yaml"]) if *name != NAME => {
            other::read(state, &call, name, true)
        }
        (method, ["repos", owner, name, rest @ ..]) => {
            let mut routes = ROUTES.iter().filter(|route| route.0 == method);
            let (part, scope, handler) =
                routes.find_map(|route| Some((fit(route.1, rest)?, route.2, route.3)))?;
            call.part = part;
            if !owner.eq_ignore_ascii_case(OWNER) || !name.eq_ignore_ascii_case(NAME) {
                Err(not_found())
            } else if call.grant.allows(scope, method != "GET") {
                handler(state, &call)
            } else {
                Err(forbidden())
            }
        }
        _ => return None,
    };
    Some(reply.unwrap_or_else(|refusal| refusal))
}

pub(super) fn token(request: &Request) -> &str {
    request
        .header("authorization")
        .and_then(|header| header.split_once(' '))
        .map_or("", |(_, token)| token)
}

fn fit(route: &str, mut parts: &[&str]) -> Option<String> {
    let mut star = String::new();
    for wanted in route.split_terminator('/') {
        let (first, rest) = parts.split_first()?;
        match wanted {
            "**" => return Some(parts.join("/")),
            "*" => star = first.to_string(),
            _ if wanted != *first => return None,
            _ => {}
        }
        parts = rest;
    }
    parts.is_empty().then_some(star)
}

impl Call {
    fn id(&self) -> Result<u64, Response> {
        self.part.parse().map_err(|_| not_found())
    }

    fn pull<'a>(&self, state: &'a State) -> Result<&'a Pull, Response> {
        state.pulls.get(&self.id()?).ok_or_else(not_found)
    }

    fn param(&self, name: &str) -> Option<&str> {
        self.query
            .iter()
            .find(|(key, _)| key == name)
            .map(|(_, value)| value.as_str())
    }

    /// Whether `value` passes the filter of that name, if one was given.
    fn admits(&self, name: &str, value: &str) -> bool {
        self.param(name).is_none_or(|wanted| wanted == value)
    }

    /// One page of a bare list.
    fn list<T>(&self, state: &State, items: Vec<T>, show: impl Fn(T) -> Value) -> Reply {
        self.page(state, items, show, |page, _| page)
    }

    /// One page of a list that is wrapped, with its total, in an object.
    fn counted<T>(
        &self,
        state: &State,
        key: &str,
        items: Vec<T>,
        show: impl Fn(T) -> Value,
    ) -> Reply {
        self.page(
            state,
            items,
            show,
            |page, total| json!({ "total_count": total, key: page }),
        )
    }

    fn page<T>(
        &self,
        state: &State,
        items: Vec<T>,
        show: impl Fn(T) -> Value,
        wrap: impl Fn(Value, usize) -> Value,
    ) -> Reply {
        let number = |name| {
            self.param(name)
                .and_then(|text| text.parse::<usize>().ok())
                .filter(|n| *n > 0)
        };
        let (size, page) = (
            number("per_page").unwrap_or(30).min(state.page_limit),
            number("page").unwrap_or(1),
        );
        let (total, last) = (items.len(), items.len().div_ceil(size));
        let shown = items
            .into_iter()
            .skip((page - 1) * size)
            .take(size)
            .map(show)
            .collect();
        let link = |(relation, page): (&str, usize)| {
            let mut query = url::form_urlencoded::Serializer::new(String::new());
            query
                .extend_pairs(self.query.iter().filter(|(key, _)| key != "page"))
                .append_pair("page", &page.to_string());
            format!(
                "<{}{}?{}>; rel=\"{relation}\"",
                state.api_url(),
                self.path,
                query.finish()
            )
        };
        let mut others = Vec::new();
        if page > 1 {
            others.extend([("prev", page - 1), ("first", 1)]);
        }
        if page < last {
            others.extend([("next", page + 1), ("last", last)]);
        }
        let links: Vec<_> = others.into_iter().map(link).collect();
        let response = Response::json(200, &wrap(shown, total));
        Ok(if links.is_empty() {
            response
        } else {
            response.header("link", links.join(", "))
        })
    }
}

fn text<'a>(value: &'a Value, field: &str) -> Result<&'a str, Response> {
    value[field].as_str().ok_or_else(|| {
        error(
            422,
            &format!("Invalid request.\n\n\"{field}\" wasn't supplied."),
        )
    })
}

/// The body of a comment or review.
fn prose(value: &Value) -> Result<&str, Response> {
    let body = text(value, "body")?;
    require(!body.trim().is_empty(), "Body cannot be blank")?;
    require(
        body.chars().count() <= 65_536,
        "Body is too long (maximum is 65536 characters)",
    )?;
    Ok(body)
}

fn require(holds: bool, otherwise: &str) -> Result<(), Response> {
    if holds {
        Ok(())
    } else {
        Err(error(422, otherwise))
    }
}

fn ok(body: Value) -> Reply {
    Ok(Response::json(200, &body))
}

fn created(body: Value) -> Reply {
    Ok(Response::json(201, &body))
}

fn error(status: u16, message: &str) -> Response {
    let body = json!({ "message": message, "documentation_url": "https://docs.github.com/rest", "status": status.to_string() });
    Response::json(status, &body)
}

pub(super) fn not_found() -> Response {
    error(404, "Not Found")
}

fn forbidden() -> Response {
    error(403, "Resource not accessible by integration")
}
