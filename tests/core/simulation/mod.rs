//! Seeded histories against the decision core.
//!
//! People push, comment, edit, review and merge, while gate runs start late or never, overlap, and
//! die between any two steps. The world keeps its own account of what each person saw and meant,
//! and the gate's green is held against that.

mod run;
mod world;

use run::Run;
use world::{Version, World};
use yoke_plans::trail::{Event, RecordedCommand, Route};

const HISTORIES: u64 = 2000;
const STEPS: usize = 120;

#[test]
fn green_stands_only_on_an_approved_passing_change() {
    let (mut greens, mut merges, mut races) = (0, 0, 0);
    for seed in 0..HISTORIES {
        let mut world = World::new(seed);
        let mut runs: Vec<Run> = Vec::new();
        for _ in 0..STEPS {
            match world.random.u8(..10) {
                0..=2 => world.someone_acts(),
                3 | 4 if runs.len() < 3 => runs.push(Run::default()),
                _ if runs.is_empty() => world.tick(),
                5 if world.random.u8(..4) == 0 => {
                    drop(runs.swap_remove(world.random.usize(..runs.len())))
                }
                _ => {
                    let index = world.random.usize(..runs.len());
                    if (0..world.random.u8(1..5)).any(|_| !runs[index].step(&mut world)) {
                        runs.swap_remove(index);
                    }
                }
            }
        }
        for run in runs {
            run.finish(&mut world);
        }
        Run::default().finish(&mut world);
        world.check_settled();
        check_trail(&world);

        let settled = (world.record.len(), world.comments.len(), world.is_green());
        Run::default().finish(&mut world);
        assert_eq!(
            (world.record.len(), world.comments.len(), world.is_green()),
            settled,
            "a second run changed something\n{world}"
        );

        world.check_that_it_can_pass();
        greens += world.greens;
        races += world.races;
        merges += usize::from(world.record.iter().any(|(_, line)| {
            matches!(
                line.event,
                Event::Merge {
                    route: Route::Approved,
                    ..
                }
            )
        }));
    }
    // A simulation in which nothing turns green, merges or races would prove nothing.
    assert!(
        greens > 2000 && merges > 50 && races > 500,
        "{greens} greens, {merges} merges, {races} races"
    );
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
        let version =
            Version::of(&line.fingerprint).filter(|version| version.has_diff_of(world.version()));
        let approved =
            |login: &String| version.is_some_and(|version| world.ever_approved(login, version));
        assert!(
            approvers.iter().all(approved),
            "an approval is invented\n{world}"
        );
        assert!(
            *route != Route::Approved || (!approvers.is_empty() && world.version().may_pass()),
            "a bypass reads as approved\n{world}"
        );
    }
}
