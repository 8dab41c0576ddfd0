//! LCOV and Cobertura, as far as they say which lines ran.

use super::ReportError;
use super::junit::{attribute, malformed};
use quick_xml::Reader;
use quick_xml::events::Event;
use std::collections::BTreeMap;

/// Whether each line ran, by the file's name as the report writes it.
pub type Coverage = BTreeMap<String, BTreeMap<u32, bool>>;

pub fn read(text: &str) -> Result<Coverage, ReportError> {
    let coverage = if text.trim_start().starts_with('<') {
        cobertura(text)?
    } else {
        lcov(text)?
    };
    if coverage.is_empty() {
        let problem = "it names no file in LCOV or Cobertura form";
        return Err(ReportError::Malformed(problem.into()));
    }
    Ok(coverage)
}

/// A file may have several records, one for each test or process.
fn add(coverage: &mut Coverage, file: &str, line: &str, hits: &str) -> Result<(), ReportError> {
    // Some tools write a large count as `1e+06`.
    let (Ok(number), Ok(count)) = (line.parse(), hits.parse::<f64>()) else {
        let problem = format!("a line of {file} has no number, or no count");
        return Err(ReportError::Malformed(problem));
    };
    let lines = coverage.entry(file.to_owned()).or_default();
    *lines.entry(number).or_default() |= count > 0.0;
    Ok(())
}

fn lcov(text: &str) -> Result<Coverage, ReportError> {
    let mut coverage = Coverage::new();
    let mut open = None;
    for record in text.lines().map(str::trim) {
        if let Some(file) = record.strip_prefix("SF:") {
            open = Some(file);
        } else if record == "end_of_record" {
            open = None;
        } else if let (Some(file), Some(fields)) = (open, record.strip_prefix("DA:")) {
            let mut fields = fields.split(',');
            let (line, hits) = (fields.next().unwrap_or(""), fields.next().unwrap_or(""));
            add(&mut coverage, file, line, hits)?;
        }
    }
    match open {
        Some(_) => Err(ReportError::Cut),
        None => Ok(coverage),
    }
}

fn cobertura(text: &str) -> Result<Coverage, ReportError> {
    let mut coverage = Coverage::new();
    let mut reader = Reader::from_str(text);
    let mut file = None;
    loop {
        match reader.read_event().map_err(malformed)? {
            Event::Start(element) | Event::Empty(element) => {
                if let Some(name) = attribute(&element, "filename")? {
                    file = Some(name);
                } else if let Some(file) = &file
                    && let Some(hits) = attribute(&element, "hits")?
                    && let Some(line) = attribute(&element, "number")?
                {
                    add(&mut coverage, file, &line, &hits)?;
                }
            }
            Event::Eof if text.trim_end().ends_with("</coverage>") => return Ok(coverage),
            Event::Eof => return Err(ReportError::Cut),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_formats_give_the_lines_and_a_cut_one_gives_none() {
        let lcov = "SF:a.c\r\nFNL:0,1\r\nDA:1,0\r\nDA:2,0,x\r\nend_of_record\r\nSF:a.c\nDA:1,3\nend_of_record\n";
        let xml = "<coverage><class filename='a.c'><lines><line number='1' hits='2'/>\
            <line number='2' hits='0'/></lines></class></coverage>\n";
        for text in [lcov, xml] {
            assert_eq!(read(text).unwrap()["a.c"], [(1, true), (2, false)].into());
            assert!(read(&text[..text.len() - 14]).is_err());
        }
        assert!(read("mode: set\n").is_err());
    }
}
