//! From an idea to a plan, with scripted agents: `yoke new`, `yoke prd draft`, `yoke grill` and `yoke discover`.

mod discover;
mod draft;
#[cfg(target_os = "linux")]
mod grill;
mod new;
