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
}

#[derive(Clone, Copy, Default)]
struct Masks {
    alphanumeric: u64,
    token: u64,
    escape: u64,
    zero: u64,
}

/// Visits the marks of each kind in order.
pub(super) fn each(text: &[u8], mut visit: impl FnMut(Mark, usize)) {
    let (blocks, rest) = text.as_chunks::<64>();
    let mut last = [b' '; 64];
    last[..rest.len()].copy_from_slice(rest);
    let block = |index: usize| masks(blocks.get(index).unwrap_or(&last));
    let (mut this, mut after_alphanumeric, mut covered_on) = (block(0), 0, 0);
    for index in 0..=blocks.len() {
        let next = if index < blocks.len() {
            block(index + 1)
        } else {
            Masks::default()
        };
        let mut emit = |mark, mut bits: u64| {
            while bits != 0 {
                visit(mark, index * 64 + bits.trailing_zeros() as usize);
                bits &= bits - 1;
            }
        };
        let token = join(this.token, next.token);
        let long = [1, 2, 4, 8]
            .iter()
            .fold(token, |bits, shift| bits & (bits >> shift)) as u64;
        emit(
            Mark::Word,
            long & this.alphanumeric & !(this.alphanumeric << 1 | after_alphanumeric),
        );
        let covered = [1, 2, 4, 8]
            .iter()
            .fold(u128::from(long), |bits, shift| bits | (bits << shift));
        emit(Mark::Escape, this.escape & (covered as u64 | covered_on));
        if this.zero != 0 {
            let letters = token & (join(this.zero, next.zero) >> 1);
            emit(
                Mark::Wide,
                [2, 4, 8]
                    .iter()
                    .fold(letters, |bits, shift| bits & (bits >> shift)) as u64,
            );
        }
        (after_alphanumeric, covered_on, this) =
            (this.alphanumeric >> 63, (covered >> 64) as u64, next);
    }
}

fn join(low: u64, high: u64) -> u128 {
    u128::from(low) | u128::from(high) << 64
}

fn masks(block: &[u8; 64]) -> Masks {
    let mut masks = Masks::default();
    for (bytes, shift) in block.as_chunks::<16>().0.iter().zip([0, 16, 32, 48]) {
        let bytes = u8x16::from(*bytes);
        let is = |byte| bytes.simd_eq(u8x16::splat(byte));
        let within = |bytes: u8x16, first: u8, last: u8| {
            let offset = bytes - u8x16::splat(first);
            offset.min(u8x16::splat(last - first)).simd_eq(offset)
        };
        let bits = |lanes: u8x16| u64::from(lanes.to_bitmask()) << shift;
        let alphanumeric =
            within(bytes | u8x16::splat(0x20), b'a', b'z') | within(bytes, b'0', b'9');
        let escape = is(b'%') | is(b'\\');
        masks.alphanumeric |= bits(alphanumeric);
        masks.token |=
            bits(alphanumeric | escape | within(bytes, b'-', b'/') | is(b'_') | is(b'+'));
        masks.escape |= bits(escape);
        masks.zero |= bits(is(0));
    }
    masks
}
