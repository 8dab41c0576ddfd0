#!/usr/bin/env bash
# Counts the gate's jobs, requests and commits on the GitHub stand-in: benches/tenancy.sh [PULLS HOURS]...
# First for one pull request's life, then for each day, in which PULLS are opened over HOURS.
set -euo pipefail
cd "$(dirname "$0")/.."
[ $# -gt 0 ] || set -- 50 8 20 2

cargo test -q --test gate -- --nocapture tenancy::one_pull
while [ $# -ge 2 ]; do
  YOKE_DAY_PULLS=$1 YOKE_DAY_HOURS=$2 cargo test -q --test gate -- --nocapture tenancy::a_day
  shift 2
done
