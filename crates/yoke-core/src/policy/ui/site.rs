//! Finds a repository's front end, and knows how its framework turns files into routes.

use crate::change::Snapshot;
use crate::input::{self, InputError};
use anyhow::Result;
use percent_encoding::{AsciiSet, CONTROLS, utf8_percent_encode};
use regex::Regex;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;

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

pub(super) struct PageFile {
    pub path: String,
    pub page: Page,
}

/// The parts of `package.json` that tell a site. A list may be `null`.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Manifest {
    scripts: Option<BTreeMap<String, IgnoredAny>>,
    dependencies: Option<BTreeMap<String, IgnoredAny>>,
    dev_dependencies: Option<BTreeMap<String, IgnoredAny>>,
}

impl Manifest {
    fn has_dev_script(&self) -> bool {
        self.scripts
            .iter()
            .any(|scripts| scripts.contains_key("dev"))
    }

    fn uses(&self, package: &str) -> bool {
        let mut lists = self.dependencies.iter().chain(&self.dev_dependencies);
        lists.any(|list| list.contains_key(package))
    }

    fn framework(&self) -> Framework {
        if self.uses("astro") {
            Framework::Astro
        } else if self.uses("next") {
            Framework::Next
        } else {
            Framework::Other
        }
    }
}

/// A file that is there and malformed declares nothing, to npm as to Yoke. One that git cannot give
/// may declare anything, so that stays an error.
fn unless_malformed<T>(read: Result<Option<T>>) -> Result<Option<T>> {
    match read {
        Err(error) if error.is::<InputError>() => Ok(None),
        other => other,
    }
}

impl Site {
    /// The package nearest above a page root, or at the top, that serves pages with `npm run dev`.
    pub(super) fn find(files: &Snapshot, page_roots: &[String]) -> Result<Option<Self>> {
        let above = page_roots
            .iter()
            .flat_map(|root| root.rmatch_indices('/').map(|(at, _)| &root[..=at]));
        for folder in above.chain([""]) {
            let manifest = files.json::<Manifest>(&format!("{folder}package.json"));
            let Some(manifest) = unless_malformed(manifest)?.filter(Manifest::has_dev_script)
            else {
                continue;
            };
            let site = Self {
                folder: folder.to_owned(),
                framework: manifest.framework(),
            };
            if site.framework != Framework::Other
                || SITE_PACKAGES.iter().any(|package| manifest.uses(package))
                || (manifest.uses("vite") && files.has(&format!("{folder}index.html"))?)
                || !site.pages(files, page_roots)?.is_empty()
            {
                return Ok(Some(site));
            }
        }
        Ok(None)
    }

    /// Every page file under the roots, with its route if it has one.
    pub(super) fn pages(&self, files: &Snapshot, page_roots: &[String]) -> Result<Vec<PageFile>> {
        let mut pages = Vec::new();
        for root in page_roots {
            for path in files.walk(root.trim_end_matches('/'))? {
                if let Some(page) = self.page(root, &path) {
                    pages.push(PageFile { path, page });
                }
            }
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
        if self.framework == Framework::Next && root.rsplit('/').nth(1) == Some("app") {
            return app_router_page(parts);
        }
        let is_index = parts.pop_if(|name| *name == "index").is_some();
        match self.framework {
            Framework::Next if stem == "api" || stem.starts_with("api/") => None,
            Framework::Next if stem.ends_with(".test") || stem.ends_with(".d") => None,
            Framework::Next => Some(address(&parts, "")),
            // A plain server serves a file under its own name.
            Framework::Other if extension == "html" && !is_index => {
                Some(address(&rest.split('/').collect::<Vec<_>>(), ""))
            }
            _ if parts.is_empty() => Some(address(&parts, "")),
            _ => Some(address(&parts, "/")),
        }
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
        for extension in ["mjs", "ts", "js", "mts", "cjs"] {
            let path = format!("{}{name}.config.{extension}", self.folder);
            let bytes = unless_malformed(files.bytes(&path, 1 << 20))?.unwrap_or_default();
            for line in input::decode(&bytes).lines() {
                if !line.trim_start().starts_with("//")
                    && let Some(found) = setting.captures(line)
                {
                    return Ok(Some(found[1].to_owned()));
                }
            }
        }
        Ok(None)
    }
}

/// In the `app` folder of Next.js, a folder with a `page` file is a page.
fn app_router_page(mut parts: Vec<&str>) -> Option<Page> {
    if parts.pop()? != "page" {
        return None;
    }
    // Slots and intercepting routes are drawn inside other pages.
    if parts
        .iter()
        .any(|part| part.starts_with('@') || part.starts_with("(."))
    {
        return None;
    }
    // A group, in brackets, is no part of the address.
    parts.retain(|part| !(part.starts_with('(') && part.ends_with(')')));
    Some(address(&parts, ""))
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
