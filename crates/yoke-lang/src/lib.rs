//! What Yoke knows about programming languages, their test runners and the runners' reports.
pub mod report;

pub mod workspace;
