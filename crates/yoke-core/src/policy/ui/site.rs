//! Finds a repository's front end, and knows how its framework turns files into routes.

use crate::change::Snapshot;
use crate::input;
use anyhow::Result;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use regex::Regex;
use serde_json::Value;

/// What a file's name may hold and a URL's path may not.
const NOT_IN_A_PATH: &AsciiSet = &CONTROLS.add(b'%').add(b'?').add(b'#').add(b'\\').add(b' ');
const SITE_PACKAGES: [&str; 5] = [
    "nuxt",
    "@sveltejs/kit",
    "gatsby",
    "@react-router/dev",
    "@remix-run/dev",
];

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(super) enum Framework {
    Astro,
    Next,
    #[default]
    Other,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Site {
    /// The folder of its `package.json`: empty, or ending in `/`.
    pub folder: String,
    pub framework: Framework,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(super) enum Page {
    At(String),
    /// Its address has a parameter, or it is an error page.
    NoAddress,
}

impl Site {
    /// The package nearest above a page root, or at the top, that serves pages with `npm run dev`.
    pub(super) fn find(files: &Snapshot, page_roots: &[String]) -> Result<Option<Self>> {
        let above = page_roots
            .iter()
            .flat_map(|root| root.rmatch_indices('/').map(|(at, _)| &root[..=at]));
        for folder in above.chain([""]) {
            // A manifest that cannot be read declares nothing; the base's is asked as well.
            let Ok(Some(manifest)) = files.json::<Value>(&format!("{folder}package.json")) else {
                continue;
            };
            if !manifest["scripts"]["dev"].is_string() {
                continue;
            }
            let uses = |name: &str| {
                ["dependencies", "devDependencies"]
                    .iter()
                    .any(|at| manifest[at][name].is_string())
            };
            let framework = match (uses("astro"), uses("next")) {
                (true, _) => Framework::Astro,
                (_, true) => Framework::Next,
                _ => Framework::Other,
            };
            let site = Self {
                folder: folder.to_owned(),
                framework,
            };
            if framework != Framework::Other
                || SITE_PACKAGES.into_iter().any(uses)
                || (uses("vite") && files.exists(&format!("{folder}index.html")))
                || !site.pages(files, page_roots)?.is_empty()
            {
                return Ok(Some(site));
            }
        }
        Ok(None)
    }

    /// Every page file under the roots, with its route if it has one.
    pub(super) fn pages(
        &self,
        files: &Snapshot,
        page_roots: &[String],
    ) -> Result<Vec<(String, Page)>> {
        let mut pages = Vec::new();
        for root in page_roots {
            let paths = files.walk(root.trim_end_matches('/'))?;
            pages.extend(
                paths
                    .into_iter()
                    .filter_map(|path| self.page(root, &path).map(|page| (path, page))),
            );
        }
        Ok(pages)
    }

    /// What `path` is, if it is a page under `root`.
    pub(super) fn page(&self, root: &str, path: &str) -> Option<Page> {
        let rest = path.strip_prefix(root)?;
        let (stem, extension) = rest.rsplit_once('.')?;
        let mut parts: Vec<&str> = stem.split('/').collect();
        let extensions: &[&str] = match self.framework {
            Framework::Astro => &["astro", "mdx", "md", "html"],
            Framework::Next => &["tsx", "ts", "jsx", "js", "mdx"],
            Framework::Other => &["astro", "mdx", "html"],
        };
        if !extensions.contains(&extension) || parts.iter().any(|part| part.starts_with('_')) {
            return None;
        }
        let next = self.framework == Framework::Next;
        if next && root.rsplit('/').nth(1) == Some("app") {
            parts.pop().filter(|name| *name == "page")?;
            // Slots and intercepting routes are drawn inside other pages.
            if parts
                .iter()
                .any(|part| part.starts_with('@') || part.starts_with("(."))
            {
                return None;
            }
            parts.retain(|part| !(part.starts_with('(') && part.ends_with(')')));
        } else if next
            && (parts.first() == Some(&"api") || stem.ends_with(".test") || stem.ends_with(".d"))
        {
            return None;
        } else if parts.pop_if(|name| *name == "index").is_none()
            && (self.framework, extension) == (Framework::Other, "html")
        {
            return Some(address(&rest.split('/').collect::<Vec<_>>(), ""));
        }
        Some(address(
            &parts,
            if next || parts.is_empty() { "" } else { "/" },
        ))
    }

    /// The path that the site is served under, if its configuration gives it as a plain string.
    pub(super) fn base(&self, files: &Snapshot) -> Result<Option<String>> {
        let (name, key) = match self.framework {
            Framework::Astro => ("astro", "base"),
            Framework::Next => ("next", "basePath"),
            Framework::Other => ("vite", "base"),
        };
        let setting = Regex::new(&format!(
            r#"(?m)(?:^|[{{,])[ \t]*{key}[ \t]*:\s*["'](/?[\w-][\w./-]*)["']"#
        ))?;
        Ok(["mjs", "ts", "js", "mts", "cjs"]
            .iter()
            .find_map(|extension| {
                let bytes = files
                    .bytes(
                        &format!("{}{name}.config.{extension}", self.folder),
                        1 << 20,
                    )
                    .ok()??;
                let text = input::decode(&bytes);
                let mut code = text
                    .lines()
                    .filter(|line| !line.trim_start().starts_with("//"));
                code.find_map(|line| Some(setting.captures(line)?[1].to_owned()))
            }))
    }
}

fn address(parts: &[&str], end: &str) -> Page {
    if parts.iter().any(|part| part.contains('[')) || matches!(parts, ["404" | "500"]) {
        return Page::NoAddress;
    }
    Page::At(format!(
        "/{}{end}",
        utf8_percent_encode(&parts.join("/"), NOT_IN_A_PATH)
    ))
}
