//! JUnit XML, as pytest, PHPUnit, Maven, Gradle and most others write it.

use super::{Outcome, Status};
use lazy_regex::regex;
use roxmltree::{Document, Node};

/// roxmltree recurses once for each level.
const MAX_DEPTH: usize = 200;

pub(super) fn read(text: &str) -> Option<Vec<Outcome>> {
    // Runners copy a failure's colour codes into the report, though XML has no place for them.
    let controls = regex!(
        r"(?i)&#x0*([0-8bcef]|1[0-9a-f]);|&#0*([0-8]|1[124-9]|2[0-9]|3[01]);|[\x00-\x08\x0b\x0c\x0e-\x1f]"
    );
    let text = controls.replace_all(text, "");
    if is_too_deep(&text) {
        return None;
    }
    let document = Document::parse(text.trim_start()).ok()?;
    let root = document.root_element();
    let cases = root
        .descendants()
        .filter(|node| node.has_tag_name("testcase"));
    root.tag_name()
        .name()
        .starts_with("testsuite")
        .then(|| cases.map(outcome).collect())
}

fn is_too_deep(text: &str) -> bool {
    let tags = regex!(r#"(?s)<!\[CDATA\[.*?\]\]>|<!--.*?-->|<(?:[^>"']|"[^"]*"|'[^']*')*>"#);
    let mut depth = 0usize;
    tags.find_iter(text).map(|tag| tag.as_str()).any(|tag| {
        if tag.starts_with("</") {
            depth = depth.saturating_sub(1);
        } else if !tag.starts_with("<!") && !tag.starts_with("<?") && !tag.ends_with("/>") {
            depth += 1;
        }
        depth > MAX_DEPTH
    })
}

fn outcome(case: Node) -> Outcome {
    let child = |name: &str| case.children().find(|child| child.has_tag_name(name));
    let problem = child("failure").or_else(|| child("error"));
    let said = problem
        .or_else(|| child("skipped"))
        .and_then(|node| node.attribute("message"))
        .unwrap_or("");
    let text: String = problem
        .iter()
        .flat_map(Node::children)
        .filter_map(|node| node.text())
        .collect();
    let status = match problem {
        Some(_) if said == "collection failure" || said.starts_with("failed on setup") => {
            Status::Unstarted
        }
        Some(_) => Status::Failed,
        None if child("skipped").is_some() || case.attribute("status") == Some("skipped") => {
            Status::Skipped
        }
        None => Status::Passed,
    };
    let (class, name) = (
        case.attribute("classname").unwrap_or(""),
        case.attribute("name").unwrap_or(""),
    );
    let suite = case
        .parent()
        .and_then(|suite| suite.attribute("name"))
        .unwrap_or("");
    let file = case.attribute("file");
    let (unit, name) = match file.and_then(|file| file.strip_suffix(".py")) {
        _ if said.starts_with("collection ") => (file.unwrap_or(name), String::new()),
        // pytest's class is the module's dotted path, then the classes in it.
        Some(module) => match class.strip_prefix(&module.replace('/', ".")) {
            Some(inner) => (
                file.unwrap_or(class),
                format!("{}::{name}", inner.replace('.', "::"))
                    .trim_start_matches(':')
                    .into(),
            ),
            None => (class, name.to_owned()),
        },
        None => (
            if class.is_empty() { suite } else { class },
            name.to_owned(),
        ),
    };
    let message = if text.contains(said.lines().next().unwrap_or("")) {
        text
    } else {
        format!("{said}\n{text}")
    };
    Outcome::new(unit, &name, status, &message).in_file(file)
}
