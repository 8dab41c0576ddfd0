//! A real Gitea on loopback, shared by the tests that run at one time.

use base64::prelude::*;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use std::os::unix::fs::MetadataExt;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;
use yoke_forge::Forge;
use yoke_testkit::Scratch;

const NOBODY: u32 = 65_534;

/// `owner` owns each repository, `gate` is its admin, and `agent` may write.
pub(crate) struct Gitea {
    pub url: String,
    tokens: BTreeMap<&'static str, String>,
    client: reqwest::blocking::Client,
    child: Child,
    _folder: Scratch,
}

impl Drop for Gitea {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

impl Gitea {
    fn shared() -> Arc<Self> {
        static RUNNING: Mutex<Weak<Gitea>> = Mutex::new(Weak::new());
        let mut running = RUNNING.lock().unwrap_or_else(PoisonError::into_inner);
        let gitea = running.upgrade().unwrap_or_else(|| Arc::new(Self::start()));
        *running = Arc::downgrade(&gitea);
        gitea
    }

    fn start() -> Self {
        let folder = Scratch::folder();
        let home = folder.path().to_owned();
        let port = std::net::TcpListener::bind("127.0.0.1:0")
            .unwrap()
            .local_addr()
            .unwrap()
            .port();
        let url = format!("http://127.0.0.1:{port}");
        // Gitea does not run as root, and `nobody` may be unable to reach the folder of tools.
        let root = home.metadata().unwrap().uid() == 0;
        let (installed, program) = (yoke_testkit::tool("gitea/bin/gitea"), home.join("gitea"));
        std::fs::hard_link(&installed, &program)
            .or_else(|_| std::fs::copy(&installed, &program).map(drop))
            .unwrap();
        let settings = format!(
            "[server]\nHTTP_ADDR=127.0.0.1\nHTTP_PORT={port}\nROOT_URL={url}/\nDISABLE_SSH=true\nOFFLINE_MODE=true\n\
             [database]\nDB_TYPE=sqlite3\nSQLITE_JOURNAL_MODE=WAL\nSQLITE_TIMEOUT=20000\n[security]\nINSTALL_LOCK=true\n\
             [api]\nMAX_RESPONSE_ITEMS=3\n[cron.update_checker]\nENABLED=false\n"
        );
        folder.write("app.ini", settings);
        if root {
            for path in [home.clone(), home.join("app.ini")] {
                std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        let gitea = |args: &str| {
            let mut command = Command::new(&program);
            command
                .env_clear()
                .env("PATH", "/usr/local/bin:/usr/bin:/bin")
                .env("HOME", &home)
                .current_dir(&home);
            command
                .arg("-w")
                .arg(&home)
                .arg("-c")
                .arg(home.join("app.ini"))
                .args(args.split(' '));
            if root {
                command.uid(NOBODY).gid(NOBODY);
            }
            command
        };
        let run = |args: &str| {
            let output = gitea(args).output().unwrap();
            assert!(output.status.success(), "gitea {args}: {output:?}");
            String::from_utf8(output.stdout).unwrap()
        };
        run("migrate");
        let account = |login| {
            // The gate gets what the manual asks for, and no more.
            let scopes = if login == "gate" {
                "write:repository,write:issue,read:user,read:organization"
            } else {
                "all"
            };
            let flags = format!(
                "--random-password --must-change-password=false --access-token --access-token-scopes {scopes}"
            );
            let said = run(&format!(
                "admin user create --username {login} --email {login}@example.invalid {flags}"
            ));
            let is_token =
                |word: &&str| word.len() == 40 && word.bytes().all(|byte| byte.is_ascii_hexdigit());
            (
                login,
                said.split_whitespace().find(is_token).unwrap().to_owned(),
            )
        };
        let tokens = ["owner", "gate", "agent"].map(account).into();
        let client = reqwest::blocking::Client::builder()
            .no_proxy()
            .build()
            .unwrap();
        let child = gitea("web")
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let gitea = Self {
            url,
            tokens,
            client,
            child,
            _folder: folder,
        };
        eventually("Gitea starts", || {
            gitea
                .client
                .get(format!("{}/api/healthz", gitea.url))
                .send()
                .ok()
        });
        gitea
    }

    pub(crate) fn token(&self, login: &str) -> &str {
        &self.tokens[login]
    }

    /// Gives the status and the reply.
    pub(crate) fn call(&self, login: &str, method: &str, path: &str, body: Value) -> (u16, Value) {
        let request = self.client.request(
            method.parse().unwrap(),
            format!("{}/api/v1{path}", self.url),
        );
        let request = if body.is_null() {
            request
        } else {
            request.json(&body)
        };
        let response = request.bearer_auth(self.token(login)).send().unwrap();
        (
            response.status().as_u16(),
            response.json().unwrap_or_default(),
        )
    }
}

/// Gitea does much of its work in the background.
#[track_caller]
pub(crate) fn eventually<T>(what: &str, mut look: impl FnMut() -> Option<T>) -> T {
    let found = (0..600)
        .find_map(|_| look().or_else(|| (std::thread::sleep(Duration::from_millis(200)), None).1));
    found.unwrap_or_else(|| panic!("waited in vain until {what}"))
}

pub(crate) struct Repository {
    pub gitea: Arc<Gitea>,
    pub name: String,
}

impl Repository {
    /// Private, with a README on `main`.
    pub(crate) fn create(name: &str) -> Self {
        let repository = Self {
            gitea: Gitea::shared(),
            name: format!("owner/{name}"),
        };
        let wish = json!({ "name": name, "private": true, "auto_init": true, "readme": "Default" });
        assert_eq!(
            repository
                .gitea
                .call("owner", "POST", "/user/repos", wish)
                .0,
            201
        );
        for (login, permission) in [("gate", "admin"), ("agent", "write")] {
            repository.api(
                "owner",
                "PUT",
                &format!("/collaborators/{login}"),
                json!({ "permission": permission }),
            );
        }
        repository
    }

    #[track_caller]
    pub(crate) fn api(&self, login: &str, method: &str, path: &str, body: Value) -> Value {
        let (status, reply) =
            self.gitea
                .call(login, method, &format!("/repos/{}{path}", self.name), body);
        assert!(status < 300, "{method} {path}: {status} {reply}");
        reply
    }

    pub(crate) fn connect(&self, login: &str) -> Box<dyn Forge> {
        let variables = [
            ("GITHUB_SERVER_URL", self.gitea.url.as_str()),
            ("GITHUB_TOKEN", self.gitea.token(login)),
        ];
        crate::support::with_settings(&variables, |settings| {
            yoke_forge::connect(yoke_forge::ForgeKind::Gitea, &self.name, settings)
        })
        .unwrap()
    }

    /// `agent` adds files in a commit on `from`, or on the new branch `to`. Gives the commit.
    pub(crate) fn add(&self, from: &str, to: &str, files: &[(&str, &str)]) -> String {
        let file = |(path, text): &(&str, &str)| json!({ "operation": "create", "path": path, "content": BASE64_STANDARD.encode(text) });
        let body = json!({ "branch": from, "new_branch": to, "files": files.iter().map(file).collect::<Vec<_>>() });
        self.api("agent", "POST", "/contents", body)["commit"]["sha"]
            .as_str()
            .unwrap()
            .to_owned()
    }

    pub(crate) fn open(&self, branch: &str, title: &str) -> u64 {
        let pull = self.api(
            "agent",
            "POST",
            "/pulls",
            json!({ "head": branch, "base": "main", "title": title }),
        );
        pull["number"].as_u64().unwrap()
    }

    pub(crate) fn comment(&self, number: u64, login: &str, body: &str) -> u64 {
        self.api(
            login,
            "POST",
            &format!("/issues/{number}/comments"),
            json!({ "body": body }),
        )["id"]
            .as_u64()
            .unwrap()
    }

    /// Requires the status `yoke`. With `gate_pushes`, the gate's account alone may push.
    pub(crate) fn protect(&self, gate_pushes: bool) {
        let rule = json!({
            "rule_name": "main", "enable_status_check": true, "status_check_contexts": ["yoke"],
            "block_admin_merge_override": true, "enable_push": gate_pushes, "enable_push_whitelist": gate_pushes,
            "push_whitelist_usernames": ["gate"],
        });
        self.api("owner", "POST", "/branch_protections", rule);
    }

    /// The owner merges it and deletes its branch, or is told why not.
    pub(crate) fn merge(&self, number: u64, method: &str) -> Result<(), String> {
        let path = format!("/repos/{}/pulls/{number}/merge", self.name);
        let wish = json!({ "Do": method, "delete_branch_after_merge": true });
        eventually("Gitea has checked the merge", || {
            match self.gitea.call("owner", "POST", &path, wish.clone()) {
                (200, _) => Some(Ok(())),
                (_, reply) if reply.to_string().contains("try again later") => None,
                (_, reply) => Some(Err(reply.to_string())),
            }
        })
    }
}
