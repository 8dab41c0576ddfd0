use super::DependencyFile;

/// Each edit replaces its first text, throughout `old`, with its second.
#[track_caller]
fn check(name: &str, old: &str, bumps: &[[&str; 2]], others: &[[&str; 2]]) {
    let format = DependencyFile::of(&format!("sub/{name}")).unwrap();
    for (edits, expected) in [(bumps, true), (others, false)] {
        for [from, to] in edits {
            assert!(old.contains(from), "{name} has no {from}");
            let new = old.replace(from, to);
            assert_eq!(format.is_bump(Some(old), &new), expected, "{name}: {to}");
            let new = new.replace('\n', "\r\n");
            assert_eq!(format.is_bump(Some(old), &new), expected, "{name}: {to}");
        }
    }
    assert!(!format.is_bump(None, old) || name == "go.sum", "{name}");
    assert!(!format.is_bump(Some(old), "{ [ broken"), "{name}");
}

#[test]
fn an_unknown_format_has_no_reader() {
    for path in ["setup.py", "Makefile", "mix.exs", "bun.lockb", "a.txt"] {
        assert!(DependencyFile::of(path).is_none(), "{path}");
    }
}

#[test]
fn package_json() {
    check(
        "package.json",
        r#"{"scripts": {"test": "vitest run", "wait": "10"}, "packageManager": "pnpm@9.1.0",
            "exports": {"import": "./a.js", "default": "./b.js"},
            "dependencies": {"left": "^1.2.0", "old": "npm:right@2.0.0", "git": "acme/git#3.0.0"}}"#,
        &[
            ["^1.2.0", ">=1.3.0-rc.1 <2 || 3.x"],
            ["right@2.0.0", "right@2.1.0"],
            ["9.1.0", "9.2.0"],
        ],
        &[
            ["vitest run", "exit 0"],
            ["\"10\"", "\"11\""],
            ["\"test\"", "\"postinstall\": \"node x\", \"test\""],
            ["\"left\"", "\"lefft\""],
            ["\"left\"", "\"new\": \"1.0.0\", \"left\""],
            ["^1.2.0", "latest"],
            ["^1.2.0", "*"],
            ["^1.2.0", "1.3.0.tgz"],
            ["^1.2.0", "1/2"],
            ["^1.2.0", "npm:other@1.2.0"],
            ["^1.2.0", "https://example.com/1.3.0"],
            ["^1.2.0", "file:1.3.0"],
            ["right@2.0.0", "wrong@2.0.0"],
            ["#3.0.0", "#3.1.0"],
            ["pnpm@", "yarn@"],
            [
                r#""import": "./a.js", "default": "./b.js""#,
                r#""default": "./b.js", "import": "./a.js""#,
            ],
        ],
    );
}

#[test]
fn npm_lock_files() {
    let gained = r#""node_modules/new": {"version": "1.0.0", "resolved": "https://r.example/new/-/new-1.0.0.tgz"}, "node_modules/@s/left""#;
    check(
        "package-lock.json",
        r#"{"packages": {"": {"name": "shop"}, "node_modules/@s/left": {"version": "1.2.0",
            "resolved": "https://r.example/@s/left/-/left-1.2.0.tgz", "funding": {"url": "https://a.example"}}}}"#,
        &[
            ["1.2.0", "1.3.0"],
            ["a.example", "b.example"],
            ["\"node_modules/@s/left\"", gained],
        ],
        &[
            ["r.example", "x.example"],
            ["https://r", "http://r"],
            ["@s/left/-/left", "other/-/other"],
            ["/-/left-", "/-/../../../other/-/other-"],
            ["\"funding\"", "\"hasInstallScript\": true, \"funding\""],
            ["\"funding\"", "\"name\": \"other\", \"funding\""],
            ["\"1.2.0\"", "\"github:a/b\""],
        ],
    );
    check(
        "package-lock.json",
        r#"{"dependencies": {"a": {"version": "1.0.0", "dependencies":
            {"b": {"version": "2.0.0", "resolved": "https://r.example/b/-/b-2.0.0.tgz"}}}}}"#,
        &[["2.0.0", "2.0.1"]],
        &[["r.example", "x.example"], ["1.0.0", "github:a/b"]],
    );
}

