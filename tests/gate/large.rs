//! What a one-line change costs to fetch, in a repository of 300 MB and 30,000 files.

use crate::story::{Pr, Story, source};
use std::io::{BufWriter, Write};
use std::process::{ChildStdin, Command, Stdio};

const FILES: usize = 30_000;
const FILE_SIZE: usize = 10_000;
const LIMIT: usize = 3_000_000;

/// Writes commits as `git fast-import` reads them. A commit is known by its number.
struct Importer {
    out: BufWriter<ChildStdin>,
    random: fastrand::Rng,
    paths: Vec<String>,
    commits: usize,
}

impl Importer {
    /// Bytes that do not compress.
    fn noise(&mut self, size: usize) {
        let mut bytes = vec![0; size];
        self.random.fill(&mut bytes);
        bytes.iter_mut().for_each(|byte| *byte |= 1);
        writeln!(self.out, "data {size}").unwrap();
        self.out.write_all(&bytes).unwrap();
    }

    /// The message is as heavy as a signature.
    fn commit(&mut self, branch: &str, parents: &[String], files: &[usize]) -> String {
        self.commits += 1;
        let (mark, time) = (self.commits, 1_600_000_000 + self.commits * 60);
        let who = "Someone <someone@example.invalid>";
        let head =
            format!("commit refs/heads/{branch}\nmark :{mark}\ncommitter {who} {time} +0000");
        let message: String = (0..800).map(|_| self.random.alphanumeric()).collect();
        writeln!(self.out, "{head}\ndata {}\n{message}", message.len()).unwrap();
        for (word, parent) in ["from", "merge"].iter().zip(parents) {
            writeln!(self.out, "{word} {parent}").unwrap();
        }
        for file in files {
            writeln!(self.out, "M 644 inline {}", self.paths[*file]).unwrap();
            self.noise(FILE_SIZE);
        }
        format!(":{mark}")
    }

    fn edit(&mut self, branch: &str, parents: &[String]) -> String {
        let files = [0; 3].map(|_| self.random.usize(..FILES));
        self.commit(branch, parents, &files)
    }

    /// 100 merges of two commits each. Every tenth left the trunk at `long_ago`.
    fn merges(&mut self, branch: &str, mut tip: String, long_ago: &str) -> String {
        for round in 0..100 {
            let mut side = if round % 10 == 0 {
                long_ago.to_owned()
            } else {
                tip.clone()
            };
            for _ in 0..2 {
                side = self.edit("side", &[side]);
            }
            tip = self.edit(branch, &[tip, side]);
        }
        tip
    }
}

/// Makes the branch `fork`, with 1,500 commits, and `later`, with 300 more.
fn fill(story: &Story) {
    let mut git = Command::new("git");
    git.env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap());
    git.args([
        "-c",
        "pack.compression=1",
        "fast-import",
        "--quiet",
        "--force",
        "--depth=0",
    ]);
    let git = git.current_dir(story.git_dir()).stdin(Stdio::piped());
    let mut child = git.spawn().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let mut path = |n| {
        let name: String = (0..14).map(|_| random.lowercase()).collect();
        format!("parts/{}/{}/{name}.bin", n / 500, n / 10)
    };
    let mut importer = Importer {
        out: BufWriter::new(child.stdin.take().unwrap()),
        paths: (0..FILES).map(&mut path).collect(),
        random: fastrand::Rng::with_seed(2),
        commits: 0,
    };
    let all = Vec::from_iter(0..FILES);
    let first = importer.commit("fork", &[story.tip("main").unwrap()], &all);
    let mut tip = first.clone();
    for _ in 0..5 {
        tip = importer.merges("fork", tip, &first);
    }
    importer.merges("later", tip, &first);
    drop(importer);
    assert!(child.wait().unwrap().success());
}

fn measure(what: &str, pr: Pr) {
    let run = pr.run();
    let (bytes, requests) = (run.fetched(), run.requests.len() - run.api_requests());
    println!("{what}: {bytes} bytes in {requests} requests");
    pr.awaits_approval();
    assert!(bytes < LIMIT, "{what}");
}

#[test]
#[ignore = "needs half a minute, to make 300 MB of files"]
fn a_one_line_change_is_judged_on_under_3_mb() {
    let story = Story::bare();
    story.set_env("YOKE_HTTP_TIMEOUT", "300");
    fill(&story);
    story.set_branch("main", "fork");
    let pr = story.propose();
    measure("up to date", pr);
    measure("nothing has changed", pr);

    story.set_branch("main", "later");
    story.push(
        &pr.branch(),
        "More",
        &[("src/a.rs", &source(&[(5, "// 5")]))],
    );
    measure("300 commits behind", pr);
    story.update_branch(pr.number);
    measure("after merging those in", pr);
}
