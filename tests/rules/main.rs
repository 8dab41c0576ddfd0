//! A team's own rules, without a forge: severities, kinds of change, `extends`, `explain` and `replay`.

mod bumps;
mod explain;
mod extends;
mod kinds;
mod severities;
mod support;
