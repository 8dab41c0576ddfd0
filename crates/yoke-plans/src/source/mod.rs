//! The formats in which a repository can plan its work.

pub mod cloverleaf;
pub mod herder;
pub mod prd;
