//! Planned work in each of its formats, and the record of what became of it.

pub mod source;
pub mod trail;
pub mod work;
