//! Which model a seat gets. Addresses and keys come only from the environment, so that no file in a
//! repository can send a key elsewhere.

use super::Model;
use super::agent::{Agent, Program};
use super::anthropic::Anthropic;
use super::http::{Endpoint, HttpModel, Protocol};
use super::openai::OpenAi;
use anyhow::{Context, Result, bail};
use yoke_core::input;
use yoke_core::policy::council::CouncilSettings;

/// As a model's name, this says that going without one is meant.
const NONE: &str = "none";
const PROVIDERS: [(&str, &dyn Protocol, &str); 2] = [
    ("openai", &OpenAi, "https://api.openai.com/v1"),
    ("anthropic", &Anthropic, "https://api.anthropic.com"),
];

/// The models that the environment and the action's inputs offer. The default offers none.
#[derive(Clone)]
pub struct Models {
    name: Option<String>,
    /// Whether `name` also replaces the models that the settings give single members.
    forced: bool,
    endpoints: Vec<Endpoint>,
    local: bool,
}

impl Default for Models {
    fn default() -> Self {
        Self {
            name: Some(NONE.to_owned()),
            forced: false,
            endpoints: Vec::new(),
            local: false,
        }
    }
}

impl Models {
    /// `local` is a person's machine, not the gate's job: agent programs may run, and a key may be there for another tool.
    pub fn from_env(local: bool) -> Result<Self> {
        let providers = PROVIDERS.into_iter().filter_map(|(name, protocol, home)| {
            let variables = name.to_uppercase();
            let base = input::setting(
                &format!("{name}-base-url"),
                &format!("{variables}_BASE_URL"),
            );
            let key = input::setting(&format!("{name}-api-key"), &format!("{variables}_API_KEY"));
            let base = base.or_else(|| key.as_ref().map(|_| home.to_owned()))?;
            Some(Endpoint {
                name: name.to_owned(),
                protocol,
                base,
                key,
                variables,
            })
        });
        let named = std::env::vars_os().filter_map(|(variable, _)| {
            let variable = variable.into_string().ok()?;
            let variables = variable.strip_suffix("_BASE_URL")?.to_owned();
            let name = variables.strip_prefix("YOKE_")?.to_lowercase();
            let key = input::variable_value(&format!("{variables}_API_KEY"));
            Some(Endpoint {
                name,
                protocol: &OpenAi,
                base: input::variable_value(&variable)?,
                key,
                variables,
            })
        });
        let endpoints = providers.chain(named).collect();
        Ok(Self {
            name: input::setting("model", "YOKE_MODEL"),
            forced: false,
            endpoints,
            local,
        })
    }

    /// Gives every seat this model, whatever the settings say.
    pub fn forcing(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            forced: true,
            ..self
        }
    }

    /// The model of a member or the chair. `None` only if nothing at all is set up, or `none` is
    /// asked for: half a set-up is an error, because it would otherwise pass unreviewed.
    pub fn for_seat(
        &self,
        seat: &str,
        settings: &CouncilSettings,
    ) -> Result<Option<Box<dyn Model>>> {
        let general = self.name.as_ref().or(settings.model.as_ref());
        if general.is_some_and(|name| name.eq_ignore_ascii_case(NONE)) {
            return Ok(None);
        }
        match (
            settings
                .models
                .get(seat)
                .filter(|_| !self.forced)
                .or(general),
            self.endpoints.first().filter(|_| !self.local),
        ) {
            (Some(name), _) => self.named(name).map(Some),
            (None, Some(endpoint)) => bail!(
                "{}_{} is set, but no model is named; set YOKE_MODEL (the action's `model` input) to a model, or to `none`",
                endpoint.variables,
                if endpoint.key.is_some() {
                    "API_KEY"
                } else {
                    "BASE_URL"
                }
            ),
            (None, None) if settings.models.is_empty() => Ok(None),
            (None, None) => {
                bail!("`council.models` gives `{seat}` no model; add one, or set `council.model`")
            }
        }
    }

    /// `NAME`, `ENDPOINT:NAME`, `PROGRAM` or `PROGRAM:NAME`. A name may itself hold a colon, as Ollama's do.
    pub fn named(&self, spec: &str) -> Result<Box<dyn Model>> {
        let (prefix, rest) = spec.split_once(':').unwrap_or((spec, ""));
        let endpoint = |name: &str| {
            self.endpoints
                .iter()
                .find(|endpoint| endpoint.name.eq_ignore_ascii_case(name))
        };
        if let Some(endpoint) = endpoint(prefix).filter(|_| !rest.is_empty()) {
            return Ok(Box::new(HttpModel::new(endpoint.clone(), rest)?));
        }
        if let Some(program) = Program::named(prefix) {
            if !self.local {
                bail!(
                    "the gate runs no local program such as `{prefix}`; name a model of an HTTP endpoint"
                );
            }
            return Ok(Box::new(Agent {
                program,
                model: (!rest.is_empty()).then(|| rest.to_owned()),
                effort: None,
            }));
        }
        let provider = PROVIDERS.iter().any(|(name, ..)| *name == prefix);
        if spec.trim().is_empty()
            || spec.eq_ignore_ascii_case(NONE)
            || (provider && rest.is_empty())
        {
            bail!("`{spec}` names no model; write `openai:NAME` or `anthropic:NAME`");
        }
        let order = if spec.starts_with("claude") {
            ["anthropic", "openai"]
        } else {
            ["openai", "anthropic"]
        };
        let chosen = order.into_iter().find_map(endpoint).filter(|_| !provider).with_context(|| {
            let variables = if provider { prefix } else { order[0] }.to_uppercase();
            format!(
                "the model `{spec}` has no endpoint; set {variables}_API_KEY or {variables}_BASE_URL, \
                 or set YOKE_MODEL to `none` to go without a model"
            )
        })?;
        Ok(Box::new(HttpModel::new(chosen.clone(), spec)?))
    }
}
