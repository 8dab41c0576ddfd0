//! The variables that a forge's client is set up from.

use anyhow::{Context, Result, bail};
use url::Url;
use yoke_core::input;

/// Gives a variable's value, trimmed, unless it is unset or blank.
#[derive(Clone, Copy)]
pub struct Settings<'a>(pub &'a dyn Fn(&str) -> Option<String>);

impl Settings<'_> {
    pub const ENVIRONMENT: Settings<'static> = Settings(&input::variable_value);

    pub(super) fn variable(self, name: &str) -> Option<String> {
        (self.0)(name)
    }

    /// An action input, else the variable that stands for it.
    pub(super) fn input(self, input: &str, variable: &str) -> Option<String> {
        self.variable(&format!("INPUT_{}", input.to_uppercase()))
            .or_else(|| self.variable(variable))
    }

    /// A web address, with no trailing slash but the root's.
    pub(super) fn address(self, variable: &str) -> Result<Option<Url>> {
        let Some(text) = self.variable(variable) else {
            return Ok(None);
        };
        // The value is not shown: a mistaken one may hold a password.
        let Some(url) = web_address(text.trim_end_matches('/')) else {
            bail!("{variable} is not a web address; write it as https://HOST");
        };
        if !url.username().is_empty()
            || url.password().is_some()
            || url.query().is_some()
            || url.fragment().is_some()
        {
            bail!(
                "{variable} holds a login, a query or a fragment; give only the address, and the token in GITHUB_TOKEN"
            );
        }
        Ok(Some(url))
    }

    pub(super) fn token(self) -> Result<String> {
        let token = self.input("github-token", "GITHUB_TOKEN");
        let token = token
            .context("there is no token; set GITHUB_TOKEN, or the action's `github-token` input")?;
        if !token.bytes().all(|byte| byte.is_ascii_graphic()) {
            bail!(
                "the token holds a space, a line break or a character outside ASCII; copy it again"
            );
        }
        Ok(token)
    }

    /// Left to itself, reqwest would pass over a proxy that it cannot use, and connect directly.
    pub(super) fn proxies(self) -> Result<Vec<reqwest::Proxy>> {
        type Make = fn(Url) -> reqwest::Result<reqwest::Proxy>;
        let kinds: [(&str, Make); 3] = [
            ("HTTPS_PROXY", reqwest::Proxy::https),
            ("HTTP_PROXY", reqwest::Proxy::http),
            ("ALL_PROXY", reqwest::Proxy::all),
        ];
        let exceptions = self.in_either_case("NO_PROXY");
        let exceptions = exceptions.and_then(|list| reqwest::NoProxy::from_string(&list));
        let mut proxies = Vec::new();
        for (name, make) in kinds {
            let Some(mut address) = self.in_either_case(name) else {
                continue;
            };
            if !address.contains("://") {
                address.insert_str(0, "http://");
            }
            let Some(Ok(proxy)) = web_address(&address).map(make) else {
                bail!("{name} is not an HTTP proxy; write it as http://HOST:PORT");
            };
            proxies.push(proxy.no_proxy(exceptions.clone()));
            // `ALL_PROXY` is only for what the other two leave, and is often a SOCKS proxy.
            if proxies.len() == 2 {
                break;
            }
        }
        Ok(proxies)
    }

    /// Lower case wins, as it does for curl.
    fn in_either_case(self, name: &str) -> Option<String> {
        self.variable(&name.to_lowercase())
            .or_else(|| self.variable(name))
    }
}

fn web_address(text: &str) -> Option<Url> {
    let url = Url::parse(text).ok()?;
    matches!(url.scheme(), "http" | "https").then_some(url)
}
