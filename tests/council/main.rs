//! The council: who sits, what they see, what their answers come to, and the models behind them.

mod aggregation;
mod briefing;
mod chair;
mod evaluation;
mod failures;
mod gate;
mod grounding;
mod llama;
mod models;
mod one_member;
mod programs;
mod seating;
mod settings;
mod support;
mod wire;

#[test]
#[ignore = "needs ../shared"]
fn against_the_descriptions() {
    yoke_testkit::descriptions::play_again(&["gate::"]);
}
