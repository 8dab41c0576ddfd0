//! Which repository on a forge a local clone belongs to.

use url::Url;
use yoke_core::change::Repo;
use yoke_core::input::variable_value;

/// The `OWNER/NAME` to ask about: the one given, else `GITHUB_REPOSITORY`, else that of `origin`.
/// The error says what the user must add.
pub fn repository(repo: &Repo, given: Option<&str>) -> Result<String, String> {
    let origin = Origin::of(repo);
    let has_address = ["GITHUB_SERVER_URL", "GITHUB_API_URL"]
        .into_iter()
        .any(|name| variable_value(name).is_some());
    // Another host's token must not go to github.com because a variable was left out.
    if let Some(Origin { host, .. }) = &origin
        && host != "github.com"
        && !has_address
    {
        return Err(format!(
            "`origin` is on {host}, so set GITHUB_SERVER_URL to your forge's address"
        ));
    }
    if let Some(given) = given {
        return Ok(given.to_owned());
    }
    match (variable_value("GITHUB_REPOSITORY"), origin) {
        (Some(repository), _) | (None, Some(Origin { repository, .. })) => Ok(repository),
        (None, None) => Err("`origin` names no repository, so pass --repo".into()),
    }
}

/// Where the remote `origin` points.
pub struct Origin {
    pub host: String,
    /// `OWNER/NAME`.
    pub repository: String,
}

impl Origin {
    pub fn of(repo: &Repo) -> Option<Self> {
        let git = repo.git();
        let remote = git.find_remote("origin").ok()?;
        Self::parse(remote.url().ok()?)
    }

    fn parse(address: &str) -> Option<Self> {
        let url = if address.contains("://") {
            Url::parse(address).ok()?
        } else {
            // `git@host:owner/name` is short for an ssh address.
            Url::parse(&format!("ssh://{}", address.replacen(':', "/", 1))).ok()?
        };
        let mut parts = url.path_segments()?.filter(|part| !part.is_empty());
        let name = parts.next_back()?.trim_end_matches(".git");
        let owner = parts.next_back()?;
        Some(Self {
            host: url.host_str()?.to_lowercase(),
            repository: format!("{owner}/{name}"),
        })
    }
}
