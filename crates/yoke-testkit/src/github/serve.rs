//! One request's way through the stand-in: the clock, faults, rate limits, the schema and the log.

use super::{Hub, Logged, State, api, faults, lock, openapi, smart_http};
use crate::http::{Request, Response, Server};
use std::panic::{AssertUnwindSafe, catch_unwind};

impl Hub {
    /// A proxy for plain HTTP that reaches this server and nothing else.
    pub fn proxy(&self) -> Server {
        let hub = self.clone();
        Server::start(move |mut request| {
            request.target = request.target.strip_prefix(&hub.server_url())?.to_owned();
            request.headers.push(("via".into(), "1.1 proxy".into()));
            hub.serve(request)
        })
    }

    pub(super) fn serve(&self, request: Request) -> Option<Response> {
        let prefix = self.state().prefix;
        self.state().tick();
        let api = smart_http::service(&request.target).is_none()
            && !request.target.starts_with("/storage/");
        let work = || self.answer(&request, api);
        // A panic on this thread would otherwise look like a lost connection, which a client may survive.
        let outcome = catch_unwind(AssertUnwindSafe(|| match self.fault_for(&request) {
            Some(fault) => self.suffer(fault, work),
            None => Some(work()),
        }));
        let response = outcome.unwrap_or_else(|_| {
            self.violation(format!(
                "the stand-in or a hook panicked at {} {}",
                request.method, request.target
            ));
            None
        });
        lock(&self.0.log).push(Logged {
            method: request.method.clone(),
            target: request
                .target
                .strip_prefix(prefix)
                .unwrap_or(&request.target)
                .to_owned(),
            body: request.json(),
            status: response.as_ref().map_or(0, |response| response.status),
            bytes: response.as_ref().map_or(0, |response| response.body.len()),
            api,
            proxied: request.header("via").is_some(),
        });
        let now = jiff::Timestamp::from_second(self.state().clock).unwrap();
        let date = jiff::fmt::rfc2822::DateTimePrinter::new()
            .timestamp_to_rfc9110_string(&now)
            .unwrap();
        response.map(|response| response.header("date", date))
    }

    fn answer(&self, request: &Request, api: bool) -> Response {
        if let Some(service) = smart_http::service(&request.target) {
            return self.serve_git(request, service);
        }
        if !api {
            if request.header("authorization").is_some() {
                self.violation("a token was sent to artifact storage".into());
            }
            return api::download(&self.state(), &request.target);
        }
        let mut state = self.state();
        let graphql = (request.target
            == format!("{}/graphql", state.prefix.trim_end_matches("/v3")))
        .then_some("/graphql");
        let rest = request
            .target
            .strip_prefix(state.prefix)
            .filter(|target| *target != "/graphql");
        let Some(target) = graphql.or(rest) else {
            return api::not_found();
        };
        let limit = state.limit_for(request);
        if let Some(refusal) =
            limit.and_then(|limit| state.spend(limit, request.method != "GET" && graphql.is_none()))
        {
            return refusal;
        }
        let Some(response) = api::answer(&mut state, request, target) else {
            self.violation(format!(
                "the stand-in does not model {} {target}",
                request.method
            ));
            return api::not_found();
        };
        let response = state.with_budget(limit, response);
        drop(state);
        for problem in openapi::check(request, target, &response) {
            self.violation(format!("{} {target}: {problem}", request.method));
        }
        response
    }
}

impl State {
    /// Apps and people get five times what the workflow token does.
    fn limit_for(&self, request: &Request) -> Option<usize> {
        let workflow = self
            .grant(api::token(request))
            .is_some_and(|grant| grant.login == super::ACTIONS);
        self.hourly_limit
            .map(|limit| if workflow { limit } else { 5 * limit })
    }

    /// The limits for each minute cannot be reached, since each request takes a second.
    fn spend(&mut self, limit: usize, write: bool) -> Option<Response> {
        if self.clock >= self.hour.0 + 3600 {
            self.hour = (self.clock, 0, 0);
        }
        let (start, requests, writes) = self.hour;
        if requests >= limit {
            return Some(faults::primary_limit(start + 3600));
        }
        if write && writes >= 500 {
            return Some(faults::secondary_limit(Some(
                (start + 3600 - self.clock) as u64,
            )));
        }
        self.hour = (start, requests + 1, writes + usize::from(write));
        None
    }

    fn with_budget(&self, limit: Option<usize>, response: Response) -> Response {
        let Some(limit) = limit else { return response };
        response
            .header("x-ratelimit-limit", limit)
            .header("x-ratelimit-used", self.hour.1)
            .header("x-ratelimit-remaining", limit - self.hour.1)
            .header("x-ratelimit-reset", self.hour.0 + 3600)
            .header("x-ratelimit-resource", "core")
    }
}
