//! Runs of the real gate that go forward one request at a time.
//!
//! Each has a thread, but only one thread is ever at work, so a seed always gives the same history.

use super::forge::MemoryForge;
use super::world::World;
use std::sync::mpsc::{Receiver, Sender, channel};
use std::sync::{Arc, Mutex};
use std::thread::JoinHandle;
use yoke_council::provider::Models;
use yoke_forge::OutOfAllowance;
use yoke_gate::{Gate, reconcile};

pub(super) type SharedWorld = Arc<Mutex<World>>;

/// The side of a run that its forge holds.
pub(super) struct Leash {
    /// How many more requests it may make. Once this is closed, the run is dead.
    pub grants: Receiver<usize>,
    pub waits: Sender<()>,
}

pub(super) struct Run {
    grants: Sender<usize>,
    waits: Receiver<()>,
    thread: JoinHandle<()>,
}

impl Run {
    pub(super) fn start(world: &SharedWorld) -> Self {
        let (grant_sender, grants) = channel();
        let (waits, wait_receiver) = channel();
        let world = Arc::clone(world);
        let thread = std::thread::spawn(move || {
            run_gate(&MemoryForge::new(world, Some(Leash { grants, waits })));
        });
        wait_receiver.recv().unwrap();
        Self {
            grants: grant_sender,
            waits: wait_receiver,
            thread,
        }
    }

    /// Lets it make that many requests. Gives it back unless it has ended.
    pub(super) fn step(self, requests: usize) -> Option<Self> {
        self.grants.send(requests).unwrap();
        if self.waits.recv().is_ok() {
            return Some(self);
        }
        self.thread.join().unwrap();
        None
    }

    pub(super) fn finish(self) {
        assert!(self.step(500).is_none(), "a run does not end");
    }

    /// No further request of it reaches the forge.
    pub(super) fn kill(self) {
        drop(self.grants);
        self.thread.join().unwrap();
    }
}

/// A whole run, with nothing happening meanwhile.
pub(super) fn run_alone(world: &SharedWorld) {
    run_gate(&MemoryForge::new(Arc::clone(world), None));
}

fn run_gate(forge: &MemoryForge) {
    let outcome = reconcile(&Gate::new(forge, &Ok(Models::default())), 1);
    if let Err(error) = outcome {
        assert!(forge.is_dead() || error.is::<OutOfAllowance>(), "{error:#}");
    }
}
