//! Planned work in each of its formats, and the record of what became of it.

mod shape;
pub mod source;
pub mod trail;
pub mod work;
