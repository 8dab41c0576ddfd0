//! The secret scan: as a check, as `yoke secrets`, and as a mask.

mod applications;
mod archives;
mod change;
mod command;
mod encodings;
mod exemptions;
mod generate;
mod history;
mod keys;
mod reported;
mod rules;
mod staged;
mod support;
mod syntax;
