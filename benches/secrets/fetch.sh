#!/usr/bin/env bash
# Unpacks the real code that the secret scan is measured on. Usage: fetch.sh FOLDER
set -euo pipefail
mkdir -p "$1/packed"
cd "$1"

# fetch SET REGISTRY NAME@VERSION...
fetch() {
  local set=$1 registry=$2 package folder
  shift 2
  for package in "$@"; do
    folder=$set/${package//\//-}
    [ -d "$folder" ] && continue
    rm -f packed/*
    case $registry in
      pypi) pip download -q --no-deps --no-binary "${package%@*}" -d packed "${package/@/==}" ;;
      npm) npm pack --silent --pack-destination packed "$package" >/dev/null ;;
      crates)
        CARGO_HOME=$PWD/cargo cargo info -q "$package" >/dev/null
        cp cargo/registry/cache/*/"${package/@/-}.crate" packed
        ;;
    esac
    mkdir -p "$folder"
    tar -xzf packed/* -C "$folder" --strip-components 1
  done
}

fetch corpus pypi django@5.1.4 moto@5.0.25 paramiko@3.5.0 requests@2.32.3
fetch corpus npm typescript@5.7.2 swagger-ui-dist@5.18.2 stripe@17.5.0
fetch corpus crates tokio@1.42.0 openssl@0.10.68 reqwest@0.12.9

# Whoever tunes the scan on one of these replaces it here.
fetch untuned pypi httpx@0.28.1 redis@5.2.1 starlette@0.45.2 tornado@6.4.2
fetch untuned npm passport@0.7.0 sequelize@6.37.5 nodemailer@6.9.16
fetch untuned crates axum@0.8.1 diesel@2.2.6 hyper@1.5.2

# Large generated JSON, and minified code.
fetch generated pypi botocore@1.35.90
fetch generated npm @mdn/browser-compat-data@5.6.26 plotly.js-dist-min@2.35.3 monaco-editor@0.52.2

mkdir -p five
cp corpus/requests@*/{src/requests/{api,auth,models}.py,README.md} corpus/tokio@*/Cargo.toml five