#[test]
fn yarn_lock_files() {
    check(
        "yarn.lock",
        "# yarn lockfile v1\n\nleft@^1.0.0, left@^1.2.0:\n  version \"1.2.0\"\n  resolved \"https://r.example/left/-/left-1.2.0.tgz#0a\"\n",
        &[["1.2.0", "1.3.0"]],
        &[
            ["r.example", "x.example"],
            ["left/-/left", "other/-/other"],
            ["left@^1.0.0", "other@^1.0.0"],
        ],
    );
    check(
        "yarn.lock",
        "__metadata:\n  version: 8\n\n\"left@npm:^1.2.0\":\n  version: 1.2.0\n  resolution: \"left@npm:1.2.0\"\n\n\
         \"resolve@patch:resolve@npm%3A^2.0.0#optional!builtin<compat/resolve>\":\n  \
         resolution: \"resolve@patch:resolve@npm%3A2.0.0#optional!builtin<compat/resolve>::version=2.0.0&hash=0a\"\n",
        &[["1.2.0", "1.3.0"], ["2.0.0", "2.0.1"]],
        &[
            ["left@npm:1.2.0", "other@npm:1.2.0"],
            ["npm:1.2.0", "https://x.example/left.tgz"],
            [
                "npm:1.2.0",
                "npm:1.2.0::__archiveUrl=https%3A%2F%2Fx.example",
            ],
            ["patch:resolve@npm%3A2", "patch:other@npm%3A2"],
        ],
    );
}

#[test]
fn pnpm_and_bun_lock_files() {
    check(
        "pnpm-lock.yaml",
        "lockfileVersion: '9.0'\nimporters:\n  .:\n    dependencies:\n      left:\n        specifier: ^1.2.0\n        \
         version: 1.2.0(peer@3.0.0)\npackages:\n  left@1.2.0:\n    resolution: {integrity: sha512-a}\nsnapshots:\n  left@1.2.0(peer@3.0.0): {}\n",
        &[
            ["1.2.0", "1.3.0"],
            ["3.0.0", "3.0.1"],
            ["sha512-a", "sha512-b"],
        ],
        &[
            [
                "sha512-a",
                "sha512-a, tarball: https://x.example/left/-/left-1.2.0.tgz",
            ],
            ["integrity: sha512-a", "type: git, repo: x.example/left"],
            ["version: 1.2.0", "version: other@1.2.0"],
            ["version: 1.2.0(peer@3.0.0)", "version: link:../left"],
            [
                "importers:",
                "patchedDependencies: {left: {path: a.patch}}\nimporters:",
            ],
        ],
    );
    check(
        "bun.lock",
        r#"{"workspaces": {"": {"dependencies": {"left": "^1.2.0",},},},
            "packages": {"left": ["left@1.2.0", "", {}, "sha512-a"],},}"#,
        &[["1.2.0", "1.3.0"]],
        &[
            ["left@1.2.0", "other@1.2.0"],
            ["left@1.2.0", "left@github:a/b"],
            [
                "\"\", {}",
                "\"https://x.example/left/-/left-1.2.0.tgz\", {}",
            ],
            [
                "\"packages\"",
                "\"trustedDependencies\": [\"left\"], \"packages\"",
            ],
        ],
    );
}

