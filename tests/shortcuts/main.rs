//! The `shortcut/` rules, with no test runner: the pairs in `cases/`, and what holds for every rule.

mod corpus;
mod findings;
