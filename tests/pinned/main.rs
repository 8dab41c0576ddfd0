//! What the command line prints, as snapshots. After a change that is meant, run with `INSTA_UPDATE=always`.

use yoke_testkit::{Scratch, yoke};

/// Compares `text` with its snapshot, less what differs from run to run.
fn pin(name: &str, text: &str, more_filters: &[(&str, &str)]) {
    let mut filters = vec![
        (r"\b[0-9a-f]{40,64}\b", "[hash]"),
        (r"\b[0-9a-f]{12}\b", "[commit]"),
        (r"\d{4}-\d\d-\d\d[T ]\d\d:\d\d(:\d\d)?Z?", "[time]"),
    ];
    filters.extend(more_filters);
    insta::with_settings!({ filters => filters, prepend_module_to_snapshot => false, omit_expression => true }, {
        insta::assert_snapshot!(name, text);
    });
}

/// The help of `command`, followed by that of each command under it.
fn help(folder: &Scratch, command: &[&str]) -> String {
    let args = [command, &["--help"]].concat();
    let own = yoke!(folder).run(&args).exits(0).stdout;
    let mut text = format!("$ yoke {}\n{own}\n", args.join(" "));
    let first = if command.is_empty() {
        "Judging:"
    } else {
        "Commands:"
    };
    let listed = own.lines().skip_while(|line| *line != first);
    let listed = listed.take_while(|line| !matches!(*line, "Options:" | "Arguments:"));
    for line in listed.filter(|line| line.starts_with("  ")) {
        // A summary that wraps goes on at a deeper indent.
        let name = line[2..].split(' ').next().unwrap();
        if !name.is_empty() && name != "help" {
            text += &help(folder, &[command, &[name]].concat());
        }
    }
    text
}

#[test]
fn every_help() {
    let text = help(&Scratch::folder(), &[]);
    assert!(text.matches("$ yoke ").count() > 50);
    pin("help", &text, &[]);
}

#[test]
fn the_demo_and_its_reports_in_each_format() {
    // The demo makes its key up, and the leak's id and masked excerpt follow from the key.
    let leak = [(r"\b[0-9a-f]{10,32}\b", "[id]"), (r"sk_live_\S*", "[key]")];
    let folder = Scratch::folder();
    pin(
        "demo",
        &yoke!(&folder).run(&["demo", "shop"]).exits(0).stdout,
        &leak,
    );

    let shop = folder.path().join("shop");
    for format in ["text", "json", "sarif", "markdown"] {
        let check = |task| {
            let head = format!("cloverleaf/{task}");
            yoke!(&shop)
                .run(&["check", "--head", &head, "--format", format])
                .stdout
        };
        pin(&format!("strays-{format}"), &check("DEMO-001"), &[]);
        pin(&format!("leaks-{format}"), &check("DEMO-003"), &leak);
    }
}
