//! The approved screenshots: how a new one compares with them, and the writes that replace them.

mod image;

pub use image::{Image, MAX_BYTES, MAX_HEIGHT, MAX_WIDTH};

use crate::work::Writes;
use anyhow::{Context, Result, ensure};
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;
use yoke_core::domain::sha256;
use yoke_core::domain::text::clip;
use yoke_core::domain::ui::{Shot, UiEvidence, View, is_plain_name};

/// How a screenshot compares with the baseline as it is now.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum BaselineMatch {
    Identical,
    /// The share of its pixels that differ.
    Differs(f64),
    /// There is no baseline, or none that is a PNG image.
    New,
    /// The baseline has this width and height.
    Resized(u32, u32),
    /// It was not compared with the present baseline.
    Outdated,
}

impl BaselineMatch {
    pub fn of(view: &View, shot: &Shot, current: &Snapshot) -> Result<Self> {
        let path = view.baseline();
        let Some(baseline) = current.bytes(&path, MAX_BYTES)? else {
            return Ok(Self::New);
        };
        let hash = sha256(&baseline);
        if hash == shot.sha256 {
            return Ok(Self::Identical);
        }
        let Ok((width, height)) = Image::size(&path, &baseline) else {
            return Ok(Self::New);
        };
        Ok(match &shot.compared {
            _ if (width, height) != (shot.width, shot.height) => Self::Resized(width, height),
            Some(compared) if compared.baseline == hash => Self::Differs(
                (compared.pixels as f64 / (f64::from(width) * f64::from(height))).min(1.0),
            ),
            _ => Self::Outdated,
        })
    }

    /// Whether the page counts as unchanged, when this share of its pixels may differ.
    pub fn matches(self, allowed: f64) -> bool {
        match self {
            Self::Identical => true,
            Self::Differs(share) => share <= allowed,
            _ => false,
        }
    }

    /// What became of the page, in a few words.
    pub fn describe(self, shot: &Shot) -> String {
        match self {
            Self::Identical | Self::Differs(0.0) => "unchanged".into(),
            Self::Differs(share) => format!("{:.2}% of pixels differ", (share * 100.0).max(0.01)),
            Self::New => "new".into(),
            Self::Resized(width, height) => format!(
                "resized from {width}×{height} to {}×{}",
                shot.width, shot.height
            ),
            Self::Outdated => "not compared with the present baseline".into(),
        }
    }
}

/// The baseline files for exactly the images that `evidence` showed and `current` lacks, taken from
/// the artifact's files (by name) and checked against the evidence's hashes.
pub fn approve(
    evidence: &UiEvidence,
    artifact: &BTreeMap<String, Vec<u8>>,
    current: &Snapshot,
) -> Result<Writes> {
    const AGAIN: &str = "nothing was approved; take the screenshots again";
    let mut writes = Writes::new();
    for visit in &evidence.visits {
        // A page that could not be shown has a finding of its own, and no picture to approve.
        let (view, Some(shot)) = (&visit.view, &visit.shot) else {
            continue;
        };
        let name = view.image();
        ensure!(
            is_plain_name(&view.slug) && is_plain_name(&view.viewport),
            "`{}` is no name for a baseline, so {AGAIN}",
            clip(&name, 200)
        );
        if BaselineMatch::of(view, shot, current)? == BaselineMatch::Identical {
            continue;
        }
        let bytes = artifact
            .get(&name)
            .with_context(|| format!("the evidence lacks {name}, so {AGAIN}"))?;
        ensure!(
            sha256(bytes) == shot.sha256,
            "{name} is not the image that was shown, so {AGAIN}"
        );
        let image = Image::decode(&name, bytes)?;
        ensure!(
            (image.width, image.height) == (shot.width, shot.height),
            "{name} has another size, so {AGAIN}"
        );
        writes.insert(view.baseline(), bytes.clone());
    }
    Ok(writes)
}
