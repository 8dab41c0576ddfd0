//! Seeded histories against the real reconcile, on a forge in memory.
//!
//! People push, comment, edit, review and merge, while gate runs start late or never, overlap, and
//! die between any two requests. The world keeps its own account of what each person saw and meant,
//! and the gate's green is held against that. Each seed has one of the ways of working in `setting`.

mod forge;
mod repository;
mod rule;
mod runs;
mod setting;
mod world;

use repository::{Repository, Version};
use runs::{Run, SharedWorld, run_alone};
use std::ops::Range;
use std::sync::{Arc, Mutex};
use world::{World, check_that_it_can_pass};
use yoke_core::domain::Login;
use yoke_plans::trail::{Event, RecordedCommand, Route};

const QUICK_HISTORIES: u64 = 50;
const ALL_HISTORIES: u64 = 500;
const STEPS: usize = 120;

#[test]
fn green_stands_only_on_an_approved_passing_change() {
    simulate(0..QUICK_HISTORIES);
}

#[test]
#[ignore = "takes minutes"]
fn green_stands_only_on_an_approved_passing_change_in_many_more_histories() {
    simulate(QUICK_HISTORIES..ALL_HISTORIES);
}

#[test]
fn with_an_unattended_rule_green_stands_on_that_or_on_an_approval() {
    simulate(rule::FIRST_SEED..rule::FIRST_SEED + QUICK_HISTORIES);
}

fn simulate(seeds: Range<u64>) {
    let has_rule = seeds.start >= rule::FIRST_SEED;
    let mut by_rule = 0;
    let histories = seeds.clone().count();
    let (mut greens, mut merges, mut races) = (0, 0, 0);
    // A repository keeps every object in memory, so each serves only so many histories.
    let seeds = Vec::from_iter(seeds);
    for seeds in seeds.chunks(100) {
        let repository = repository();
        for seed in seeds {
            let shared = Arc::new(Mutex::new(World::new(&repository, *seed)));
            play(&shared);
            settle(&shared);
            check_that_it_can_pass(&shared);

            let world = shared.lock().unwrap();
            greens += world.greens;
            races += world.races;
            by_rule += world.rule.uses;
            for (_, line) in &world.record {
                if matches!(
                    line.event,
                    Event::Merge {
                        route: Route::Approved,
                        ..
                    }
                ) {
                    merges += 1;
                }
            }
        }
    }
    // A simulation in which nothing turns green, merges or races would prove nothing.
    println!("{greens} greens, {merges} merges, {races} races, {by_rule} greens by the rule");
    assert_eq!(by_rule > histories / 10, has_rule);
    assert!(greens > histories && merges > histories / 40 && races > histories / 4);
}

/// Shows each version to the gate once, to learn its fingerprint.
fn repository() -> Arc<Repository> {
    let mut repository = Arc::new(Repository::new());
    for version in Version::all() {
        let mut world = World::new(&repository, 1);
        world.push(version.diff);
        world.edit_text(version.text);
        let shared = Arc::new(Mutex::new(world));
        run_alone(&shared);
        let fingerprint = shared.lock().unwrap().record[0].1.fingerprint.clone();
        drop(shared);
        let fingerprints = &mut Arc::get_mut(&mut repository).unwrap().fingerprints;
        assert_eq!(fingerprints.insert(fingerprint, version), None);
    }
    repository
}

fn play(shared: &SharedWorld) {
    let mut random = shared.lock().unwrap().random.fork();
    let mut runs: Vec<Run> = Vec::new();
    for _ in 0..STEPS {
        match random.u8(..10) {
            0..=2 => shared.lock().unwrap().someone_acts(),
            3 | 4 if runs.len() < 3 => runs.push(Run::start(shared)),
            _ if runs.is_empty() => shared.lock().unwrap().tick(),
            5 if random.u8(..4) == 0 => runs.swap_remove(random.usize(..runs.len())).kill(),
            _ => {
                // Short steps find narrow races, and long ones let runs end.
                let most = if random.bool() { 4 } else { 20 };
                let run = runs.swap_remove(random.usize(..runs.len()));
                runs.extend(run.step(random.usize(1..=most)));
            }
        }
    }
    runs.into_iter().for_each(Run::finish);
}

/// One undisturbed run makes all right, and another changes nothing.
fn settle(shared: &SharedWorld) {
    shared.lock().unwrap().is_out_of_requests = false;
    run_alone(shared);
    // A status that is right already is not posted again. A run must then give the very same.
    let inherited = shared.lock().unwrap().take_status_of_another_version();
    if let Some(status) = inherited {
        run_alone(shared);
        let world = shared.lock().unwrap();
        assert_eq!(world.status(&world.pull.head), Some(&status), "{world}");
    }
    let before = {
        let world = shared.lock().unwrap();
        world.check_settled();
        check_trail(&world);
        (world.record.len(), world.comments.len(), world.is_green())
    };
    run_alone(shared);
    let world = shared.lock().unwrap();
    let after = (world.record.len(), world.comments.len(), world.is_green());
    assert_eq!(after, before, "a second run changed something\n{world}");
}

/// Nothing is lost or doubled.
fn check_trail(world: &World) {
    let commands = world
        .record
        .iter()
        .filter_map(|(_, line)| match &line.event {
            Event::Command {
                source, command, ..
            } => Some((source.as_str(), command)),
            _ => None,
        });
    let commands: Vec<_> = commands.collect();
    let sources: std::collections::HashSet<_> =
        commands.iter().map(|(source, _)| *source).collect();
    assert_eq!(
        sources.len(),
        commands.len(),
        "a command is recorded twice\n{world}"
    );
    for id in world.holds_still_shown() {
        let recorded = |(source, said): &(&str, &RecordedCommand)| {
            *source == format!("comment/{id}") && **said != RecordedCommand::Approve
        };
        assert!(
            commands.iter().any(recorded) || world.pull.merge.is_some(),
            "comment {id} is lost\n{world}"
        );
    }
    let merges: Vec<_> = world
        .record
        .iter()
        .filter(|(_, line)| matches!(line.event, Event::Merge { .. }))
        .collect();
    assert_eq!(
        merges.len(),
        usize::from(world.pull.merge.is_some()),
        "the merge is lost or doubled\n{world}"
    );
    if let Some((_, line)) = merges.first() {
        let Event::Merge {
            route, approvers, ..
        } = &line.event
        else {
            unreachable!()
        };
        // The text may change between the last run and the merge; the line says which version it is about.
        let version = world
            .version_of(line)
            .filter(|version| version.diff == world.version.diff);
        let approved =
            |login: &Login| version.is_some_and(|version| world.ever_approved(login, version));
        assert!(
            approvers.iter().all(approved),
            "an approval is invented\n{world}"
        );
        assert!(
            *route != Route::Approved || (!approvers.is_empty() && world.version.may_pass()),
            "a bypass reads as approved\n{world}"
        );
        assert!(
            *route != Route::Unattended
                || version.is_some_and(|it| world.rule.covers(&line.head, it)),
            "a merge reads as unattended\n{world}"
        );
    }
}
