//! The package managers of JavaScript and TypeScript, and the runner that a `package.json` shows.

use super::{InstallStep, Toolchain, first_of, version_input};
use anyhow::Result;
use serde::Deserialize;
use serde::de::IgnoredAny;
use std::collections::BTreeMap;
use yoke_core::change::Snapshot;
use yoke_core::policy::stacks::Binding;

const SETUP: &str = "actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0";

struct Manager {
    name: &'static str,
    lock_files: &'static [&'static str],
    /// Runs a program of an installed package.
    exec: &'static str,
    /// Runs the `test` script.
    test: &'static str,
    install: &'static str,
}

const NPM: Manager = Manager {
    name: "npm",
    lock_files: &["package-lock.json"],
    exec: "npx",
    test: "npm test",
    install: "npm ci",
};

const MANAGERS: [Manager; 4] = [
    Manager {
        name: "pnpm",
        lock_files: &["pnpm-lock.yaml"],
        exec: "pnpm exec",
        test: "pnpm test",
        install: "npm install --global --force corepack && corepack enable && pnpm install",
    },
    Manager {
        name: "yarn",
        lock_files: &["yarn.lock"],
        exec: "yarn",
        test: "yarn test",
        install: "npm install --global --force corepack && corepack enable && yarn install",
    },
    Manager {
        name: "bun",
        lock_files: &["bun.lock", "bun.lockb"],
        exec: "bunx",
        test: "bun run test",
        install: "npm install --global bun && bun install",
    },
    NPM,
];

/// A runner that is called by itself, where the `test` script adds nothing to it.
struct DirectRunner {
    name: &'static str,
    command: &'static str,
    red_confirm: &'static str,
}

const DIRECT_RUNNERS: [DirectRunner; 2] = [
    DirectRunner {
        name: "vitest",
        command: "vitest run",
        red_confirm: "FAIL",
    },
    DirectRunner {
        name: "jest",
        command: "jest --ci",
        red_confirm: "✕",
    },
];

type Names = BTreeMap<String, IgnoredAny>;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Package {
    package_manager: Option<String>,
    scripts: Option<Scripts>,
    dependencies: Option<Names>,
    dev_dependencies: Option<Names>,
    /// A runner's settings are under its name.
    #[serde(flatten)]
    other_keys: Names,
}

#[derive(Deserialize)]
struct Scripts {
    test: Option<String>,
}

impl Package {
    /// Not the stand-in that `npm init` writes.
    fn test_script(&self) -> Option<&str> {
        let script = self.scripts.as_ref()?.test.as_deref()?;
        (!script.contains("no test specified")).then_some(script.trim())
    }

    fn uses(&self, runner: &str) -> bool {
        if let Some(script) = self.test_script() {
            return script.split_whitespace().any(|word| word == runner);
        }
        let mut lists = self.dependencies.iter().chain(&self.dev_dependencies);
        self.other_keys.contains_key(runner) || lists.any(|names| names.contains_key(runner))
    }

    fn manager(&self, files: &Snapshot) -> Result<&'static Manager> {
        let declared = self.package_manager.as_deref().unwrap_or("");
        if let Some(manager) = MANAGERS
            .iter()
            .find(|known| declared.starts_with(known.name))
        {
            return Ok(manager);
        }
        for manager in &MANAGERS {
            if first_of(files, manager.lock_files)?.is_some() {
                return Ok(manager);
            }
        }
        Ok(&NPM)
    }
}

pub(crate) fn fit(files: &Snapshot, marker: &str, binding: &mut Binding) -> Result<Toolchain> {
    let package: Package = files.json(marker)?.unwrap_or_default();
    let manager = package.manager(files)?;
    let script = package.test_script();
    let runner = DIRECT_RUNNERS
        .iter()
        .find(|runner| package.uses(runner.name));

    binding.test_command = manager.test.into();
    if let Some(runner) = runner {
        binding.red_confirm = runner.red_confirm.into();
        // A script with more in it than the runner's name is how this project runs its tests.
        if script.is_none_or(|script| script == runner.name || script == runner.command) {
            binding.test_command = format!("{} {}", manager.exec, runner.command);
        }
    } else if script.is_some_and(|script| script.contains("--test")) {
        binding.red_confirm = "not ok".into();
    }

    let paths = [files.list("")?, files.walk("src")?].concat();
    let is_typed = any_ends_with(&paths, &["tsconfig.json", ".ts", ".tsx"]);
    let has_scripts = any_ends_with(&paths, &[".js", ".mjs", ".cjs", ".jsx"]);
    // With no source to go by, ForgePlan takes these runners for TypeScript's.
    if is_typed || (runner.is_some() && !has_scripts) {
        binding.language = "typescript".into();
    }

    let version = version_input(files, "node", &[".nvmrc", ".node-version"], "lts/*")?;
    // `npm ci` refuses to run without a lock file.
    let install = if manager.name == NPM.name && first_of(files, NPM.lock_files)?.is_none() {
        "npm install"
    } else {
        manager.install
    };
    let steps = [
        InstallStep::action(SETUP, &[&version]),
        InstallStep::command(install),
    ];
    Ok(Toolchain::new(manager.name, steps))
}

fn any_ends_with(paths: &[String], endings: &[&str]) -> bool {
    paths
        .iter()
        .any(|path| endings.iter().any(|ending| path.ends_with(ending)))
}
