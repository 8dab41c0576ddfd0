//! Work items: PRDs, Herder plans, the one view of them, and what the gate holds a change to.

mod backlog;
mod binding;
mod features;
mod git;
mod herder_commands;
mod herder_gate;
mod herder_rules;
mod merging;
mod policy;
mod prd_gate;
mod prd_rules;
mod real;
mod saved;
mod scope;
mod split;
mod support;
mod unreadable;
mod view;
