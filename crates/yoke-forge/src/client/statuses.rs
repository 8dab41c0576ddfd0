//! Commit statuses.
//!
//! A forge shows the status that landed last, and has no compare-and-swap for them. A green one
//! that lands after its run has ended would cover a later rejection, with no run left to notice. So
//! its answer is awaited for much longer than any other.

use super::Client;
use crate::http::{Lost, sleep};
use crate::rest::{Pages, escape};
use crate::{Status, StatusState, wire};
use anyhow::Result;
use http::Method;
use serde::Serialize;
use serde::de::IgnoredAny;
use serde_json::json;
use std::collections::BTreeMap;
use std::time::Instant;
use yoke_core::domain::CommitSha;

/// How often Yoke looks for a green status whose answer a gateway gave up on.
const LOOKS: u32 = 15;

/// Lists the newest status of each context on the commit.
type Posted<'a> = &'a dyn Fn() -> Result<Vec<Status>>;

#[derive(Serialize)]
struct NewStatus<'a> {
    context: &'a str,
    state: StatusState,
    description: &'a str,
    #[serde(skip_serializing_if = "Option::is_none")]
    target_url: Option<&'a str>,
}

impl Client {
    /// The newest of each context, from the list at `/commits/{commit}/{list}`.
    pub(crate) fn statuses(
        &self,
        commit: &CommitSha,
        list: &str,
        pages: Pages,
    ) -> Result<Vec<Status>> {
        let path = self.path(format_args!("/commits/{}/{list}", escape(commit)));
        let mut all: Vec<wire::CommitStatus> = self.api.pages(&path, pages)?;
        all.sort_by_key(|status| status.id);
        let mut newest = BTreeMap::new();
        for status in all {
            newest.insert(status.context.to_lowercase(), Status::from(status));
        }
        Ok(newest.into_values().collect())
    }

    pub(crate) fn set_status(
        &self,
        commit: &CommitSha,
        status: &Status,
        posted: Posted,
    ) -> Result<()> {
        self.api.http.once(
            || self.try_status(commit, status, posted),
            || Ok(posted()?.contains(status).then_some(())),
        )
    }

    fn try_status(&self, commit: &CommitSha, status: &Status, posted: Posted) -> Result<()> {
        let path = self.path(format_args!("/statuses/{}", escape(commit)));
        let body = json!(NewStatus {
            context: &status.context,
            state: status.state,
            description: &status.description,
            target_url: status.url.as_deref(),
        });
        let mut request = self.api.request(Method::POST, &path, Some(&body))?;
        let is_green = status.state == StatusState::Success;
        if is_green {
            request.timeout = Some(self.api.http.limits.green_status);
        }
        let sent_at = Instant::now();
        let reply = match self.api.send_request(&request) {
            Ok(reply) => reply,
            Err(error) => {
                if is_green && let Some(Lost::GatewayTimeout(_)) = error.downcast_ref() {
                    self.wait_for(status, sent_at, posted)?;
                }
                return Err(error);
            }
        };
        let _: IgnoredAny = self.api.parse(&self.api.accept_write(reply, &path)?)?;
        Ok(())
    }

    /// No answer will come, so this watches the commit until the status shows or its time is up.
    fn wait_for(&self, status: &Status, sent_at: Instant, posted: Posted) -> Result<()> {
        let limit = self.api.http.limits.green_status;
        tracing::info!(
            seconds = limit.as_secs(),
            "a green status may land late, so waiting for it"
        );
        while sent_at.elapsed() < limit {
            // A look that fails shows nothing, and the wait goes on.
            if posted().is_ok_and(|statuses| statuses.contains(status)) {
                break;
            }
            sleep(limit / LOOKS)?;
        }
        Ok(())
    }
}
