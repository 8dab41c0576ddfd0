//! What every other crate builds on: the shared types, input, processes, git, settings and output formats.

pub mod change;
pub mod domain;
pub mod input;
pub mod output;
pub mod policy;
pub mod process;
pub mod rules;
