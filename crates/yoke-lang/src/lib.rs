//! What Yoke knows about programming languages, their test runners and the runners' reports.

mod bump;
pub mod files;
pub mod idioms;
pub mod language;
mod policy;
pub mod report;
pub mod requirement;
pub mod runner;
pub mod shell;
pub mod syntax;
mod test_settings;
pub mod tool_settings;
pub mod toolchain;
pub mod workspace;

pub use bump::{DependencyFile, Rise};
pub use files::{is_build_file, is_lock_file, is_manifest};
pub use language::{LANGUAGES, Language};
pub use policy::{KnownLanguages, any_language, preset, preset_names};
pub use syntax::{Block, Code, Outline, SourceFile};
pub use test_settings::{holds_test_settings, restore_test_settings, written};
