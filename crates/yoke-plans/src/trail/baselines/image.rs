//! PNG images of a sane size.

use png::{BitDepth, ColorType, Decoder, Encoder, Transformations};
use std::io::Cursor;
use yoke_core::input::InputError;

pub const MAX_BYTES: usize = 16 << 20;
pub const MAX_WIDTH: u32 = 4096;
pub const MAX_HEIGHT: u32 = 12_000;
/// The empty chunk that closes every PNG file, with its checksum.
const END: &[u8] = b"\0\0\0\0IEND\xae\x42\x60\x82";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    pub width: u32,
    pub height: u32,
    /// Red, green and blue, row by row. What was transparent is laid over white.
    pub pixels: Vec<[u8; 3]>,
}

fn damaged(name: &str, cause: impl std::fmt::Display) -> InputError {
    InputError::new(
        name,
        None,
        format!("this is not a whole, still PNG image ({cause}); take the screenshot again"),
    )
}

/// One channel of a pixel that is laid over white.
fn over_white(value: u8, alpha: u8) -> u8 {
    255 - (u16::from(255 - value) * u16::from(alpha) / 255) as u8
}

impl Image {
    /// The width and height that the header gives, if they are within the limits. `name` is for errors.
    pub fn size(name: &str, bytes: &[u8]) -> Result<(u32, u32), InputError> {
        if bytes.len() > MAX_BYTES {
            return Err(InputError::too_large(name, MAX_BYTES));
        }
        let mut decoder = Decoder::new(Cursor::new(bytes));
        let (width, height) = decoder
            .read_header_info()
            .map_err(|cause| damaged(name, cause))?
            .size();
        if width > MAX_WIDTH || height > MAX_HEIGHT {
            let problem = format!(
                "{width}×{height} is over the limit of {MAX_WIDTH}×{MAX_HEIGHT}; use a smaller image"
            );
            return Err(InputError::new(name, None, problem));
        }
        Ok((width, height))
    }

    pub fn decode(name: &str, bytes: &[u8]) -> Result<Self, InputError> {
        let (width, height) = Self::size(name, bytes)?;
        let mut decoder = Decoder::new(Cursor::new(bytes));
        decoder.set_transformations(Transformations::normalize_to_color8());
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        let mut reader = decoder.read_info().map_err(|cause| damaged(name, cause))?;
        if reader.info().animation_control.is_some() || !bytes.ends_with(END) {
            return Err(damaged(
                name,
                "it is animated, cut short or followed by other data",
            ));
        }
        let mut samples = vec![0; reader.output_buffer_size().unwrap_or(0)];
        let frame = reader
            .next_frame(&mut samples)
            .map_err(|cause| damaged(name, cause))?;
        let pixels = match frame.color_type {
            ColorType::Rgb => samples.as_chunks().0.to_vec(),
            ColorType::Rgba => samples
                .as_chunks()
                .0
                .iter()
                .map(|&[r, g, b, a]| [r, g, b].map(|value| over_white(value, a)))
                .collect(),
            ColorType::GrayscaleAlpha => samples
                .as_chunks()
                .0
                .iter()
                .map(|&[v, a]| [over_white(v, a); 3])
                .collect(),
            ColorType::Grayscale | ColorType::Indexed => {
                samples.iter().map(|&value| [value; 3]).collect()
            }
        };
        Ok(Self {
            width,
            height,
            pixels,
        })
    }

    pub fn encode(&self) -> anyhow::Result<Vec<u8>> {
        let mut bytes = Vec::new();
        let mut encoder = Encoder::new(&mut bytes, self.width, self.height);
        encoder.set_color(ColorType::Rgb);
        encoder.set_depth(BitDepth::Eight);
        let mut writer = encoder.write_header()?;
        writer.write_image_data(self.pixels.as_flattened())?;
        writer.finish()?;
        Ok(bytes)
    }
}
