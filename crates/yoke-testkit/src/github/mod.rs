//! A strict stand-in for GitHub: one repository, `acme/widgets`, served on loopback over a real bare repository.
//!
//! [`GitHub`] owns the server. Through it a test acts as the people do (push, comment, merge), plants
//! faults, and reads the [`State`] and the request log. When it is dropped it fails the test if a client broke
//! the protocol, or, under [`crate::descriptions`], if a request or reply broke GitHub's OpenAPI description.

mod api;
mod auth;
mod bodies;
mod events;
mod faults;
mod git;
mod issues;
mod merging;
mod openapi;
mod people;
mod serve;
mod smart_http;
mod state;
mod trail;

pub use auth::{App, Grant};
pub use events::Event;
pub use faults::{Fault, When};
pub use git::Edit;
pub use issues::Issue;
pub use merging::{Group, Method};
pub use state::*;

use crate::http::Server;
use crate::{Ran, Scratch, Yoke};
use std::collections::BTreeMap;
use std::io::Read;
use std::process::{Child, Stdio};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

pub const OWNER: &str = "acme";
pub const NAME: &str = "widgets";
pub const REPO: &str = "acme/widgets";
/// Whom the workflow token acts as.
pub const ACTIONS: &str = "github-actions[bot]";

#[derive(Clone, Debug)]
pub struct Options {
    pub tls: bool,
    /// Serve the API under `/api/v3`, as GitHub Enterprise Server does.
    pub enterprise: bool,
    pub default_branch: &'static str,
    /// Where the clock starts, in seconds since 1970. A fixed start gives the same commit ids each time.
    pub start: Option<i64>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            tls: false,
            enterprise: false,
            default_branch: "main",
            start: None,
        }
    }
}

pub struct GitHub {
    hub: Hub,
    _server: Server,
}

/// A handle on the stand-in, which hooks and threads may hold.
#[derive(Clone)]
pub struct Hub(Arc<Shared>);

struct Shared {
    state: Mutex<State>,
    log: Mutex<Vec<Logged>>,
    faults: Mutex<Vec<faults::Planted>>,
    violations: Mutex<Vec<String>>,
    running: Mutex<Vec<Arc<Mutex<Child>>>>,
    folder: Scratch,
}

/// One request, to the API or to git.
#[derive(Clone, Debug)]
pub struct Logged {
    pub method: String,
    /// Without the API's prefix, and with the query.
    pub target: String,
    /// Null unless JSON was sent.
    pub body: serde_json::Value,
    /// 0 if no reply was sent.
    pub status: u16,
    /// The size of the reply's body.
    pub bytes: usize,
    /// Whether it counts against the REST API's limits, as git and artifact storage do not.
    pub api: bool,
    /// Whether it came through [`Hub::proxy`].
    pub proxied: bool,
}

impl Logged {
    pub fn is_write(&self) -> bool {
        self.api
            && self.method != "GET"
            && !self.target.ends_with("/graphql")
            && !self.target.ends_with("/access_tokens")
    }
}

impl std::fmt::Display for Logged {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} {} -> {}", self.method, self.target, self.status)
    }
}

/// A moment to return to with [`Hub::restore`].
pub struct Saved(State, BTreeMap<String, git2::Oid>);

impl GitHub {
    /// A private repository whose one commit holds a README and `files`. `olga` is its admin; `ada`, `bob`
    /// and `agent` may write; `rita` may read.
    pub fn start(files: &[(&str, &str)]) -> Self {
        Self::start_with(Options::default(), files)
    }

    pub fn start_with(options: Options, files: &[(&str, &str)]) -> Self {
        let folder = Scratch::folder();
        let state = State::new(
            git::Git::create(&folder.path().join("origin.git"), options.default_branch),
            &options,
        );
        let hub = Hub(Arc::new(Shared {
            state: Mutex::new(state),
            log: Mutex::default(),
            faults: Mutex::default(),
            violations: Mutex::default(),
            running: Mutex::default(),
            folder,
        }));
        let handle = hub.clone();
        let handler = move |request| handle.serve(request);
        let server = if options.tls {
            Server::start_tls(handler)
        } else {
            Server::start(handler)
        };
        if let Some(certificate) = &server.certificate {
            hub.0.folder.write("ca.pem", certificate);
        }
        hub.state().url = server.url();
        hub.push(
            options.default_branch,
            "Start",
            &[&[("README.md", "# Sample\n")], files].concat(),
        );
        Self {
            hub,
            _server: server,
        }
    }
}

