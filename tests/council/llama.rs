//! A real server with a tiny real model. This tests the wire and bad answers, not the quality of review.

use crate::support::*;
use std::net::TcpListener;
use std::time::Duration;
use yoke_core::process::{Job, Running};
use yoke_testkit::{Scratch, tool, yoke};

/// The server, which ends when dropped, and its address.
fn serve(folder: &Scratch) -> (Running, String) {
    let port = TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap()
        .port()
        .to_string();
    let flags = "--host 127.0.0.1 --ctx-size 4096 --threads 1 --parallel 1 --temp 0 --offline --no-webui --port";
    let job = Job::new(tool("llama/bin/llama-server"), folder.path())
        .args(flags.split(' '))
        .args([&port, "--model"]);
    let mut server = job
        .args([tool("models/small.gguf")])
        .merged()
        .limit(Some(Duration::from_secs(300)))
        .spawn()
        .unwrap();
    while !server.output().contains("server is listening") {
        assert_eq!(server.poll().unwrap(), None, "{}", server.output());
        std::thread::sleep(Duration::from_millis(50));
    }
    (server, format!("http://127.0.0.1:{port}"))
}

#[test]
#[ignore = "needs llama-server and a small model"]
fn a_real_model_answers_through_each_protocol() {
    let settings = "council:\n  max-output: 100\n  verify: false\n  timeout: 900\n";
    let (repo, large) = (change(&[(SETTINGS, settings)]), change(&[]));
    large.commit_files("Grow", &[("big.py", &"value = value + 1\n".repeat(2000))]);
    let (_server, url) = serve(&repo);
    for (variable, base) in [
        ("OPENAI_BASE_URL", format!("{url}/v1")),
        ("OPENAI_BASE_URL", format!("{url}/v1/responses")),
        ("ANTHROPIC_BASE_URL", url),
    ] {
        let ask = |repo: &Scratch| {
            yoke!(repo)
                .env("YOKE_MODEL", "small")
                .env(variable, &base)
                .run(CHECK)
        };
        // So small a model may say anything. The server must take each request, and its answer must come
        // to a verdict or be refused for what it is.
        let ran = ask(&repo).says("Tokens used: ").never_says("HTTP");
        let reviewer = section(&ran, "reviewer");
        println!("{variable}: {reviewer}");
        if reviewer["state"] != "ran" {
            ran.exits(2).says("was asked twice, and its last answer");
        }
        ask(&large)
            .exits(2)
            .says("HTTP 400")
            .says("lower `council.part-size`");
    }
}
