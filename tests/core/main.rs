//! The gate's core and the parts that everything shares, without a forge.

mod change;
mod commands;
mod demo;
mod doubt;
mod layers;
mod log;
mod messages;
mod reports;
mod settings;
mod simulation;
