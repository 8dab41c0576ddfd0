//! The sweep for long words, which every vendor's token and every encoded text is.
//!
//! Each block of 64 bytes becomes bit masks, sixteen bytes at a time; shifts then
//! find runs without a branch. It costs the same for any number of rules, where a literal search
//! for some 400 short prefixes would stop at every few bytes.

use wide::u8x16;

#[derive(Clone, Copy)]
pub(super) enum Mark {
    /// A letter or digit after a byte that is neither, with 16 bytes of a token from there on.
    Word,
    /// A `%` or `\` in such a run.
    Escape,
    /// Eight bytes of a token with zeros between them: UTF-16.
    Wide,
    /// A `(` after a letter or digit.
    Call,
}

#[derive(Clone, Copy, Default)]
struct Masks {
    alphanumeric: u64,
    token: u64,
    escape: u64,
    zero: u64,
    bracket: u64,
}

/// Visits the marks of each kind in order.
pub(super) fn each(text: &[u8], mut visit: impl FnMut(Mark, usize)) {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);
    let mut this = masks(blocks.first().unwrap_or(&last));
    // What the block before carries over: its last bit, and the runs that reach into this one.
    let mut after_alphanumeric = 0;
    let mut carried_runs = 0;
    for index in 0..=blocks.len() {
        let next = if index < blocks.len() {
            masks(blocks.get(index + 1).unwrap_or(&last))
        } else {
            Masks::default()
        };
        let offset = index * 64;
        let token = join(this.token, next.token);

        let long_starts = run_starts(token, [1, 2, 4, 8]);
        let word_starts = this.alphanumeric & !(this.alphanumeric << 1 | after_alphanumeric);
        visit_bits(long_starts & word_starts, Mark::Word, offset, &mut visit);

        let long_runs = spread_over_16(long_starts);
        let escapes = this.escape & (long_runs as u64 | carried_runs);
        visit_bits(escapes, Mark::Escape, offset, &mut visit);

        let calls = this.bracket & (this.alphanumeric << 1 | after_alphanumeric);
        visit_bits(calls, Mark::Call, offset, &mut visit);

        if this.zero != 0 {
            let before_zero = token & (join(this.zero, next.zero) >> 1);
            visit_bits(
                run_starts(before_zero, [2, 4, 8]),
                Mark::Wide,
                offset,
                &mut visit,
            );
        }
        after_alphanumeric = this.alphanumeric >> 63;
        carried_runs = (long_runs >> 64) as u64;
        this = next;
    }
}

#[inline]
fn visit_bits(mut bits: u64, mark: Mark, offset: usize, visit: &mut impl FnMut(Mark, usize)) {
    while bits != 0 {
        visit(mark, offset + bits.trailing_zeros() as usize);
        bits &= bits - 1;
    }
}

/// The bits of the low block from which a run goes on. Each of `shifts` doubles its length.
#[inline]
fn run_starts<const N: usize>(mut bits: u128, shifts: [u32; N]) -> u64 {
    for shift in shifts {
        bits &= bits >> shift;
    }
    bits as u64
}

/// Each bit of `starts`, with the 15 after it.
#[inline]
fn spread_over_16(starts: u64) -> u128 {
    let mut bits = u128::from(starts);
    for shift in [1, 2, 4, 8] {
        bits |= bits << shift;
    }
    bits
}

fn join(low: u64, high: u64) -> u128 {
    u128::from(low) | u128::from(high) << 64
}

fn masks(block: &[u8; 64]) -> Masks {
    let mut masks = Masks::default();
    for (bytes, shift) in block.as_chunks::<16>().0.iter().zip([0, 16, 32, 48]) {
        let bytes = u8x16::from(*bytes);
        let lowered = bytes | u8x16::splat(0x20);
        let alphanumeric = within(lowered, b'a', b'z') | within(bytes, b'0', b'9');
        let escape = equal(bytes, b'%') | equal(bytes, b'\\');
        let joiner = within(bytes, b'-', b'/') | equal(bytes, b'_') | equal(bytes, b'+');
        masks.alphanumeric |= bits(alphanumeric) << shift;
        masks.token |= bits(alphanumeric | escape | joiner) << shift;
        masks.escape |= bits(escape) << shift;
        masks.bracket |= bits(equal(bytes, b'(')) << shift;
        masks.zero |= bits(equal(bytes, 0)) << shift;
    }
    masks
}

#[inline]
fn equal(bytes: u8x16, byte: u8) -> u8x16 {
    bytes.simd_eq(u8x16::splat(byte))
}

#[inline]
fn within(bytes: u8x16, first: u8, last: u8) -> u8x16 {
    // A byte below `first` wraps round to a large offset, so one comparison does for both ends.
    let offset = bytes - u8x16::splat(first);
    offset.min(u8x16::splat(last - first)).simd_eq(offset)
}

#[inline]
fn bits(lanes: u8x16) -> u64 {
    lanes.to_bitmask().into()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_word_is_found_wherever_it_crosses_a_block() {
        for at in 0..140 {
            for (length, expected) in [(15, vec![]), (16, vec![at]), (90, vec![at])] {
                let text = " ".repeat(at) + &"a".repeat(length);
                let mut found = Vec::new();
                each(text.as_bytes(), |_, start| found.push(start));
                assert_eq!(found, expected, "{length} at {at}");
            }
        }
    }
}