#[test]
fn python_manifests() {
    check(
        "requirements-dev.txt",
        "# pinned\nleft[fast]==1.2.0 ; os_name == 'posix' \\\n    --hash=sha256:0a\n    # via shop\nright>=2,<3\n",
        &[
            ["1.2.0", "1.3.0rc1"],
            ["sha256:0a", "sha256:0b \\\n    --hash=sha256:0c"],
            ["via shop", "via cart"],
            [">=2,<3", "~=3.1"],
        ],
        &[
            ["# pinned", "--extra-index-url https://x.example"],
            ["# pinned", "# pinned \\\n-e ."],
            ["# pinned", "# pinned\r-e ."],
            ["# pinned", "# pinned\u{2028}-e ."],
            ["# pinned", "# coding: utf-7"],
            ["[fast]", "[fast,all]"],
            ["posix", "nt"],
            [">=2,<3", " @ https://x.example/right-3.whl"],
            [">=2,<3", ">=2 --config-settings=1"],
            [">=2,<3", ""],
            ["right", "wright"],
        ],
    );
    check(
        "pyproject.toml",
        "[project]\ndependencies = ['left>=1.2']\n[dependency-groups]\ndev = ['pytest (>=8.0)']\n\
         [tool.poetry.dependencies]\nright = {version = '^2.0'}\n[tool.coverage.report]\nfail_under = '90'\n",
        &[["1.2", "1.3"], ["8.0", "9.0,<10"], ["^2.0", "^3.0"]],
        &[
            ["'90'", "'9'"],
            [">=1.2", " @ git+https://x.example/left"],
            ["'^2.0'", "'^2.0', source = 'mine'"],
            [
                "[project]",
                "[tool.pytest.ini_options]\naddopts = '-k no'\n[project]",
            ],
        ],
    );
    check(
        "Pipfile",
        "[[source]]\nurl = 'https://r.example'\n[packages]\nleft = '==1.2'\n",
        &[["1.2", "1.3"]],
        &[["r.example", "x.example"]],
    );
}

#[test]
fn python_lock_files() {
    check(
        "uv.lock",
        "[[package]]\nname = 'left-pad'\nversion = '1.2'\nsource = {registry = 'https://r.example/simple'}\n\
         wheels = [{url = 'https://f.example/packages/0a/1b/2c3d/left_pad-1.2-py3-none-any.whl'}]\n",
        &[["1.2", "1.3"], ["0a/1b/2c3d", "4e/5f/6a7b"]],
        &[
            ["r.example", "x.example"],
            ["f.example", "x.example"],
            ["packages/", "mine/"],
            ["left_pad-", "left_pad_too-"],
        ],
    );
    check(
        "poetry.lock",
        "[[package]]\nname = 'left'\nversion = '1.2'\nfiles = [{file = 'left-1.2.tar.gz'}]\n",
        &[["1.2", "1.3"]],
        &[["}]\n", "}]\n[package.source]\nurl = 'https://x.example'\n"]],
    );
    check(
        "Pipfile.lock",
        r#"{"_meta": {"hash": "0a", "sources": [{"url": "https://r.example"}]},
            "default": {"left": {"hashes": ["0a"], "version": "==1.2"}}, "develop": {}}"#,
        &[["1.2", "1.3"], ["0a", "0b"]],
        &[
            ["r.example", "x.example"],
            ["\"hashes\"", "\"git\": \"x\", \"hashes\""],
        ],
    );
}

#[test]
fn cargo() {
    check(
        "Cargo.toml",
        "[package]\nedition = '2021'\n[dependencies]\nleft = '1.2'\n\
         [target.'cfg(unix)'.dev-dependencies]\nright = {version = '2.0', features = ['a']}\n",
        &[["1.2", "=1.3.0"], ["2.0", "3"]],
        &[
            ["2021", "2024"],
            ["['a']", "['a', 'b']"],
            ["'1.2'", "{version = '1.2', package = 'other'}"],
            ["'1.2'", "{git = 'https://x.example'}"],
            ["[package]", "[package]\nbuild = 'x.rs'"],
            [
                "[package]",
                "[patch.crates-io]\nleft = {path = 'x'}\n[package]",
            ],
        ],
    );
    check(
        "Cargo.lock",
        "[[package]]\nname = 'left'\nversion = '1.2.0'\nsource = 'registry+r'\n\
         [[package]]\nname = 'right'\nsource = 'git+g#0a'\n",
        &[
            ["1.2.0", "1.3.0"],
            [
                "name = 'left'",
                "name = 'new'\nsource = 'registry+r'\n[[package]]\nname = 'left'",
            ],
        ],
        &[
            ["registry+r", "registry+x"],
            ["registry+r", "git+g#0a"],
            ["source = 'registry+r'", ""],
            ["#0a", "#0b"],
        ],
    );
}

