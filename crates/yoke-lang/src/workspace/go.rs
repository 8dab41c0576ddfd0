//! Go modules.

use super::graph::{Files, Graph, holds, resolve, split};
use super::{Ecosystem, ManifestReader};
use anyhow::{Context, Result, bail};
use lazy_regex::regex;
use yoke_core::change::Snapshot;

pub(crate) static GO: Ecosystem = Ecosystem {
    manifests: &[
        ManifestReader {
            name: "go.mod",
            read: read_module,
        },
        ManifestReader {
            name: "go.work",
            read: read_workspace,
        },
    ],
    shared_files: &["go.work", "go.work.sum"],
    test_all_members,
    search_paths: &["GOWORK"],
    ..Ecosystem::PLAIN
};

/// One line of `go.mod` or `go.work`. A line in a block has the block's verb.
struct Directive<'a> {
    verb: &'a str,
    words: Vec<&'a str>,
}

fn directives(text: &str) -> Result<Vec<Directive<'_>>> {
    let mut found = Vec::new();
    let mut block = None;
    for line in text.lines() {
        let code = line.split_once("//").map_or(line, |(code, _)| code);
        let words: Vec<&str> = regex!(r#""[^"]*"|`[^`]*`|[()]|=>|[^\s()]+"#)
            .find_iter(code)
            .map(|word| word.as_str().trim_matches(['"', '`']))
            .collect();
        match (block, words.as_slice()) {
            (_, []) | (None, [_, "(", ")"]) => {}
            (None, [verb, "("]) => block = Some(*verb),
            (Some(_), [")"]) => block = None,
            (Some(verb), _) => found.push(Directive { verb, words }),
            (None, [verb, rest @ ..]) => found.push(Directive {
                verb,
                words: rest.to_vec(),
            }),
        }
    }
    if block.is_some() {
        bail!("a block is not closed");
    }
    Ok(found)
}

fn module_name<'a>(directives: &[Directive<'a>]) -> Result<&'a str> {
    let module = directives.iter().find(|line| line.verb == "module");
    let name = module.and_then(|line| line.words.first());
    name.copied().context("it names no module")
}

/// The module and the folder of a `replace` that points into the repository.
fn local_replacement<'a>(directive: &Directive<'a>) -> Option<(&'a str, &'a str)> {
    match (directive.verb, directive.words.as_slice()) {
        ("replace", [module, .., "=>", path]) if path.starts_with('.') => Some((module, path)),
        _ => None,
    }
}

fn read_module(files: &Files, path: &str, graph: &mut Graph) -> Result<()> {
    let text = files.text(path)?;
    let (folder, _) = split(path);
    let directives = directives(&text)?;
    // An empty `go.mod` is the usual way to keep a folder out of the module around it.
    if directives.is_empty() {
        return Ok(());
    }
    graph.add_package(folder, Some(module_name(&directives)?));
    for directive in &directives {
        if let Some((_, path)) = local_replacement(directive) {
            graph.needs_path(folder, path);
        } else if let ("require", [module, ..]) = (directive.verb, directive.words.as_slice()) {
            graph.needs_name(folder, module);
        }
    }
    Ok(())
}

fn read_workspace(files: &Files, path: &str, graph: &mut Graph) -> Result<()> {
    let text = files.text(path)?;
    let (folder, _) = split(path);
    let (mut members, mut names) = (Vec::new(), Vec::new());
    for directive in directives(&text)? {
        if let Some((module, path)) = local_replacement(&directive) {
            graph.add_alias(module, folder, path);
        } else if let ("use", [path]) = (directive.verb, directive.words.as_slice())
            && let Some(member) = resolve(folder, path)
        {
            let manifest = resolve(&member, "go.mod").unwrap_or_default();
            names.push(module_name(&directives(&files.text(&manifest)?)?)?.to_owned());
            members.push(member);
        }
    }
    // The members of a workspace may import each other with no `require`.
    let mut sources: Vec<_> = files.paths.iter().collect();
    sources
        .retain(|path| path.ends_with(".go") && members.iter().any(|member| holds(member, path)));
    files.prefetch(&sources)?;
    for path in sources {
        let source = files.text(path)?;
        for import in imports(&source) {
            let modules = names.iter().filter(|name| holds(name, import));
            if let Some(module) = modules.max_by_key(|name| name.len()) {
                graph.needs_name(split(path).0, module);
            }
        }
    }
    Ok(())
}

/// Every quoted word that could be an import's path. One too many costs only a run, and a parse of
/// the whole workspace would cost more.
fn imports(source: &str) -> impl Iterator<Item = &str> {
    regex!(r#"["`][\w.~/-]+["`]"#)
        .find_iter(source)
        .map(|quoted| quoted.as_str().trim_matches(['"', '`']))
}

/// `./...` stops at the edge of a module.
fn test_all_members(files: &Snapshot, _command: &str) -> Result<Option<String>> {
    let Some(text) = files.text("go.work")? else {
        return Ok(None);
    };
    let mut command = String::from("go test");
    for directive in directives(&text).context("go.work cannot be read; correct it")? {
        if let ("use", [path]) = (directive.verb, directive.words.as_slice())
            && let Some(packages) = resolve("", &format!("{path}/..."))
        {
            command.push(' ');
            command.push_str(&shlex::try_quote(&format!("./{packages}"))?);
        }
    }
    Ok(Some(command))
}

#[cfg(test)]
mod tests {
    use crate::workspace::graph::tests::dependents;

    const CORE: (&str, &str) = ("core/go.mod", "module example.test/core // the heart\r\n");

    #[test]
    fn a_requirement_or_a_replacement_counts() {
        for (lines, counts) in [
            ("require example.test/core v0.0.0", true),
            (
                "require (\n\t\"example.test/core\" v0.0.0 // indirect\n)",
                true,
            ),
            ("replace (\nother.test/x v1.0.0 => ../core\n)", true),
            (
                "// require example.test/core v0.0.0\nrequire example.test/corer v1.0.0",
                false,
            ),
        ] {
            let app = format!("module example.test/app\n{lines}\n");
            let found = dependents(&[CORE, ("app/go.mod", &app)], "core/a.go");
            let expected = if counts { &["app"][..] } else { &[] };
            assert_eq!(found, expected, "{lines}");
        }
    }

    #[test]
    fn in_a_workspace_an_import_is_enough() {
        let files = [
            CORE,
            ("go.work", "go 1.22\nuse (\n./core\n./app\n)\nuse ./solo\n"),
            ("app/go.mod", "module example.test/app\n"),
            (
                "app/cmd/main.go",
                "package main\nimport \"example.test/core/tax\"\n",
            ),
            ("solo/go.mod", "module example.test/solo\n"),
            ("solo/a.go", "package solo\nimport \"example.test/corer\"\n"),
        ];
        assert_eq!(dependents(&files, "core/tax/a.go"), ["app"]);
        assert_eq!(dependents(&files, "go.work"), ["app", "core", "solo"]);
    }
}
