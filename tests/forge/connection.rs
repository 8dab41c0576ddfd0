//! The binary on a company's network: TLS, a private CA, a proxy and an Enterprise host.

use base64::prelude::*;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use yoke_testkit::github::{Fault, GitHub, Hub, Options, REPO, When};
use yoke_testkit::http::{Response, Server};
use yoke_testkit::{Ran, Scratch, Yoke, yoke};

fn enterprise() -> GitHub {
    let hub = GitHub::start_with(
        Options {
            tls: true,
            enterprise: true,
            ..Options::default()
        },
        &[],
    );
    hub.push("work", "Add a", &[("a.txt", "a\n")]);
    hub.open("agent", "work", "Add a");
    hub
}

/// Runs the gate, and sees that it prints no token and leaves no file.
fn gate(hub: &Hub, variables: &[(&str, &str)]) -> Ran {
    let (folder, token) = (Scratch::folder(), hub.token());
    let yoke = hub
        .point(yoke!(&folder))
        .env("GITHUB_TOKEN", &token)
        .env("TMPDIR", folder.path());
    let yoke = variables.iter().fold(
        yoke.env("YOKE_HTTP_TIMEOUT", "10"),
        |yoke, (name, value)| Yoke::env(yoke, name, value),
    );
    let ran = yoke
        .run(&["gate", "--repo", REPO, "--pr", "1"])
        .never_says(&token);
    assert_eq!(std::fs::read_dir(folder.path()).unwrap().count(), 0);
    ran.never_says(&BASE64_STANDARD.encode(format!("x-access-token:{token}")))
}

fn state(hub: &Hub) -> Option<String> {
    hub.status(&hub.head(1), "yoke").map(|status| status.state)
}

/// Leads every tunnel to the stand-in, and keeps the head of each `CONNECT`.
fn proxy(hub: &Hub) -> (String, Arc<Mutex<Vec<String>>>) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let (address, target) = (
        listener.local_addr().unwrap().to_string(),
        hub.server_url().replace("https://", ""),
    );
    let heads = Arc::new(Mutex::new(Vec::new()));
    let seen = Arc::clone(&heads);
    std::thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            let lines = BufReader::new(&client)
                .lines()
                .map(Result::unwrap)
                .take_while(|line| !line.is_empty());
            seen.lock()
                .unwrap()
                .push(lines.collect::<Vec<_>>().join("\n"));
            let server = TcpStream::connect(&target).unwrap();
            client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").unwrap();
            for (mut from, mut to) in [
                (client.try_clone().unwrap(), server.try_clone().unwrap()),
                (server, client),
            ] {
                to.set_nodelay(true).unwrap();
                std::thread::spawn(move || std::io::copy(&mut from, &mut to));
            }
        }
    });
    (address, heads)
}

#[test]
fn the_api_and_git_trust_the_certificate_in_ssl_cert_file_and_no_other() {
    let (hub, folder) = (enterprise(), Scratch::folder());
    let stranger = Server::start_tls(|_| None);
    folder.write("other.pem", stranger.certificate.as_ref().unwrap());
    for name in ["other.pem", "missing.pem"] {
        gate(
            &hub,
            &[("SSL_CERT_FILE", folder.path().join(name).to_str().unwrap())],
        )
        .exits(2)
        .says("SSL_CERT_FILE");
    }
    assert!(hub.log().is_empty());

    gate(&hub, &[]).exits(0);
    assert_eq!(state(&hub).unwrap(), "pending");
    gate(&hub, &[("GITHUB_SERVER_URL", &stranger.url())]).says("certificate");
    assert_eq!(state(&hub).unwrap(), "error");
}

#[test]
fn the_api_and_git_go_through_the_proxy() {
    let hub = enterprise();
    let (address, heads) = proxy(&hub);
    // Only the proxy's tunnel reaches the forge; a direct connection would end here.
    let wall = Server::start(|_| None);
    let server = wall.url().replace("http", "https");
    let (api, proxy) = (
        format!("{server}/api/v3"),
        format!("http://me:word@{address}"),
    );
    gate(
        &hub,
        &[
            ("GITHUB_API_URL", &api),
            ("GITHUB_SERVER_URL", &server),
            ("https_proxy", &proxy),
        ],
    )
    .exits(0);
    assert_eq!(state(&hub).unwrap(), "pending");
    let seen = std::mem::take(&mut *heads.lock().unwrap());
    assert!(
        seen[0].starts_with("CONNECT ") && seen[0].contains(&BASE64_STANDARD.encode("me:word"))
    );
    assert!(!seen.concat().contains("Bearer"));

    gate(
        &hub,
        &[
            ("HTTPS_PROXY", &address),
            ("NO_PROXY", "example.invalid, 127.0.0.1"),
        ],
    )
    .exits(0);
    assert!(heads.lock().unwrap().is_empty());
}

#[test]
fn a_forge_that_is_down_or_limited_is_could_not_run() {
    let hub = enterprise();
    hub.on(
        When::next("POST", "git-upload-pack").always(),
        Fault::Reply(Response::new(503, "")),
    );
    gate(&hub, &[]).says("gave up after 4 tries");
    assert_eq!(state(&hub).unwrap(), "error");

    hub.on(When::next("GET", "").always(), Fault::RateLimit(3000));
    gate(&hub, &[]).exits(2).says("YOKE_RATE_LIMIT_WAIT");
}

#[test]
fn gitea_has_no_default_address_and_a_clone_address_is_no_repository() {
    let (folder, secret) = (Scratch::folder(), yoke_testkit::random(20));
    let run = |yoke: Yoke, repo: &str| {
        yoke.run(&["gate", "--forge", "gitea", "--repo", repo, "--pr", "1"])
            .exits(2)
    };
    run(yoke!(&folder), REPO).says("set GITHUB_SERVER_URL");
    let server = Server::start(|_| None);
    let clone = format!(
        "{}/acme/widgets.git",
        server.url().replace("//", &format!("//{secret}@"))
    );
    for repo in [&clone, "acme", "../x", "acme/widgets?x"] {
        run(yoke!(&folder).env("GITHUB_SERVER_URL", server.url()), repo)
            .says("OWNER/NAME")
            .never_says(&secret);
    }
}
