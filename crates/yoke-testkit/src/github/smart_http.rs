//! Fetching over git's smart HTTP protocol. The real `git upload-pack` answers.

use super::{Hub, REPO};
use crate::http::{Request, Response};
use base64::prelude::*;
use std::io::{Read, Write};
use std::process::Stdio;

/// What follows the repository's name, if the target is one of git's.
pub(super) fn service(target: &str) -> Option<&str> {
    let rest = target.strip_prefix('/')?.strip_prefix(REPO)?;
    rest.strip_prefix(".git").unwrap_or(rest).strip_prefix('/')
}

impl Hub {
    /// Makes this a server that cannot leave blobs or trees out of a pack.
    pub fn switch_filter_off(&self) {
        let mut config = git2::Config::open(&self.git_dir().join("config")).unwrap();
        config.set_bool("uploadpack.allowFilter", false).unwrap();
    }

    pub(super) fn serve_git(&self, request: &Request, service: &str) -> Response {
        if !self.may_fetch(request) {
            return Response::new(401, "Invalid username or token.")
                .header("www-authenticate", "Basic realm=\"GitHub\"");
        }
        match (request.method.as_str(), service) {
            ("GET", "info/refs?service=git-upload-pack") => {
                let refs = self.upload_pack(request, &["--advertise-refs"]);
                Response::new(
                    200,
                    [b"001e# service=git-upload-pack\n0000".as_slice(), &refs].concat(),
                )
                .header(
                    "content-type",
                    "application/x-git-upload-pack-advertisement",
                )
            }
            ("POST", "git-upload-pack") => Response::new(200, self.upload_pack(request, &[]))
                .header("content-type", "application/x-git-upload-pack-result"),
            _ => {
                self.violation(format!("{} {} is no fetch", request.method, request.target));
                Response::new(403, "")
            }
        }
    }

    /// Git takes a token only as the password of basic authentication.
    fn may_fetch(&self, request: &Request) -> bool {
        let state = self.state();
        let Some(header) = request.header("authorization") else {
            return !state.private;
        };
        let encoded = header
            .split_once(' ')
            .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("basic"));
        let pair = encoded
            .and_then(|(_, encoded)| String::from_utf8(BASE64_STANDARD.decode(encoded).ok()?).ok());
        let grant = pair.and_then(|pair| state.grant(pair.split_once(':')?.1));
        grant.is_some_and(|grant| !state.private || grant.allows("contents", false))
    }

    fn upload_pack(&self, request: &Request, args: &[&str]) -> Vec<u8> {
        let mut input = request.body.clone();
        if request.header("content-encoding") == Some("gzip") {
            input.clear();
            flate2::read::GzDecoder::new(&request.body[..])
                .read_to_end(&mut input)
                .unwrap();
        }
        let mut command = crate::run::git_command();
        command
            .args(["upload-pack", "--stateless-rpc"])
            .args(args)
            .arg(self.git_dir());
        command.env(
            "GIT_PROTOCOL",
            request.header("git-protocol").unwrap_or_default(),
        );
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let mut stdin = child.stdin.take().unwrap();
        std::thread::spawn(move || drop(stdin.write_all(&input)));
        child.wait_with_output().unwrap().stdout
    }
}
