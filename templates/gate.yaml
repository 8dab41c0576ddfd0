# yaml-language-server: $schema=https://raw.githubusercontent.com/org/yoke-action/v1/schema/gate.schema.json
#
# Yoke's settings. Every key is optional, and docs/settings.md has the defaults. A pull request is judged
# by this file as the default branch has it. `yoke doctor` checks it; `yoke replay` tries it on history.

# `advisory` reports the same and blocks nothing.
mode: enforce

approval:
  # `on-risk` lets a low-risk change with no warning pass without a person.
  required: always
  # `admin` or `write` lets authors with that permission approve their own work. Agents often act
  # under their owner's login, so change this only if nobody else could approve.
  author: never

prove:
  # `true` keeps a change that needs tests pending until their evidence is there.
  required: true

work:
  # `true` bounces a pull request that names no work item.
  required: false
  # The issues that a pull request closes are its plan, if a maintainer wrote or labelled them.
  issues: true

secrets:
  # Globs of files that are not scanned.
  exclude: []