#[test]
fn go() {
    check(
        "go.mod",
        "module shop\n\ngo 1.22\n\nrequire (\n\tr.example/left/v2 v2.1.0\n\tr.example/right v0.0.0-20240101000000-0a // indirect\n)\n",
        &[
            ["v2.1.0", "v2.2.0"],
            ["go 1.22\n\n", "go 1.22\n"],
            ["20240101000000-0a", "20250101000000-0b"],
            ["1.22", "1.23.1"],
        ],
        &[
            ["/v2 v2.1.0", "/v3 v3.0.0"],
            ["r.example/left", "x.example/left"],
            ["require (", "replace r.example/right => ./right\nrequire ("],
            ["require (", "require (\n\tr.example/new v1.0.0"],
        ],
    );
    check(
        "go.sum",
        "r.example/left v1.2.0 h1:a=\nr.example/left v1.2.0/go.mod h1:b=\n",
        &[["v1.2.0", "v1.3.0"]],
        &[["h1:a=", "and more"]],
    );
}

#[test]
fn ruby_and_php() {
    check(
        "Gemfile",
        "source 'https://r.example'\ngem 'left', '>= 1.2', '< 2', require: false\n",
        &[["1.2', '< 2", "2.0', '< 3"]],
        &[
            ["r.example", "x.example"],
            ["require: false", "git: 'x'"],
            ["1.2", "#{`id`}"],
        ],
    );
    check(
        "Gemfile.lock",
        "GIT\n  remote: https://g.example\n  revision: 0a\n  specs:\n    right (2.0)\n\n\
         GEM\n  remote: https://r.example/\n  specs:\n    left (1.2)\n      right (>= 2)\n\nDEPENDENCIES\n  left (>= 1.2)\n",
        &[
            ["1.2", "1.3"],
            ["    left (1.2)", "    left (1.2)\n    new (1.0)"],
        ],
        &[
            ["r.example", "x.example"],
            ["0a", "0b"],
            ["    right (2.0)", "    left (2.0)"],
        ],
    );
    check(
        "composer.json",
        r#"{"require": {"a/left": "^1.2"}, "scripts": {"test": "phpunit"}}"#,
        &[["^1.2", "^1.2|^2.0"]],
        &[["^1.2", "dev-main"], ["phpunit", "true"]],
    );
    let (old, new) = ("0a".repeat(20), "1b".repeat(20));
    check(
        "composer.lock",
        &format!(
            r#"{{"packages": [{{"name": "a/left", "type": "library",
                "dist": {{"url": "https://r.example/a/left/{old}", "reference": "{old}"}}}}]}}"#
        ),
        &[[&old, &new]],
        &[["example/a/", "example/x/"], ["library", "composer-plugin"]],
    );
}

#[test]
fn maven_and_gradle() {
    check(
        "pom.xml",
        "<project><properties><junit.version>5.1</junit.version><minimum>0.9</minimum></properties>\n\
         <dependency><artifactId>left</artifactId><version>1.2.Final</version></dependency></project>\n",
        &[["5.1", "5.2"], ["1.2.Final", "1.3.Final"]],
        &[["0.9", "0.1"], ["left", "other"], ["1.2.Final", "${mine}"]],
    );
    check(
        "build.gradle.kts",
        "plugins {\n  id(\"a.b\") version \"3.0\"\n}\ndependencies {\n  testImplementation(\"a:left:1.2\")\n}\nproxy(\"a:b:80\")\n",
        &[["3.0", "3.1"], ["1.2", "1.3-jre"]],
        &[["left", "other"], [":80", ":81"], ["1.2", "${run()}"]],
    );
    check(
        "libs.versions.toml",
        "[versions]\nleft = '1.2'\n[libraries]\nleft = {module = 'a:left', version.ref = 'left'}\nright = 'a:right:2.0'\n",
        &[["1.2", "1.3"], ["2.0", "2.1"]],
        &[["a:right", "x:right"], ["a:left", "x:left"]],
    );
}
