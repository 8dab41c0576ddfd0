//! From an idea to a plan, with scripted agents: `yoke new`, `yoke prd draft`, `yoke grill` and `yoke discover`.

mod discover;
mod draft;
#[cfg(target_os = "linux")]
mod grill;
mod new;

#[test]
#[ignore = "needs ../shared"]
fn against_the_descriptions() {
    yoke_testkit::descriptions::play_again(&["discover::without_a_terminal"]);
}
