//! Replays the fuzz targets' seeds, and every input that once broke one.

#[path = "../../fuzz/src/properties.rs"]
mod properties;

fn replay(target: &str, check: fn(&[u8])) {
    let folder = yoke_testkit::root().join("fuzz/inputs").join(target);
    let paths: Vec<_> = std::fs::read_dir(folder)
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!paths.is_empty());
    for path in paths {
        println!("{}", path.display());
        check(&std::fs::read(path).unwrap());
    }
}

#[test]
fn command() {
    replay("command", properties::command);
}

#[test]
fn trailers() {
    replay("trailers", properties::trailers);
}

#[test]
fn evidence() {
    replay("evidence", properties::evidence);
}

#[test]
fn prd() {
    replay("prd", properties::prd);
}

#[test]
fn herder() {
    replay("herder", properties::herder);
}
