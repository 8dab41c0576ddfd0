//! Which repository on GitHub a local clone belongs to.

use url::Url;
use yoke_core::change::Repo;
use yoke_core::input::variable_value;

/// The `OWNER/NAME` to ask about: the one given, else `GITHUB_REPOSITORY`, else that of `origin`.
/// The error says what the user must add.
pub fn repository(repo: &Repo, given: Option<&str>) -> Result<String, String> {
    let origin = origin(repo);
    let addressed = ["GITHUB_SERVER_URL", "GITHUB_API_URL"]
        .into_iter()
        .any(|name| variable_value(name).is_some());
    // Another host's token must not go to github.com because a variable was left out.
    if let Some((host, _)) = origin
        .as_ref()
        .filter(|(host, _)| !addressed && host != "github.com")
    {
        return Err(format!(
            "`origin` is on {host}, so set GITHUB_SERVER_URL to your GitHub's address"
        ));
    }
    let named = given
        .map(str::to_owned)
        .or_else(|| variable_value("GITHUB_REPOSITORY"));
    named
        .or(origin.map(|(_, name)| name))
        .ok_or_else(|| "`origin` names no repository, so pass --repo".into())
}

/// The host and the `OWNER/NAME` of the remote `origin`.
fn origin(repo: &Repo) -> Option<(String, String)> {
    let address = repo
        .git()
        .find_remote("origin")
        .ok()?
        .url()
        .ok()?
        .to_owned();
    // `git@host:owner/name` is short for an ssh address.
    let address = if address.contains("://") {
        address
    } else {
        format!("ssh://{}", address.replacen(':', "/", 1))
    };
    let url = Url::parse(&address).ok()?;
    let mut parts = url.path_segments()?.filter(|part| !part.is_empty()).rev();
    let (name, owner) = (parts.next()?, parts.next()?);
    Some((
        url.host_str()?.to_lowercase(),
        format!("{owner}/{}", name.trim_end_matches(".git")),
    ))
}
