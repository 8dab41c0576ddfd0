//! pip, uv, Poetry, PDM and Pipenv.

use super::{
    LockFormat, Packaging, Requirement, Wanted, comparable, entries, ranges, toml_package,
};
use lazy_regex::{regex, regex_captures};
use serde_json::Value;

pub(crate) static PYTHON: Packaging = Packaging {
    manifest: "pyproject.toml",
    reads: |name| {
        regex!(
            r"^(pyproject\.toml|Pipfile|setup\.(py|cfg)|.*(requirements|constraints).*\.(txt|in))$"
        )
        .is_match(name)
    },
    read,
    locks: &[
        LockFormat {
            name: "uv.lock",
            package: toml_package,
        },
        LockFormat {
            name: "poetry.lock",
            package: toml_package,
        },
        LockFormat {
            name: "pdm.lock",
            package: toml_package,
        },
    ],
};

fn read(name: &str, text: &str) -> Option<Vec<Requirement>> {
    match name {
        "pyproject.toml" | "Pipfile" => Some(of_document(&toml::from_str(text).ok()?)),
        // A script has other addresses too, such as its home page.
        "setup.py" | "setup.cfg" => {
            let lines = text
                .split(['\n', '"', '\''])
                .filter(|line| line.contains('@'));
            Some(lines.filter_map(addressed).collect())
        }
        _ => Some(text.lines().filter_map(addressed).collect()),
    }
}

fn of_document(document: &Value) -> Vec<Requirement> {
    let (project, tool) = (&document["project"], &document["tool"]);
    let mut lists = vec![&project["dependencies"], &tool["uv"]["dev-dependencies"]];
    for groups in [
        &project["optional-dependencies"],
        &document["dependency-groups"],
    ] {
        lists.extend(entries(groups).map(|(_, list)| list));
    }
    let mut requirements: Vec<_> = lists
        .into_iter()
        .flat_map(lines)
        .filter_map(of_line)
        .collect();
    requirements.extend(lines(&document["build-system"]["requires"]).filter_map(addressed));
    let poetry = &tool["poetry"];
    let mut tables = vec![
        &poetry["dependencies"],
        &poetry["dev-dependencies"],
        &tool["uv"]["sources"],
        &document["packages"],
        &document["dev-packages"],
    ];
    tables.extend(entries(&poetry["group"]).map(|(_, group)| &group["dependencies"]));
    for (name, entry) in tables.into_iter().flat_map(entries) {
        requirements.push(Requirement::of_entry(name, entry, "="));
    }
    // An extra may ask for the project itself.
    let own_name = comparable(project["name"].as_str().unwrap_or_default());
    requirements.retain(|found| found.name != "python" && comparable(&found.name) != own_name);
    requirements
}

fn lines(list: &Value) -> impl Iterator<Item = &str> {
    list.as_array()
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
}

fn of_line(line: &str) -> Option<Requirement> {
    if let Some(requirement) = addressed(line) {
        return Some(requirement);
    }
    let (_, name, versions) =
        regex_captures!(r"^ *([A-Za-z0-9._-]+) *(?:\[[^\]]*\])?([^;]*)", line)?;
    let requirement = Requirement::new(name, versions, ranges(versions, "="));
    // A marker may rule out every platform that is locked.
    Some(if line.contains(';') {
        requirement.optional()
    } else {
        requirement
    })
}

/// `name @ address`, an address alone, or an option that names another index.
fn addressed(line: &str) -> Option<Requirement> {
    let (_, name, option, address) = regex_captures!(
        r"^[ \t]*(?:([A-Za-z0-9._-]+)(?:\[[^\]]*\])? *@ *|(--?[a-z-]+)[ =]*)?((?:(?:git|hg|svn)\+|https?://)[^ ;]+)",
        line
    )?;
    let name = [name, option, "a package"]
        .into_iter()
        .find(|name| !matches!(*name, "" | "-e"))?;
    Some(Requirement::new(name, address, Wanted::Address))
}
