//! Plans as other editors save them.

use crate::support::*;
use yoke_testkit::{Scratch, yoke};

pub(crate) type Saving = fn(&str) -> Vec<u8>;

pub(crate) const SAVINGS: [(&str, Saving); 6] = [
    ("BOM", |text| format!("\u{feff}{text}").into()),
    ("CRLF", |text| text.replace('\n', "\r\n").into()),
    ("UTF-16LE", |text| {
        format!("\u{feff}{}", text.replace('\n', "\r\n"))
            .encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect()
    }),
    ("UTF-16BE", |text| {
        format!("\u{feff}{text}")
            .encode_utf16()
            .flat_map(u16::to_be_bytes)
            .collect()
    }),
    ("trailing spaces", |text| text.replace('\n', "  \n").into()),
    ("aligned columns", |text| {
        text.split_inclusive('\n')
            .map(align)
            .collect::<String>()
            .into()
    }),
];

fn align(line: &str) -> String {
    let Some(cells) = line
        .strip_prefix("| ")
        .and_then(|rest| rest.strip_suffix(" |\n"))
    else {
        return line.into();
    };
    let pad = |cell: &str| {
        if cell == "---" {
            format!("|:{:-<25}", "")
        } else {
            format!("| {cell:25}")
        }
    };
    cells.split(" | ").map(pad).collect::<String>() + "|\n"
}

fn files() -> Vec<(String, String)> {
    let mut files = folder(&[
        ["001", "none", "é.rs", "TODO"],
        ["002", "001", "b", "BLOCKED — später"],
    ]);
    files.push((
        PRD.into(),
        story(1, "writes: [größe]") + &story(2, "needs: [STORY-1]"),
    ));
    files
}

fn saved(save: Saving) -> Scratch {
    let scratch = Scratch::folder();
    for (path, text) in files() {
        scratch.write(path, save(&text));
    }
    scratch
}

#[test]
fn every_way_of_saving_reads_like_a_clean_file() {
    let read = |scratch: &Scratch| {
        [["plan", "graph"], ["plan", "validate"], ["prd", "check"]].map(|command| {
            yoke!(scratch)
                .run(&[&command[..], &["--format", "json"]].concat())
                .exits(0)
                .text()
        })
    };
    let clean = read(&on_disk(&files()));
    for (name, save) in SAVINGS {
        assert_eq!(read(&saved(save)), clean, "{name}");
    }
}

#[test]
fn a_split_keeps_the_way_that_the_index_was_saved() {
    let split = |scratch: Scratch| {
        scratch
            .write("a.md", plan("001", "Parse", "none", "é.rs"))
            .write("b.md", plan("001", "Print", "none", "c"));
        yoke!(&scratch)
            .run(&["plan", "split", "1", "a.md", "b.md"])
            .exits(0);
        std::fs::read(scratch.path().join(INDEX)).unwrap()
    };
    let clean = String::from_utf8(split(on_disk(&files()))).unwrap();
    for (name, save) in SAVINGS {
        assert_eq!(
            String::from_utf8_lossy(&split(saved(save))),
            String::from_utf8_lossy(&save(&clean)),
            "{name}"
        );
    }
}

#[test]
fn another_encoding_is_refused_by_its_line() {
    let scratch = Scratch::folder();
    scratch.write(PRD, b"- id: a\n  title: Gr\xf6\xdfe\n");
    yoke!(&scratch)
        .run(&["prd", "check"])
        .exits(1)
        .says(".yoke/prd.yaml:2:")
        .says("save the file as UTF-8");
}
