//! Paths and rules as Markdown links, where it is known where they lead.

use super::escape::{code, url_path};
use crate::domain::Side;
use crate::domain::lines::FileUrls;
use crate::domain::outline::Links;
use crate::domain::text::clip;
use crate::rules;
use url::Url;

/// `label` as code, which leads to the file at `path`, or to its `lines` from the first to the last.
pub(super) fn file(
    label: &str,
    urls: Option<&FileUrls>,
    side: Side,
    path: &str,
    lines: Option<(u32, u32)>,
) -> String {
    let url = urls.and_then(|urls| {
        let files = match side {
            Side::New => &urls.head,
            Side::Old => &urls.base,
        };
        let mut url = Url::parse(&format!("{files}/{}", url_path(path))).ok()?;
        if let Some((first, last)) = lines {
            url.set_fragment(Some(&format!("L{first}-L{last}")));
        }
        Some(url)
    });
    linked(&clip(label, 300), url)
}

pub(super) fn rule(name: &str, links: &Links) -> String {
    let url = match (&links.manual, rules::anchor(name)) {
        (Some(manual), Some(page)) => Url::parse(&format!("{manual}/{page}")).ok(),
        _ => None,
    };
    linked(&clip(name, 100), url)
}

fn linked(label: &str, url: Option<Url>) -> String {
    match url {
        Some(url) => format!("[{}](<{url}>)", code(label)),
        None => code(label),
    }
}
