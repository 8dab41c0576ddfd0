//! From a plan to merged work, with scripted agents that really edit files, and real test runners.
#![cfg(target_os = "linux")]

mod cheats;
mod crashes;
mod features;
mod honest;
mod hooks;
mod interruptions;
mod issues;
mod publishing;
mod repositories;
mod retrofit;
mod settings;
mod slips;
mod story_loop;
mod support;
mod uncommitted;
mod unproven;
mod walking;
