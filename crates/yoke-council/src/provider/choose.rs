//! Which model a member gets. Addresses and keys come only from the environment, so that no file in
//! a repository can send a key elsewhere.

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

struct Provider {
    name: &'static str,
    protocol: &'static dyn Protocol,
    /// The address to use when only a key is set.
    home: &'static str,
}

const PROVIDERS: [Provider; 2] = [
    Provider {
        name: "openai",
        protocol: &OpenAi,
        home: "https://api.openai.com/v1",
    },
    Provider {
        name: "anthropic",
        protocol: &Anthropic,
        home: "https://api.anthropic.com",
    },
];

impl Provider {
    /// `None` if neither its address nor its key is set.
    fn endpoint(&self) -> Option<Endpoint> {
        let name = self.name;
        let prefix = name.to_uppercase();
        let base = input::setting(&format!("{name}-base-url"), &format!("{prefix}_BASE_URL"));
        let key = input::setting(&format!("{name}-api-key"), &format!("{prefix}_API_KEY"));
        if base.is_none() && key.is_none() {
            return None;
        }
        Some(Endpoint {
            name: name.to_owned(),
            protocol: self.protocol,
            base: base.unwrap_or(self.home.to_owned()),
            key,
            variable_prefix: prefix,
        })
    }
}

/// The endpoint that `variable` defines, if it is a `YOKE_NAME_BASE_URL`.
fn custom_endpoint(variable: &str) -> Option<Endpoint> {
    let prefix = variable.strip_suffix("_BASE_URL")?;
    Some(Endpoint {
        name: prefix.strip_prefix("YOKE_")?.to_lowercase(),
        protocol: &OpenAi,
        base: input::variable_value(variable)?,
        key: input::variable_value(&format!("{prefix}_API_KEY")),
        variable_prefix: prefix.to_owned(),
    })
}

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
        let mut endpoints: Vec<_> = PROVIDERS.iter().filter_map(Provider::endpoint).collect();
        for (variable, _) in std::env::vars_os() {
            endpoints.extend(variable.to_str().and_then(custom_endpoint));
        }
        Ok(Self {
            name: input::setting("model", "YOKE_MODEL"),
            forced: false,
            endpoints,
            local,
        })
    }

    /// Gives every member this model, whatever the settings say.
    pub fn forcing(self, name: &str) -> Self {
        Self {
            name: Some(name.to_owned()),
            forced: true,
            ..self
        }
    }

    /// The model of a member or the chair. `None` only if nothing at all is set up, or `none` is
    /// asked for: half a set-up is an error, because it would otherwise pass unreviewed.
    pub fn for_member(
        &self,
        id: &str,
        settings: &CouncilSettings,
    ) -> Result<Option<Box<dyn Model>>> {
        let general = self.name.as_ref().or(settings.model.as_ref());
        if general.is_some_and(|name| name.eq_ignore_ascii_case(NONE)) {
            return Ok(None);
        }
        let chosen = match settings.models.get(id) {
            Some(own) if !self.forced => Some(own),
            _ => general,
        };
        if let Some(name) = chosen {
            return self.named(name).map(Some);
        }
        if !self.local
            && let Some(endpoint) = self.endpoints.first()
        {
            let set = match endpoint.key {
                Some(_) => "API_KEY",
                None => "BASE_URL",
            };
            bail!(
                "{}_{set} is set, but no model is named; set YOKE_MODEL (the action's `model` input) to a model, or to `none`",
                endpoint.variable_prefix
            );
        }
        if !settings.models.is_empty() {
            bail!("`council.models` gives `{id}` no model; add one, or set `council.model`");
        }
        Ok(None)
    }

    /// The model to ask after a refusal, if the settings name one.
    pub(crate) fn fallback(&self, settings: &CouncilSettings) -> Result<Option<Box<dyn Model>>> {
        let Some(name) = &settings.fallback_model else {
            return Ok(None);
        };
        let model = self.named(name);
        let model =
            model.context("the model refused, and `council.fallback-model` cannot be asked")?;
        Ok(Some(model))
    }

    /// `NAME`, `ENDPOINT:NAME`, `PROGRAM` or `PROGRAM:NAME`. A name may itself hold a colon, as Ollama's do.
    fn named(&self, spec: &str) -> Result<Box<dyn Model>> {
        let (prefix, rest) = spec.split_once(':').unwrap_or((spec, ""));
        if !rest.is_empty()
            && let Some(endpoint) = self.endpoint(prefix)
        {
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
                model: (!rest.is_empty()).then_some(rest.to_owned()),
                effort: None,
            }));
        }

        let names_provider = PROVIDERS.iter().any(|provider| provider.name == prefix);
        if spec.trim().is_empty()
            || spec.eq_ignore_ascii_case(NONE)
            || (names_provider && rest.is_empty())
        {
            bail!("`{spec}` names no model; write `openai:NAME` or `anthropic:NAME`");
        }
        if names_provider {
            bail!(no_endpoint(spec, prefix));
        }
        // A bare name goes to its likely provider, else to the other, which may be a proxy for it.
        let (likely, other) = if spec.starts_with("claude") {
            ("anthropic", "openai")
        } else {
            ("openai", "anthropic")
        };
        match self.endpoint(likely).or(self.endpoint(other)) {
            Some(endpoint) => Ok(Box::new(HttpModel::new(endpoint.clone(), spec)?)),
            None => bail!(no_endpoint(spec, likely)),
        }
    }

    fn endpoint(&self, name: &str) -> Option<&Endpoint> {
        let mut endpoints = self.endpoints.iter();
        endpoints.find(|endpoint| endpoint.name.eq_ignore_ascii_case(name))
    }
}

fn no_endpoint(spec: &str, provider: &str) -> String {
    let prefix = provider.to_uppercase();
    format!(
        "the model `{spec}` has no endpoint; set {prefix}_API_KEY or {prefix}_BASE_URL, \
         or set YOKE_MODEL to `none` to go without a model"
    )
}
