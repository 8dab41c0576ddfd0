//! How changed files lead to routes: by `affected-routes.json`, or by the framework's conventions.

use super::site::{Framework, Page, Site};
use super::{ROUTES, SettingsFile};
use crate::input::InputError;
use crate::policy::globs::Globs;
use serde::Deserialize;

#[derive(Clone)]
pub(super) struct Routes {
    /// Each is empty or ends in `/`.
    pub page_roots: Vec<String>,
    /// The files that every page uses.
    pub global: Globs,
    /// The front end's other files, which any page may use.
    pub scope: Globs,
    pub content: Vec<ContentRoute>,
}

/// A route that shows files which are not pages themselves.
#[derive(Clone)]
pub(super) struct ContentRoute {
    files: Globs,
    pub route: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(super) struct RoutesFile {
    page_roots: Vec<String>,
    global_patterns: Vec<String>,
    route_scope: Vec<String>,
    /// This map keeps the file's order, in which the first match wins.
    content_routes: serde_json::Map<String, serde_json::Value>,
}

impl Routes {
    pub(super) fn new(file: RoutesFile, settings: &SettingsFile) -> Result<Self, InputError> {
        let mut content = Vec::new();
        for (pattern, route) in &file.content_routes {
            let route = route.as_str().unwrap_or_default();
            // Two slashes would name another host.
            if !route.starts_with('/') || route.starts_with("//") {
                let remedy = "give a route of the site that starts with one `/`, as in `/blog/`";
                return Err(settings.refuse(pattern, remedy));
            }
            content.push(ContentRoute {
                files: Globs::literal_brackets(ROUTES, [pattern])?,
                route: route.to_owned(),
            });
        }
        Ok(Self {
            page_roots: file.page_roots.iter().map(|root| as_prefix(root)).collect(),
            global: Globs::literal_brackets(ROUTES, &file.global_patterns)?,
            scope: Globs::literal_brackets(ROUTES, &file.route_scope)?,
            content,
        })
    }

    /// Cloverleaf's defaults, and the folders that Next.js adds. With `narrowed`, `ui-paths.json`
    /// says what belongs to the front end, in place of all of `src/`.
    pub(super) fn conventional(site: &Site, narrowed: bool) -> Result<Self, InputError> {
        let mut page_roots = vec!["src/pages/"];
        let mut scope = vec!["src/**", "public/**"];
        if site.framework == Framework::Next {
            page_roots.extend(["src/app/", "pages/", "app/"]);
            scope.extend(["app/**", "pages/**", "components/**", "styles/**", "lib/**"]);
        } else {
            scope.push("index.html");
        }
        if narrowed {
            scope.clear();
        }
        let global = [
            "src/layouts/**",
            "src/components/**",
            "src/styles/**",
            "public/**",
        ];
        Ok(Self {
            page_roots: page_roots.into_iter().map(String::from).collect(),
            global: Globs::new(ROUTES, global)?,
            scope: Globs::new(ROUTES, scope)?,
            content: Vec::new(),
        })
    }

    pub(super) fn page(&self, site: &Site, path: &str) -> Option<Page> {
        self.page_roots
            .iter()
            .find_map(|root| site.page(root, path))
    }

    pub(super) fn content_route(&self, path: &str) -> Option<String> {
        let content = self
            .content
            .iter()
            .find(|content| content.files.matches(path))?;
        Some(content.route.clone())
    }
}

/// `folder` as the start of a path: empty, or ending in one `/`.
fn as_prefix(folder: &str) -> String {
    let mut prefix = String::new();
    for part in folder.split(['/', '\\']) {
        if !matches!(part, "" | ".") {
            prefix.push_str(part);
            prefix.push('/');
        }
    }
    prefix
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_spelling_of_a_folder_gives_one_prefix() {
        for folder in ["src/pages", "./src/pages/", "/src//pages", r"src\pages"] {
            assert_eq!(as_prefix(folder), "src/pages/");
        }
        assert_eq!(as_prefix("."), "");
    }
}
