//! Which GitHub Yoke talks to, and as whom.

use super::{DIALECT, graphql};
use crate::Settings;
use crate::client::{Addresses, Location};
use crate::http::Http;
use crate::rest::{Api, Token};
use crate::wire;
use anyhow::{Context, Result, anyhow, bail};
use http::Method;
use jsonwebtoken::{Algorithm, EncodingKey, Header};
use serde::Deserialize;
use serde_json::json;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;
use std::time::{Duration, Instant};
use yoke_core::domain::{Account, Login};

const ACTIONS_BOT: &str = "github-actions[bot]";
/// Requests an hour. Only the workflow token has so few: Apps and people get 5,000 or more.
const WORKFLOW_ALLOWANCE: u64 = 1000;
/// An installation token lasts an hour.
const TOKEN_LIFE: Duration = Duration::from_secs(50 * 60);

/// The API's and the server's address. One follows from the other, so that an Enterprise token is
/// never sent to github.com because a variable was left out.
pub(super) fn addresses(settings: Settings<'_>) -> Result<Addresses> {
    let api = settings.address("GITHUB_API_URL")?;
    let server = settings.address("GITHUB_SERVER_URL")?;
    let server: url::Url = match (server, &api) {
        (Some(server), _) => server,
        (None, Some(api)) => match api.as_str().strip_suffix("/api/v3") {
            Some(server) => server.parse()?,
            None => api.as_str().replacen("://api.", "://", 1).parse()?,
        },
        (None, None) => "https://github.com".parse()?,
    };
    let api = match (api, server.host_str()) {
        (Some(api), _) => api,
        (None, Some(host)) if host == "github.com" || host.ends_with(".ghe.com") => {
            format!("https://api.{host}").parse()?
        }
        (None, _) => format!("{}/api/v3", server.as_str().trim_end_matches('/')).parse()?,
    };
    Ok(Addresses { api, server })
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Holder {
    Person,
    App,
    /// A token with no known prefix.
    Unknown,
}

pub(super) struct Identity {
    pub token: Token,
    holder: Holder,
    login: OnceCell<Login>,
    /// Known only with App credentials.
    pub app_slug: Option<String>,
    /// Signs as the App itself.
    signer: Option<Token>,
}

impl Identity {
    pub(super) fn read(
        settings: Settings<'_>,
        http: &Rc<Http>,
        location: &Location,
    ) -> Result<Self> {
        let id = settings.input("app-id", "YOKE_APP_ID");
        let key = settings.input("app-private-key", "YOKE_APP_PRIVATE_KEY");
        // On these events a fork or Dependabot gets no secrets, and the gate still has to report.
        let event = settings.variable("GITHUB_EVENT_NAME");
        let may_lack_secrets = matches!(
            event.as_deref(),
            Some("pull_request" | "pull_request_review")
        );
        match (id, key) {
            (Some(id), Some(key)) => Self::of_app(http, location, id, &key),
            (Some(_), None) if !may_lack_secrets => {
                bail!(
                    "an App's id is given without its key; set `app-private-key` (YOKE_APP_PRIVATE_KEY) too"
                )
            }
            (None, Some(_)) => {
                bail!("an App's key is given without its id; set `app-id` (YOKE_APP_ID) too")
            }
            (_, None) => Ok(Self::of_token(settings.token()?)),
        }
    }

    fn of_token(token: String) -> Self {
        let holder = match token.split('_').next() {
            Some("ghp" | "gho" | "ghu" | "github") => Holder::Person,
            Some("ghs") => Holder::App,
            _ => Holder::Unknown,
        };
        Self {
            token: Rc::new(move || Ok(token.clone())),
            holder,
            login: OnceCell::new(),
            app_slug: None,
            signer: None,
        }
    }

    fn of_app(http: &Rc<Http>, location: &Location, id: String, pem: &str) -> Result<Self> {
        let signer = signer(id, pem)?;
        let api = Api::new(
            Rc::clone(http),
            location.addresses.api.clone(),
            Rc::clone(&signer),
            &DIALECT,
        );
        let installation: Option<Installation> = api
            .find(&location.path("/installation"), &[404])
            .context("cannot sign in as the GitHub App; check that `app-id` and `app-private-key` belong together")?;
        let Installation { id, app_slug } = installation.with_context(|| {
            format!(
                "the GitHub App is not installed on {}/{}; install it",
                location.owner, location.name
            )
        })?;

        let minter = TokenMinter {
            api,
            path: format!("/app/installations/{id}/access_tokens"),
            scope: json!({ "repositories": [location.name] }),
            current: RefCell::default(),
        };
        Ok(Self {
            token: Rc::new(move || minter.token()),
            holder: Holder::App,
            login: OnceCell::from(Login::from(format!("{app_slug}[bot]"))),
            app_slug: Some(app_slug),
            signer: Some(signer),
        })
    }

    /// `api` with a token that reads the files of another repository, since an App's usual token is for
    /// one. `None` if this is no App that is installed there.
    pub(super) fn api_for(&self, repository: &str, api: &Api) -> Result<Option<Api>> {
        let Some(signer) = &self.signer else {
            return Ok(None);
        };
        let as_app = api.with_token(Rc::clone(signer));
        let path = format!("/repos/{repository}/installation");
        let Some(Installation { id, .. }) = as_app.find(&path, &[404])? else {
            return Ok(None);
        };
        let name = repository.rsplit('/').next();
        let minter = TokenMinter {
            api: as_app,
            path: format!("/app/installations/{id}/access_tokens"),
            scope: json!({ "repositories": [name], "permissions": { "contents": "read" } }),
            current: RefCell::default(),
        };
        Ok(Some(api.with_token(Rc::new(move || minter.token()))))
    }

    pub(super) fn is_person(&self) -> bool {
        self.holder == Holder::Person
    }

    /// Costs at most two requests a run, and none while the kind of account settles it.
    pub(super) fn is(&self, account: &Account, api: &Api) -> Result<bool> {
        match self.holder {
            Holder::Person if account.bot => return Ok(false),
            Holder::App if !account.bot => return Ok(false),
            _ => {}
        }
        if let Some(login) = self.login.get() {
            return Ok(account.is(login));
        }
        let login = self
            .ask(api)
            .context("cannot tell which account the token belongs to")?;
        Ok(account.is(self.login.get_or_init(|| login)))
    }

    fn ask(&self, api: &Api) -> Result<Login> {
        if self.holder != Holder::Person && api.allowance.get() == Some(WORKFLOW_ALLOWANCE) {
            return Ok(ACTIONS_BOT.into());
        }
        if self.holder != Holder::App
            && let Some(user) = api.find::<wire::User>("/user", &[403])?
        {
            return Ok(user.login);
        }
        graphql::bot_login(api)
    }
}

#[derive(Deserialize)]
struct Installation {
    id: u64,
    app_slug: String,
}

#[derive(Deserialize)]
struct Minted {
    token: String,
    #[serde(skip, default = "Instant::now")]
    at: Instant,
}

/// Gets an App's tokens for one repository, and renews each before its hour is up.
struct TokenMinter {
    api: Api,
    path: String,
    /// What each token is for.
    scope: serde_json::Value,
    current: RefCell<Option<Minted>>,
}

impl TokenMinter {
    fn token(&self) -> Result<String> {
        if let Some(current) = &*self.current.borrow()
            && current.at.elapsed() < TOKEN_LIFE
        {
            return Ok(current.token.clone());
        }
        // Flattened, so that a refusal here is not taken for a read-only token.
        let minted: Minted = self
            .api
            .write_repeatable(Method::POST, &self.path, &self.scope)
            .map_err(|error| anyhow!("cannot get a token for the GitHub App: {error:#}"))?;
        let token = minted.token.clone();
        self.current.replace(Some(minted));
        Ok(token)
    }
}

/// Signs the short-lived token by which an App asks for an installation's.
fn signer(id: String, pem: &str) -> Result<Token> {
    const UNREADABLE: &str = "`app-private-key` is not an RSA key; paste the App's whole .pem file";
    // The library's errors are dropped, since they may quote the key.
    // Some secret stores keep a line break as `\n`.
    let pem = pem.trim_start_matches('\u{feff}').replace("\\n", "\n");
    let key = EncodingKey::from_rsa_pem(pem.as_bytes())
        .ok()
        .context(UNREADABLE)?;
    Ok(Rc::new(move || {
        // GitHub allows ten minutes; the margins are for a clock that is a little off.
        let now = jiff::Timestamp::now().as_second();
        let claims = json!({ "iss": id, "iat": now - 60, "exp": now + 8 * 60 });
        jsonwebtoken::encode(&Header::new(Algorithm::RS256), &claims, &key)
            .ok()
            .context(UNREADABLE)
    }))
}
