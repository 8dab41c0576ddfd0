//! Installs and starts the site under test.

use anyhow::{Context, Result};
use std::io::{ErrorKind, Read, Write};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, TcpListener, TcpStream, UdpSocket};
use std::path::Path;
use std::time::{Duration, Instant};
use yoke_core::domain::text::tail;
use yoke_core::domain::ui::Obstacle;
use yoke_core::policy::ui::Review;
use yoke_core::process::{End, Job, Running};

/// `localhost` is either, and a dev server may listen on just one.
const LOOPBACK: [IpAddr; 2] = [
    IpAddr::V4(Ipv4Addr::LOCALHOST),
    IpAddr::V6(Ipv6Addr::LOCALHOST),
];
const MAX_LOG: usize = 3000;
const PAUSE: Duration = Duration::from_millis(100);

/// Dropping this ends the server's whole process group.
pub(super) struct Server {
    pub port: u16,
    _running: Running,
    _claim: UdpSocket,
}

impl Server {
    /// The default commands run in the site's `folder`; a repository's own run at its `root`.
    pub(super) fn start(
        review: &Review,
        root: &Path,
        folder: &str,
    ) -> Result<Result<Self, Obstacle>> {
        let site = Some(root.join(folder)).filter(|site| site.is_dir());
        let job = |line: &str, own: bool| {
            let line = if cfg!(windows) {
                line.replace("$PORT", "%PORT%")
            } else {
                line.to_owned()
            };
            let quiet = [
                ("NO_COLOR", "1"),
                ("BROWSER", "none"),
                ("ASTRO_TELEMETRY_DISABLED", "1"),
                ("NEXT_TELEMETRY_DISABLED", "1"),
            ];
            let job = Job::shell(&line, site.as_deref().filter(|_| !own).unwrap_or(root))
                .merged()
                .max_output(64 << 10);
            quiet
                .into_iter()
                .fold(job, |job, (name, value)| job.env(name, value))
        };
        if !review.install_command.trim().is_empty() {
            let done = job(&review.install_command, review.has_own_install()).run()?;
            if !done.succeeded() {
                return Ok(Err(Obstacle::Install {
                    ended: ended(done.end),
                    log: end_of(&done.stdout),
                }));
            }
        }
        let (port, claim) = free_port()?;
        // Vite ends when its input closes, unless it is told that nobody is at the keyboard.
        let serve = job(&review.dev_command, review.has_own_server())
            .env("PORT", port.to_string())
            .env("CI", "true");
        let mut running = serve.limit(None).spawn()?;
        let deadline = Instant::now() + Duration::from_secs(review.start_timeout_seconds);
        let mut asked = None;
        while !answers(port, &mut asked) {
            if let Some(end) = running.poll()? {
                let log = end_of(&running.wait(|_| {})?.stdout);
                return Ok(Err(Obstacle::Server {
                    ended: ended(end),
                    log,
                }));
            }
            if Instant::now() > deadline {
                let ended = format!(
                    "did not answer on $PORT within {} seconds",
                    review.start_timeout_seconds
                );
                return Ok(Err(Obstacle::Server {
                    ended,
                    log: end_of(&running.output()),
                }));
            }
            std::thread::sleep(PAUSE);
        }
        Ok(Ok(Self {
            port,
            _running: running,
            _claim: claim,
        }))
    }
}

/// A free TCP port. It must be let go before the server can take it, so the UDP port of the same
/// number is held meanwhile, which keeps every other run of Yoke off it.
fn free_port() -> Result<(u16, UdpSocket)> {
    let attempt = |_| {
        let listener = TcpListener::bind((LOOPBACK[0], 0)).ok()?;
        let port = listener.local_addr().ok()?.port();
        let taken = TcpListener::bind((LOOPBACK[1], port))
            .is_err_and(|error| error.kind() == ErrorKind::AddrInUse);
        UdpSocket::bind((LOOPBACK[0], port))
            .ok()
            .filter(|_| !taken)
            .map(|claim| (port, claim))
    };
    (0..50)
        .find_map(attempt)
        .context("no port is free on this machine's loopback address")
}

/// Whether an HTTP reply has begun. `asked` keeps the request open between calls, since a dev server
/// compiles its first page before it replies.
fn answers(port: u16, asked: &mut Option<TcpStream>) -> bool {
    let ask = |address| {
        let mut stream = TcpStream::connect_timeout(&(address, port).into(), PAUSE).ok()?;
        stream.set_read_timeout(Some(PAUSE)).ok()?;
        write!(
            stream,
            "GET / HTTP/1.1\r\nHost: localhost:{port}\r\nConnection: close\r\n\r\n"
        )
        .ok()?;
        Some(stream)
    };
    let Some(mut stream) = asked.take().or_else(|| LOOPBACK.into_iter().find_map(ask)) else {
        return false;
    };
    let mut start = [0; 5];
    let read = stream.read_exact(&mut start);
    if read
        .as_ref()
        .is_err_and(|error| matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut))
    {
        *asked = Some(stream);
    }
    read.is_ok() && &start == b"HTTP/"
}

pub(super) fn ended(end: End) -> String {
    match end {
        End::Exit(code) => format!("exited with status {code}"),
        End::Signal => "was ended by a signal".into(),
        End::TimedOut | End::Silent => "ran out of time".into(),
    }
}

/// The last whole lines of `log`, without colours. A cut line could hold a key that is no longer known as one.
pub(super) fn end_of(log: &str) -> String {
    let log = anstream::adapter::strip_str(log).to_string();
    let end = tail(&log, MAX_LOG);
    let whole = if end.len() < log.len() {
        end.split_once('\n').map_or("", |(_, rest)| rest)
    } else {
        end
    };
    whole.trim().to_owned()
}
