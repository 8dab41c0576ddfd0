//! Cloverleaf's documents and Yoke's trail: planning locally, what the gate writes, reading and verifying it.

mod conformance;
mod decisions;
mod discovery;
mod files;
mod fold;
mod history;
mod legacy;
mod reading;
mod report;
mod rules;
mod support;
mod tampering;
mod tasks;
mod written;

#[test]
#[ignore = "needs ../shared"]
fn against_the_descriptions() {
    yoke_testkit::descriptions::play_again(&["fold::"]);
}
