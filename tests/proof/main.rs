//! The test proof, the `verify` commands, the QA member and the evidence, through the binary.

mod checkout;
mod corpus;
mod criteria;
mod gate;
mod init;
mod qa;
mod reports;
mod running;
mod stacks;
mod support;
mod workspaces;
