//! One job's share of a proof that several jobs make.

use super::evidence::ARTIFACT;
use serde::{Deserialize, Serialize};
use std::collections::BTreeSet;
use std::str::FromStr;

/// The gate fetches an artifact for each shard.
pub const MAX_SHARDS: u8 = 64;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    /// From 1.
    index: u8,
    count: u8,
}

impl Shard {
    /// A proof that one job makes.
    pub const WHOLE: Self = Self { index: 1, count: 1 };

    /// Whether the stack at `position`, from 0, is dealt to this shard.
    pub fn takes(self, position: usize) -> bool {
        position % usize::from(self.count) + 1 == usize::from(self.index)
    }

    /// The first shard also runs all that belongs to no stack.
    pub fn is_first(self) -> bool {
        self.index == 1
    }

    /// What its evidence says of itself. `None` if it is the whole proof.
    pub fn mark(self) -> Option<Shards> {
        (self != Self::WHOLE).then(|| Shards {
            held: [self.index].into(),
            count: self.count,
        })
    }
}

impl FromStr for Shard {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        if let Some((index, count)) = text.split_once('/')
            && let (Ok(index), Ok(count)) = (index.trim().parse(), count.trim().parse())
            && (1..=count).contains(&index)
            && count <= MAX_SHARDS
        {
            return Ok(Self { index, count });
        }
        Err(format!(
            "write I/N, such as 2/4, with I from 1 to N and N at most {MAX_SHARDS}"
        ))
    }
}

/// Which shards a piece of evidence holds, and how many make the whole.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Shards {
    pub held: BTreeSet<u8>,
    pub count: u8,
}

impl Shards {
    pub fn missing(&self) -> Vec<u8> {
        let all = 1..=self.count;
        all.filter(|index| !self.held.contains(index)).collect()
    }
}

/// The first shard's artifact has the name of a whole proof's, so the gate starts there.
pub fn artifact(index: u8) -> String {
    match index {
        1 => ARTIFACT.to_owned(),
        _ => format!("{ARTIFACT}-{index}"),
    }
}
