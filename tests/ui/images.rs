use crate::support::png;
use yoke_plans::trail::baselines::Image;
use yoke_prove::ui::difference;

fn image(width: u32, height: u32, shade: u8) -> Image {
    Image::decode("image", &png(width, height, shade)).unwrap()
}

#[test]
fn the_threshold_says_how_far_colours_may_drift() {
    for (shade, threshold, pixels) in [
        (100, 0.0, 0),
        (101, 0.0, 16),
        (125, 0.1, 0),
        (128, 0.1, 16),
        (255, 1.0, 0),
    ] {
        assert_eq!(
            difference(&image(4, 4, 100), &image(4, 4, shade), threshold).0,
            pixels,
            "{shade} at {threshold}"
        );
    }
}

#[test]
fn what_lies_beyond_the_old_image_differs() {
    assert_eq!(difference(&image(2, 2, 9), &image(3, 4, 9), 0.1).0, 8);
    assert_eq!(difference(&image(3, 4, 9), &image(2, 2, 9), 0.1).0, 0);
}

#[test]
fn a_baseline_reads_the_same_in_any_colour_type() {
    use png::ColorType::{Grayscale, GrayscaleAlpha, Rgba};
    for (colour, pixel, shade) in [
        (Grayscale, &[7][..], 7),
        (GrayscaleAlpha, &[7, 0], 255),
        (Rgba, &[7, 7, 7, 255], 7),
    ] {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, 1, 1);
        encoder.set_color(colour);
        encoder
            .write_header()
            .unwrap()
            .write_image_data(pixel)
            .unwrap();
        assert_eq!(Image::decode("image", &bytes).unwrap(), image(1, 1, shade));
    }
}

#[test]
fn an_image_cut_anywhere_is_refused() {
    let bytes = png(8, 8, 30);
    assert!((0..bytes.len()).all(|length| Image::decode("image", &bytes[..length]).is_err()));
}
