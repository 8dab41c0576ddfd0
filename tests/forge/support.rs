//! Clients pointed at a stand-in, and things to send with them.

use anyhow::Result;
use yoke_core::change::Oid;
use yoke_core::domain::{Severity, Side};
use yoke_forge::{
    self, Annotation, CheckRun, Committed, Conclusion, Forge, Inline, NewCommit, Settings, Status,
    StatusState,
};
use yoke_testkit::github::{GitHub, Hub, REPO};

/// Only these variables are set; a later one of a name wins.
pub(crate) fn with_settings<T>(
    variables: &[(&str, &str)],
    connect: impl FnOnce(Settings<'_>) -> T,
) -> T {
    let find = |name: &str| {
        variables
            .iter()
            .rfind(|(key, _)| *key == name)
            .map(|(_, value)| value.to_string())
    };
    connect(Settings(&|name| {
        find(name).filter(|value| !value.is_empty())
    }))
}

pub(crate) fn try_connect(hub: &Hub, variables: &[(&str, &str)]) -> Result<Box<dyn Forge>> {
    let (api, server, token) = (hub.api_url(), hub.server_url(), hub.token());
    let usual = [
        ("GITHUB_API_URL", api.as_str()),
        ("GITHUB_SERVER_URL", &server),
        ("GITHUB_TOKEN", &token),
        ("YOKE_HTTP_TIMEOUT", "10"),
    ];
    with_settings(&[&usual, variables].concat(), |settings| {
        yoke_forge::connect(yoke_forge::ForgeKind::GitHub, REPO, settings)
    })
}

pub(crate) fn connect(hub: &Hub) -> Box<dyn Forge> {
    try_connect(hub, &[]).unwrap()
}

pub(crate) fn connect_as(hub: &Hub, token: &str) -> Box<dyn Forge> {
    try_connect(hub, &[("GITHUB_TOKEN", token)]).unwrap()
}

/// Pull request 1, by `agent`, adds the three lines of `a.txt`.
pub(crate) fn with_pull() -> GitHub {
    let hub = GitHub::start(&[]);
    hub.push("work", "Add a", &[("a.txt", "one\ntwo\nthree\n")]);
    hub.open("agent", "work", "Add a");
    hub
}

#[track_caller]
pub(crate) fn fails<T>(result: Result<T>, with: &str) -> anyhow::Error {
    let Err(error) = result else {
        panic!("expected an error with {with:?}")
    };
    assert!(
        format!("{error:#}").contains(with),
        "expected {with:?} in: {error:#}"
    );
    error
}

pub(crate) fn api_requests(hub: &Hub) -> usize {
    hub.take_log().iter().filter(|request| request.api).count()
}

pub(crate) fn oid(text: &str) -> Oid {
    text.parse().unwrap()
}

pub(crate) fn status(state: StatusState) -> Status {
    Status {
        context: "yoke".into(),
        state,
        description: "Judged".into(),
        url: None,
    }
}

pub(crate) fn inline(line: u32, end_line: u32) -> Inline {
    Inline {
        path: "a.txt".into(),
        side: Side::New,
        line,
        end_line,
        body: format!("About line {line}"),
    }
}

pub(crate) fn check_run(annotations: u32) -> CheckRun {
    let annotation = |line| Annotation {
        path: "a.txt".into(),
        line,
        end_line: line,
        severity: Severity::Error,
        title: "rule".into(),
        message: format!("Finding {line}"),
    };
    CheckRun {
        name: "yoke / verdict".into(),
        digest: format!("digest-{annotations}"),
        conclusion: Some(Conclusion::Failure),
        title: "Bounced".into(),
        summary: "Why".into(),
        annotations: (1..=annotations).map(annotation).collect(),
    }
}

/// Commits on `parent`, or starts the branch if there is none.
pub(crate) fn commit(
    forge: &dyn Forge,
    branch: &str,
    parent: Option<Oid>,
    files: &[(&str, &[u8])],
) -> Result<Committed> {
    let files = files
        .iter()
        .map(|(path, bytes)| (path.to_string(), bytes.to_vec()))
        .collect();
    forge.commit(&NewCommit {
        branch,
        parent,
        create: parent.is_none(),
        message: "Record",
        files: &files,
        status: None,
    })
}

pub(crate) fn tip(forge: &dyn Forge, branch: &str) -> Option<Oid> {
    forge
        .fetch_branches(&[branch])
        .unwrap()
        .get(branch)
        .copied()
}

pub(crate) fn file(forge: &dyn Forge, commit: Oid, path: &str) -> Option<(i32, Vec<u8>)> {
    let bytes = forge
        .repo()
        .snapshot(commit)
        .unwrap()
        .bytes(path, usize::MAX)
        .unwrap()?;
    let git = forge.repo().git();
    let tree = git.find_commit(commit).unwrap().tree().unwrap();
    let mode = tree.get_path(path.as_ref()).unwrap().filemode();
    Some((mode, bytes))
}

/// Each of `racers` clients adds its own line to one file, reading again whenever it loses.
pub(crate) fn race(racers: usize, branch: &str, connect: impl Fn() -> Box<dyn Forge> + Sync) {
    let barrier = std::sync::Barrier::new(racers);
    let run = |racer: usize| {
        barrier.wait();
        let forge = connect();
        for _ in 0..racers * 3 {
            let parent = tip(&*forge, branch);
            let old = parent
                .and_then(|parent| file(&*forge, parent, "log"))
                .unwrap_or_default()
                .1;
            let new = [old, format!("{racer}\n").into_bytes()].concat();
            match commit(&*forge, branch, parent, &[("log", &new)]).unwrap() {
                Committed::Done(_) => return,
                outcome => assert_eq!(outcome, Committed::Raced),
            }
        }
        panic!("racer {racer} never won");
    };
    std::thread::scope(|scope| (0..racers).for_each(|racer| drop(scope.spawn(move || run(racer)))));
    let forge = connect();
    let log = String::from_utf8(
        file(&*forge, tip(&*forge, branch).unwrap(), "log")
            .unwrap()
            .1,
    )
    .unwrap();
    let mut lines: Vec<usize> = log.lines().map(|line| line.parse().unwrap()).collect();
    lines.sort();
    assert_eq!(lines, Vec::from_iter(0..racers));
}