impl std::ops::Deref for GitHub {
    type Target = Hub;

    fn deref(&self) -> &Hub {
        &self.hub
    }
}

impl Drop for GitHub {
    fn drop(&mut self) {
        let violations = self.take_violations().join("\n");
        if !std::thread::panicking() {
            assert!(
                violations.is_empty(),
                "GitHub's protocol was broken:\n{violations}"
            );
        } else {
            let log = self.take_log();
            let last: Vec<_> = log[log.len().saturating_sub(40)..]
                .iter()
                .map(Logged::to_string)
                .collect();
            eprintln!("last requests:\n{}\n{violations}", last.join("\n"));
        }
    }
}

/// A failed assertion elsewhere must not hide behind a poisoned lock.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Hub {
    /// Everything GitHub knows. Requests wait while this is held.
    pub fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.0.state)
    }

    /// `GITHUB_SERVER_URL`.
    pub fn server_url(&self) -> String {
        self.state().url.clone()
    }

    /// `GITHUB_API_URL`.
    pub fn api_url(&self) -> String {
        self.state().api_url()
    }

    /// The file to name in `SSL_CERT_FILE`, when the server speaks TLS.
    pub fn certificate(&self) -> Option<std::path::PathBuf> {
        Some(self.0.folder.path().join("ca.pem")).filter(|path| path.exists())
    }

    /// The bare repository.
    pub fn git_dir(&self) -> std::path::PathBuf {
        self.state().git.path.clone()
    }

    /// Points the binary at this server. The token is the caller's to give.
    pub fn point(&self, yoke: Yoke) -> Yoke {
        let yoke = yoke
            .env("GITHUB_API_URL", self.api_url())
            .env("GITHUB_SERVER_URL", self.server_url())
            .env("GITHUB_REPOSITORY", REPO);
        match self.certificate() {
            Some(authority) => yoke.env("SSL_CERT_FILE", authority),
            // Reading the system's certificates would be a tenth of each run.
            None => yoke.env("SSL_CERT_FILE", "/dev/null"),
        }
    }

    /// Like [`Yoke::run`], but within reach of [`Fault::Kill`], after which the exit status is -1.
    pub fn run(&self, mut yoke: Yoke, args: &[&str]) -> Ran {
        let command = yoke
            .command
            .args(args)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut running = lock(&self.0.running);
        let mut child = command.spawn().unwrap();
        let (stdout, stderr) = (child.stdout.take().unwrap(), child.stderr.take().unwrap());
        let child = Arc::new(Mutex::new(child));
        running.push(Arc::clone(&child));
        drop(running);
        let stderr = std::thread::spawn(|| drain(stderr));
        let (stdout, stderr) = (drain(stdout), stderr.join().unwrap());
        lock(&self.0.running).retain(|other| !Arc::ptr_eq(other, &child));
        let code = lock(&child).wait().unwrap().code().unwrap_or(-1);
        assert!(!stderr.contains("panicked at"), "yoke panicked:\n{stderr}");
        Ran {
            code,
            stdout,
            stderr,
        }
    }

    /// The requests since the log was last taken.
    pub fn log(&self) -> Vec<Logged> {
        lock(&self.0.log).clone()
    }

    pub fn take_log(&self) -> Vec<Logged> {
        std::mem::take(&mut lock(&self.0.log))
    }

    /// For a test that breaks the protocol on purpose.
    pub fn take_violations(&self) -> Vec<String> {
        std::mem::take(&mut lock(&self.0.violations))
    }

    fn violation(&self, what: String) {
        lock(&self.0.violations).push(what);
    }

    /// Moves the clock, which also moves a second with each request and each thing that a person does.
    pub fn wait(&self, seconds: i64) {
        self.state().clock += seconds;
    }

    pub fn save(&self) -> Saved {
        let state = self.state();
        Saved(state.clone(), state.git.refs())
    }

    pub fn restore(&self, Saved(saved, refs): &Saved) {
        let mut state = self.state();
        *state = saved.clone();
        state.git.reset_refs(refs);
    }
}

fn drain(mut pipe: impl Read) -> String {
    let mut bytes = Vec::new();
    pipe.read_to_end(&mut bytes).unwrap();
    String::from_utf8_lossy(&bytes).into_owned()
}
