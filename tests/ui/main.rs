//! The UI member: which pages it visits, how it judges evidence, and the real thing in real browsers.

mod approval;
mod browser;
mod gate;
mod images;
mod judging;
mod routes;
mod serving;
mod settings;
mod support;
