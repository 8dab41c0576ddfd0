//! The forge clients, against the GitHub stand-in and a real Gitea.
//!
//! What the gate shows is tested through the binary. Each promise of the `Forge` trait is also tested
//! on the client itself, since one run of the gate reaches only a few of them.

mod artifacts;
mod commits;
mod connection;
mod faults;
mod fetch;
mod gitea;
mod gitea_gate;
mod gitea_issues;
mod gitea_journey;
mod gitea_server;
mod identity;
mod reading;
mod support;
