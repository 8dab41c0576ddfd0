//! Installs and starts the site under test.

use super::log::{how_it_ended, last_lines};
use anyhow::{Context, Result, bail};
use reqwest::blocking::Client;
use std::io::ErrorKind;
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr, TcpListener, UdpSocket};
use std::path::Path;
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};
use yoke_core::domain::ui::Obstacle;
use yoke_core::policy::ui::Review;
use yoke_core::process::{Job, Running};

const PAUSE: Duration = Duration::from_millis(100);

/// Dropping this ends the server's whole process group.
pub(super) struct Server {
    pub port: u16,
    _running: Running,
    _port: ReservedPort,
}

impl Server {
    /// The default commands run in the site's `folder`; a repository's own run at its `root`.
    pub(super) fn start(review: &Review, root: &Path, folder: &str) -> Result<Self> {
        let site = root.join(folder);
        let site = if site.is_dir() { &site } else { root };
        if !review.install_command.trim().is_empty() {
            let folder = if review.has_own_install() { root } else { site };
            let finished = job(&review.install_command, folder).run()?;
            if !finished.succeeded() {
                bail!(Obstacle::Install {
                    ended: how_it_ended(finished.end),
                    log: last_lines(&finished.stdout),
                });
            }
        }
        let port = (0..50)
            .find_map(|_| ReservedPort::take())
            .context("no port is free on this machine's loopback address")?;
        let folder = if review.has_own_server() { root } else { site };
        let running = job(&review.dev_command, folder)
            .env("PORT", port.number.to_string())
            // Vite ends when its input closes, unless it is told that nobody is at the keyboard.
            .env("CI", "true")
            .limit(None)
            .spawn()?;
        Ok(Self {
            port: port.number,
            _running: wait_for_answer(running, port.number, review.start_timeout_seconds)?,
            _port: port,
        })
    }
}

fn job(line: &str, folder: &Path) -> Job {
    let line = if cfg!(windows) {
        &line.replace("$PORT", "%PORT%")
    } else {
        line
    };
    Job::shell(line, folder)
        .merged()
        .max_output(64 << 10)
        .env("NO_COLOR", "1")
        .env("BROWSER", "none")
        .env("ASTRO_TELEMETRY_DISABLED", "1")
        .env("NEXT_TELEMETRY_DISABLED", "1")
}

/// A free TCP port. It must be let go before the server can take it, so the UDP port of the same
/// number is held meanwhile, which keeps every other run of Yoke off it.
struct ReservedPort {
    number: u16,
    _socket: UdpSocket,
}

impl ReservedPort {
    fn take() -> Option<Self> {
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).ok()?;
        let number = listener.local_addr().ok()?.port();
        if let Err(error) = TcpListener::bind((Ipv6Addr::LOCALHOST, number))
            && error.kind() == ErrorKind::AddrInUse
        {
            return None;
        }
        Some(Self {
            number,
            _socket: UdpSocket::bind((Ipv4Addr::LOCALHOST, number)).ok()?,
        })
    }
}

/// Any HTTP reply will do: a page that fails is a finding later.
fn wait_for_answer(mut running: Running, port: u16, seconds: u64) -> Result<Running> {
    let limit = Duration::from_secs(seconds);
    // `localhost` is either, and a dev server may listen on just one.
    let loopback: [SocketAddr; 2] = [
        (Ipv4Addr::LOCALHOST, port).into(),
        (Ipv6Addr::LOCALHOST, port).into(),
    ];
    let client = Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .resolve_to_addrs("localhost", &loopback)
        .tls_certs_only([])
        .timeout(limit)
        .build()?;
    let deadline = Instant::now() + limit;
    let mut request = ask(&client, port);
    loop {
        thread::sleep(PAUSE);
        if request.is_finished() {
            if matches!(request.join(), Ok(true)) {
                return Ok(running);
            }
            request = ask(&client, port);
        }
        if let Some(end) = running.poll()? {
            bail!(Obstacle::Server {
                ended: how_it_ended(end),
                log: last_lines(&running.wait(|_| {})?.stdout),
            });
        }
        if Instant::now() > deadline {
            bail!(Obstacle::Server {
                ended: format!("did not answer on $PORT within {seconds} seconds"),
                log: last_lines(&running.output()),
            });
        }
    }
}

/// A dev server compiles its first page before it replies. The request has a thread of its own, so
/// that the server's end and Ctrl-C are noticed meanwhile.
fn ask(client: &Client, port: u16) -> JoinHandle<bool> {
    let request = client.get(format!("http://localhost:{port}/"));
    thread::spawn(move || request.send().is_ok())
}
