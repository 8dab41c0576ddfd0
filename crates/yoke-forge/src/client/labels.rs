//! A pull request's labels.

use super::Client;
use crate::rest::escape;
use anyhow::{Result, ensure};
use http::Method;
use serde::Deserialize;
use serde_json::json;

#[derive(Deserialize)]
struct Label {
    id: u64,
    name: String,
}

impl Client {
    /// GitHub makes a label that is missing, and Gitea passes over it in silence.
    pub(crate) fn add_label(&self, number: u64, name: &str) -> Result<()> {
        let path = self.path(format_args!("/issues/{number}/labels"));
        let request = json!({ "labels": [name] });
        let labels: Vec<Label> = self.api.write_repeatable(Method::POST, &path, &request)?;
        ensure!(
            labels
                .iter()
                .any(|label| label.name.eq_ignore_ascii_case(name)),
            "the repository has no label `{name}`; create it"
        );
        Ok(())
    }

    /// `label` is its name on GitHub, and its id on Gitea.
    pub(crate) fn remove_label(&self, number: u64, label: &str) -> Result<()> {
        let path = self.path(format_args!("/issues/{number}/labels/{}", escape(label)));
        self.write_unless_gone(&Method::DELETE, &path, None)
    }

    /// `None` if the pull request does not have it.
    pub(crate) fn label_id(&self, number: u64, name: &str) -> Result<Option<u64>> {
        let path = self.path(format_args!("/issues/{number}/labels"));
        let labels: Vec<Label> = self.api.get(&path)?;
        let label = labels.iter().find(|label| label.name == name);
        Ok(label.map(|label| label.id))
    }
}
