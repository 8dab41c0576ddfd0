//! The council: who reviews, what they see, what their answers come to, and the models behind them.

mod aggregation;
mod chair;
mod citations;
mod context;
mod dropped;
mod evaluation;
mod failures;
mod gate;
mod llama;
mod membership;
mod models;
mod one_member;
mod programs;
mod prompts;
mod settings;
mod spending;
mod support;
mod wire;
