//! Tokens, what they may do, and the App that can mint them.

use super::{ACTIONS, Hub, State};
use base64::prelude::*;
use serde_json::Value;
use std::collections::BTreeMap;

/// What Yoke's own workflow asks for.
pub(super) const GATE: [&str; 6] = [
    "issues:read",
    "contents:write",
    "statuses:write",
    "checks:write",
    "pull_requests:write",
    "actions:read",
];

#[derive(Clone, Debug)]
pub struct Grant {
    pub login: String,
    /// Whether each scope may be written as well as read.
    scopes: BTreeMap<String, bool>,
    pub(super) expires: i64,
}

impl Grant {
    pub(super) fn new(login: &str, scopes: &[impl AsRef<str>]) -> Self {
        let parse = |scope: &str| {
            scope
                .split_once(':')
                .map(|(name, level)| (name.to_owned(), level == "write"))
        };
        let scopes = scopes
            .iter()
            .map(AsRef::as_ref)
            .chain(["metadata:read"])
            .map(|scope| parse(scope).unwrap());
        Self {
            login: login.to_owned(),
            scopes: scopes.collect(),
            expires: i64::MAX,
        }
    }

    pub fn allows(&self, scope: &str, write: bool) -> bool {
        self.scopes
            .get(scope)
            .is_some_and(|may_write| *may_write || !write)
    }

    pub fn is_app(&self) -> bool {
        self.login.ends_with("[bot]")
    }
}

#[derive(Clone, Debug)]
pub struct App {
    pub id: u64,
    pub installation: u64,
    pub slug: String,
    /// PEM.
    pub private_key: String,
    public_key: Vec<u8>,
}

impl App {
    pub fn login(&self) -> String {
        format!("{}[bot]", self.slug)
    }

    /// Whether this App signed the JWT, and it is valid for ten minutes at most.
    pub(super) fn signed(&self, jwt: &str) -> Option<()> {
        let (message, signature) = jwt.rsplit_once('.')?;
        let signature = BASE64_URL_SAFE_NO_PAD.decode(signature).ok()?;
        let known = rustls::crypto::aws_lc_rs::default_provider()
            .signature_verification_algorithms
            .mapping;
        let (_, rs256) = known
            .iter()
            .find(|(scheme, _)| *scheme == rustls::SignatureScheme::RSA_PKCS1_SHA256)?;
        rs256[0]
            .verify_signature(&self.public_key, message.as_bytes(), &signature)
            .ok()?;
        let claims = BASE64_URL_SAFE_NO_PAD
            .decode(message.split_once('.')?.1)
            .ok()?;
        let claims: Value = serde_json::from_slice(&claims).ok()?;
        let now = jiff::Timestamp::now().as_second();
        let timely =
            claims["iat"].as_i64()? <= now && (now..=now + 600).contains(&claims["exp"].as_i64()?);
        (timely && claims["iss"].to_string().trim_matches('"').parse() == Ok(self.id)).then_some(())
    }
}

impl State {
    pub(super) fn grant(&self, token: &str) -> Option<Grant> {
        self.tokens
            .get(token)
            .filter(|grant| self.clock < grant.expires)
            .cloned()
    }

    pub(super) fn issue(&mut self, grant: Grant) -> String {
        let token = format!(
            "{}_{}",
            if grant.is_app() { "ghs" } else { "ghp" },
            crate::random(52)
        );
        self.tokens.insert(token.clone(), grant);
        token
    }

    pub(super) fn is_installed_app(&self, login: &str) -> bool {
        self.app.as_ref().is_some_and(|app| app.login() == login)
    }
}

impl Hub {
    /// A fresh workflow token with the permissions that the gate needs.
    pub fn token(&self) -> String {
        self.token_with(&GATE)
    }

    /// As on a fork's `pull_request` event.
    pub fn read_only_token(&self) -> String {
        self.token_with(&[
            "contents:read",
            "statuses:read",
            "checks:read",
            "pull_requests:read",
            "actions:read",
        ])
    }

    /// A workflow token with only these scopes, each like `contents:read`.
    pub fn token_with(&self, scopes: &[&str]) -> String {
        self.state().issue(Grant::new(ACTIONS, scopes))
    }

    /// An App's installation token, as another step of the workflow would mint it.
    pub fn app_token(&self, slug: &str) -> String {
        self.state().issue(Grant::new(
            &format!("{slug}[bot]"),
            &[&GATE[..], &["members:read"]].concat(),
        ))
    }

    /// A person's token, which reads teams but cannot make check runs.
    pub fn personal_token(&self, login: &str) -> String {
        self.state()
            .issue(Grant::new(login, &[&GATE[..], &["members:read"]].concat()))
    }

    /// Installs an App that may do what the gate needs, and read teams.
    pub fn install_app(&self, slug: &str) -> App {
        let key =
            rcgen::KeyPair::generate_rsa_for(&rcgen::PKCS_RSA_SHA256, rcgen::RsaKeySize::_2048)
                .unwrap();
        let (private_key, public_key) = (key.serialize_pem(), key.public_key_raw().to_vec());
        let app = App {
            id: 4242,
            installation: 777,
            slug: slug.to_owned(),
            private_key,
            public_key,
        };
        self.state().app.insert(app).clone()
    }
}
