//! Getting started: `yoke init`, `yoke doctor`, `yoke replay`, and the files that users write.

mod action;
mod doctor;
mod gitea;
mod init;
mod journey;
mod on_a_runner;
mod preflight;
mod replay;
mod samples;
mod saved;
mod support;
mod toolchains;
mod upgrade;
