//! The test proof, the `verify` commands, the QA member and the evidence, through the binary.

mod baseline;
mod checkout;
mod corpus;
mod criteria;
mod gate;
mod honest;
mod init;
mod line_states;
mod measuring;
mod mutants;
mod not_pinned;
mod qa;
mod reading;
mod red;
mod reports;
mod revert;
mod running;
mod stacks;
mod support;
mod syntax;
mod unrun;
mod workspaces;
