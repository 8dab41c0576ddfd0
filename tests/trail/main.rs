//! Cloverleaf's documents and Yoke's trail: planning locally, what the gate writes, reading and verifying it.

mod conformance;
mod decisions;
mod discovery;
mod files;
mod fold;
mod history;
mod legacy;
mod reading;
mod report;
mod rules;
mod support;
mod tampering;
mod tasks;
mod written;
