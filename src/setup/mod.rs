//! Looking after a repository: trying Yoke, installing it, and checking the installation or a release.

pub(crate) mod action_ref;
pub(crate) mod demo;
pub(crate) mod doctor;
pub(crate) mod gitea;
pub(crate) mod init;
pub(crate) mod instructions;
pub(crate) mod preflight;
pub(crate) mod protection;
pub(crate) mod replay;
pub(crate) mod rule_pages;
pub(crate) mod settings;
mod workflow_file;
pub(crate) mod workflows;
