//! Tells a project's stack from the files at its root.

use anyhow::Result;
use yoke_core::change::Snapshot;
use yoke_core::policy::tests::Binding;

pub struct Detected {
    pub binding: Binding,
    /// The file that gave it away.
    pub marker: &'static str,
    pub package_manager: &'static str,
}

/// In ForgePlan's order; the markers that it lacks come last, so that they never change its answer.
const MARKERS: [(&str, &str); 18] = [
    ("pyproject.toml", "python"),
    ("setup.py", "python"),
    ("pytest.ini", "python"),
    ("tox.ini", "python"),
    ("Cargo.toml", "rust"),
    ("go.mod", "go"),
    ("package.json", "javascript"),
    ("composer.json", "php"),
    ("Gemfile", "ruby"),
    ("pom.xml", "java"),
    ("build.gradle", "java"),
    ("build.gradle.kts", "java"),
    ("settings.gradle", "java"),
    ("settings.gradle.kts", "java"),
    ("setup.cfg", "python"),
    ("Pipfile", "python"),
    ("requirements.txt", "python"),
    (".rspec", "ruby"),
];

/// Each stack that the root shows, the likeliest first. With none, nothing is known.
pub fn detect(files: &Snapshot) -> Result<Vec<Detected>> {
    let mut languages = Vec::new();
    let mut found = Vec::new();
    for (marker, language) in MARKERS
        .into_iter()
        .filter(|(marker, _)| files.exists(marker))
    {
        if let Some(mut binding) =
            yoke_lang::preset(language).filter(|_| !languages.contains(&language))
        {
            languages.push(language);
            let package_manager = fit(files, marker, &mut binding)?;
            found.push(Detected {
                binding,
                marker,
                package_manager,
            });
        }
    }
    Ok(found)
}

/// Fits a language's binding to this project, and gives the package manager.
fn fit(files: &Snapshot, marker: &str, binding: &mut Binding) -> Result<&'static str> {
    let mentions = |path: &str, word: &str| {
        files
            .text(path)
            .ok()
            .flatten()
            .is_some_and(|text| text.contains(word))
    };
    let (manager, command) = match binding.language.as_str() {
        "python" => {
            let locks = [
                ("uv.lock", "uv"),
                ("poetry.lock", "poetry"),
                ("pdm.lock", "pdm"),
                ("Pipfile", "pipenv"),
            ];
            let locked = locks
                .into_iter()
                .find(|(lock, _)| files.exists(lock))
                .map(|(_, manager)| manager);
            match locked.or(mentions("pyproject.toml", "[tool.poetry").then_some("poetry")) {
                Some(manager) => (manager, Some(format!("{manager} run pytest -q"))),
                None => ("pip", None),
            }
        }
        "rust" => (
            "cargo",
            mentions(marker, "[workspace]").then(|| "cargo test --workspace".into()),
        ),
        "go" => ("go", None),
        "javascript" => return script(files, binding),
        "php" => ("composer", None),
        "ruby"
            if files.exists("test") && !files.exists("spec") && !mentions("Gemfile", "rspec") =>
        {
            binding.red_confirm = "Failure:".into();
            ("bundler", Some("bundle exec rake test".into()))
        }
        "ruby" => ("bundler", (marker == ".rspec").then(|| "rspec".into())),
        _ if marker == "pom.xml" => (
            "maven",
            files.exists("mvnw").then(|| "./mvnw -q test".into()),
        ),
        _ => {
            binding.red_confirm = "FAILED".into();
            (
                "gradle",
                Some(
                    if files.exists("gradlew") {
                        "./gradlew test"
                    } else {
                        "gradle test"
                    }
                    .into(),
                ),
            )
        }
    };
    if let Some(command) = command {
        binding.test_command = command;
    }
    Ok(manager)
}

fn script(files: &Snapshot, binding: &mut Binding) -> Result<&'static str> {
    let package: serde_json::Value = files.json("package.json")?.unwrap_or_default();
    let declared = package["packageManager"].as_str().unwrap_or("");
    let managers = [
        ("pnpm", &["pnpm-lock.yaml"][..], "pnpm exec", "pnpm test"),
        ("yarn", &["yarn.lock"], "yarn", "yarn test"),
        ("bun", &["bun.lock", "bun.lockb"], "bunx", "bun run test"),
        ("npm", &["package-lock.json"], "npx", "npm test"),
    ];
    let named = managers
        .iter()
        .find(|(name, ..)| declared.starts_with(name));
    let locked = || {
        managers
            .iter()
            .find(|(_, locks, ..)| locks.iter().any(|lock| files.exists(lock)))
    };
    let (manager, _, exec, test) = named.or_else(locked).unwrap_or(&managers[3]);
    let script = package["scripts"]["test"]
        .as_str()
        .filter(|script| !script.contains("no test specified"));
    let depends = |name: &str| {
        ["devDependencies", "dependencies"]
            .iter()
            .any(|list| package[list].get(name).is_some())
    };
    let runner = [("vitest", "vitest run", "FAIL"), ("jest", "jest --ci", "✕")]
        .into_iter()
        .find(|(name, ..)| {
            script.map_or(depends(name) || package.get(name).is_some(), |script| {
                script.split_whitespace().any(|word| word == *name)
            })
        });
    // A script with more in it than the runner's name is how this project runs its tests.
    let bare = script.is_none_or(|script| {
        ["vitest", "vitest run", "jest", "jest --ci"].contains(&script.trim())
    });
    binding.test_command = match runner.filter(|_| bare) {
        Some((_, command, _)) => format!("{exec} {command}"),
        None => (*test).into(),
    };
    binding.red_confirm = runner
        .map_or(
            if script.is_some_and(|script| script.contains("--test")) {
                "not ok"
            } else {
                "FAIL"
            },
            |(.., red)| red,
        )
        .into();
    let paths = [files.list("")?, files.walk("src")?].concat();
    let has = |endings: &[&str]| {
        paths
            .iter()
            .any(|path| endings.iter().any(|ending| path.ends_with(ending)))
    };
    if has(&["tsconfig.json", ".ts", ".tsx"])
        || (runner.is_some() && !has(&[".js", ".mjs", ".cjs", ".jsx"]))
    {
        binding.language = "typescript".into();
    }
    Ok(manager)
}
