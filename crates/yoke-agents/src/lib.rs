//! Has coding agents plan and build, and believes nothing that they report.

pub mod context;
pub mod deliver;
pub mod discover;
pub mod draft;
mod feedback;
pub mod grill;
pub mod hook;
pub mod new;
pub mod project;
pub mod retrofit;
pub mod runner;
pub mod walk;
