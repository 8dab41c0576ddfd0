//! The gate's stories, through the real binary and the GitHub stand-in.

mod any_ci;
mod approval;
mod approvers;
mod arrivals;
mod authors;
mod commands;
mod council;
mod doubt;
mod enforce;
mod evidence;
mod extends;
mod faults;
mod fetching;
mod folding;
mod histories;
mod issues;
mod large;
mod leaks;
mod lines;
mod moved;
mod payloads;
mod pinned;
mod plans;
mod posting;
mod released;
mod runs;
mod scale;
mod stacks;
mod stand_in;
mod state;
mod story;
mod summary;
mod sweeping;
mod tenancy;
mod unattended;

#[test]
#[ignore = "needs ../shared"]
fn against_the_descriptions() {
    // These repeat the other stories' requests many times over.
    let repeats = ["histories::", "tenancy::so_does", "tenancy::a_day"];
    yoke_testkit::descriptions::play_again(repeats.map(|name| ["--skip", name]).as_flattened());
}
