//! Archives are opened within limits, and what stays closed is named.

use crate::support::{live_at, places, scan, secrets};
use std::io::{Cursor, Write};
use yoke_testkit::{Scratch, live_key};

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packer = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::default());
    packer.write_all(bytes).unwrap();
    packer.finish().unwrap()
}

fn tar(name: &str, bytes: &[u8]) -> Vec<u8> {
    let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
    header.set_size(bytes.len() as u64);
    archive.append_data(&mut header, name, bytes).unwrap();
    archive.into_inner().unwrap()
}

fn zip(name: &str, bytes: &[u8]) -> Vec<u8> {
    let mut archive = zip::ZipWriter::new(Cursor::new(Vec::new()));
    archive
        .start_file(name, zip::write::SimpleFileOptions::default())
        .unwrap();
    archive.write_all(bytes).unwrap();
    archive.finish().unwrap().into_inner()
}

#[test]
fn nested_archives_are_opened_whatever_they_are_called() {
    let inner = zip(
        "config/.env",
        format!("\nVALUE={}\n", live_key()).as_bytes(),
    );
    let ran = scan("notes.txt", gzip(&tar("lib/app.jar", &inner)));
    assert_eq!(
        places(&ran),
        [live_at("notes.txt!lib/app.jar!config/.env:2")]
    );
}

#[test]
fn an_archive_that_nests_too_deep_fails_the_scan() {
    let deep = (0..7).fold(live_key().into_bytes(), |bytes, _| gzip(&bytes));
    assert!(
        scan("a.gz", deep)
            .exits(1)
            .says("nest more than 6 deep")
            .rules()
            .contains(&"error secret/not-scanned".into())
    );
}

#[test]
fn an_archive_that_expands_too_far_fails_the_scan() {
    let bomb = [gzip(&tar("a", b"")), gzip(&vec![0; 1 << 20]).repeat(257)].concat();
    assert_eq!(
        scan("a.gz", bomb).says("more than 256 MiB").rules(),
        ["error secret/not-scanned"]
    );
}

#[test]
fn a_damaged_archive_is_named_and_what_can_be_read_is_scanned() {
    let packed = gzip(format!("{}\n{}", live_key(), yoke_testkit::random(5000)).as_bytes());
    let ran = scan("a.gz", &packed[..packed.len() - 100]).says("damaged");
    assert_eq!(
        ran.rules(),
        [
            "blocker secret/stripe-live-key",
            "warning secret/not-scanned"
        ]
    );
    let ran = scan("a.zip", format!("PK\x03\x04 {}", live_key()));
    assert_eq!(
        ran.rules(),
        [
            "blocker secret/stripe-live-key",
            "warning secret/not-scanned"
        ]
    );
}

#[test]
fn content_that_cannot_be_seen_is_named() {
    assert_eq!(
        places(&scan("a.xz", b"\xfd7zXZ\0...")),
        ["warning secret/not-scanned a.xz:0"]
    );
    assert_eq!(
        places(&scan("a.bz2", b"BZh11AY&SY...")),
        ["warning secret/not-scanned a.bz2:0"]
    );
    let pointer = "version https://git-lfs.github.com/spec/v1\nsize 12\n";
    assert_eq!(
        places(&scan("model.bin", pointer).exits(0)),
        ["info secret/not-scanned model.bin:0"]
    );
}

#[test]
fn a_file_over_the_size_limit_fails_the_scan() {
    let folder = Scratch::folder();
    std::fs::File::create(folder.path().join("huge"))
        .unwrap()
        .set_len((1 << 30) + 1)
        .unwrap();
    assert_eq!(
        places(&secrets(&folder, &[]).exits(1).says("1024 MiB")),
        ["error secret/not-scanned huge:0"]
    );
}
