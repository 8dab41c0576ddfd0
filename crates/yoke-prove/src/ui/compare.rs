//! Compares a screenshot with its baseline, pixel by pixel.

use super::driver::Screenshot;
use super::report::{Gallery, Images, Picture};
use anyhow::{Context, Result};
use std::path::Path;
use yoke_checks::CheckInput;
use yoke_core::domain::sha256;
use yoke_core::domain::ui::{Comparison, Shot, Visit};
use yoke_core::input;
use yoke_plans::trail::baselines::{BaselineMatch, Image, MAX_BYTES};

const MARK: [u8; 3] = [224, 0, 72];

/// Adds the screenshot to `visit` and to the gallery, and writes it to `out` if a person could approve it.
pub(super) fn record(
    input: &CheckInput,
    visit: &mut Visit,
    screenshot: &Screenshot,
    out: &Path,
    gallery: &mut Gallery,
) -> Result<()> {
    let name = visit.view.image();
    let (mut shot, after) = match read(&name, screenshot) {
        Ok(read) => read,
        Err(error) => {
            visit.failure = Some(format!("{error:#}"));
            return Ok(());
        }
    };
    let settings = &input.policy.ui.review.visual_diff;
    let before = input
        .trail
        .view()
        .bytes(&visit.view.baseline(), MAX_BYTES)?;
    let difference = match &before {
        Some(before) => compare(&name, before, &after, settings.threshold, &mut shot)?,
        None => None,
    };
    let comparison = BaselineMatch::of(&visit.view, &shot, input.trail.view())?;
    let matches = comparison.matches(settings.max_diff_ratio);
    if !matches {
        input::write_atomic(&out.join(&name), &after)?;
    }
    let mut images = Images::default();
    if !matches || difference.is_some() {
        // A baseline that counts as none is no image.
        if comparison != BaselineMatch::New {
            images.before = before;
        }
        images.after = Some(after);
        images.difference = difference;
    }
    gallery.add(Picture {
        view: visit.view.clone(),
        width: shot.width,
        summary: comparison.describe(&shot),
        matches,
        images,
    });
    visit.shot = Some(shot);
    Ok(())
}

/// The facts of a screenshot, and its bytes.
fn read(name: &str, screenshot: &Screenshot) -> Result<(Shot, Vec<u8>)> {
    let bytes =
        input::read_file(name, &screenshot.file, MAX_BYTES)?.context("its screenshot is gone")?;
    let (width, height) = Image::size(name, &bytes)?;
    let shot = Shot {
        sha256: sha256(&bytes),
        width,
        height,
        stable: screenshot.stable,
        cut: screenshot.cut,
        compared: None,
    };
    Ok((shot, bytes))
}

/// Notes in `shot` how it compares, and gives an image of the pixels that differ, if any do. A shot
/// that cannot be compared is left so, and then waits for a person.
fn compare(
    name: &str,
    before: &[u8],
    after: &[u8],
    threshold: f64,
    shot: &mut Shot,
) -> Result<Option<Vec<u8>>> {
    let baseline = sha256(before);
    if before == after {
        shot.compared = Some(Comparison {
            baseline,
            pixels: 0,
        });
        return Ok(None);
    }
    let Ok(old) = Image::decode(name, before) else {
        return Ok(None);
    };
    let (pixels, marked) = difference(&old, &Image::decode(name, after)?, threshold);
    if (old.width, old.height) == (shot.width, shot.height) {
        shot.compared = Some(Comparison { baseline, pixels });
    }
    if pixels == 0 {
        return Ok(None);
    }
    Ok(Some(marked.encode()?))
}

/// How many pixels of `new` are further than `threshold` from those of `old`, or beyond its edge;
/// and a pale copy of `new` with those marked.
pub fn difference(old: &Image, new: &Image, threshold: f64) -> (u64, Image) {
    let limit = FARTHEST * threshold * threshold;
    let mut old_rows = old.pixels.chunks(old.width.max(1) as usize);
    let (mut count, mut pixels) = (0, Vec::with_capacity(new.pixels.len()));
    for row in new.pixels.chunks(new.width.max(1) as usize) {
        let old_row = old_rows.next().unwrap_or_default();
        for (x, &pixel) in row.iter().enumerate() {
            if old_row
                .get(x)
                .is_some_and(|&old| old == pixel || distance(old, pixel) <= limit)
            {
                pixels.push([191 + pixel[1] / 4; 3]);
            } else {
                count += 1;
                pixels.push(MARK);
            }
        }
    }
    (
        count,
        Image {
            width: new.width,
            height: new.height,
            pixels,
        },
    )
}

/// The largest [`distance`] between two colours.
const FARTHEST: f64 = 35_215.0;

/// The squared distance in YIQ space with Kotsarenko and Ramos's weights. pixelmatch measures the
/// same, so a `threshold` chosen for it means the same here.
fn distance(a: [u8; 3], b: [u8; 3]) -> f64 {
    let [r, g, b] = [0, 1, 2].map(|channel| f64::from(a[channel]) - f64::from(b[channel]));
    let y = 0.2989 * r + 0.5866 * g + 0.1145 * b;
    let i = 0.5960 * r - 0.2742 * g - 0.3218 * b;
    let q = 0.2115 * r - 0.5226 * g + 0.3111 * b;
    (0.5053 * y * y + 0.299 * i * i + 0.1957 * q * q).min(FARTHEST)
}
