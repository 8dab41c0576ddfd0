//! Tells what a generator made from what a person wrote.
//!
//! Entropy cannot: `correcthorse` and a random word of its length have about the same. Instead a
//! value is priced twice, in bits: as something a person would type (words by their letter
//! trigrams, leetspeak, counting, repeats), and as uniform draws from its alphabet. The difference
//! is the evidence for chance.

/// Half bits, from `a`, of a letter or a word's end after two others. See `benches/secrets/letters.py`.
const LETTERS: &[u8] = include_bytes!("letters.txt");
const EDGE: usize = 26;
/// The start of a long value is evidence enough.
const MOST_READ: usize = 128;
const KEYBOARD: &[u8] = b"qwertyuiop asdfghjkl zxcvbnm 7890 !@#$%^&*()";

/// In bits: above zero, chance explains `value` better than a person does.
pub(super) fn evidence(value: &[u8]) -> f32 {
    let value = &value[..value.len().min(MOST_READ)];
    let value = value.strip_prefix(b"0x").unwrap_or(value);
    let (mut sum, mut start) = (0.0, 0);
    for part in value.split(|byte| b"-_./:+= ".contains(byte)) {
        let range = start..start + part.len();
        start = range.end + 1;
        // Reading digits as leetspeak has a price of its own.
        let typed =
            typed_bits(value, range.clone(), false).min(typed_bits(value, range, true) + 2.0);
        sum += typed - alphabet_bits(part) * part.len() as f32;
    }
    sum
}

/// The letter that `byte` stands for in leetspeak.
pub(super) fn unleet(byte: u8) -> u8 {
    match byte {
        b'0' => b'o',
        b'1' | b'!' => b'i',
        b'3' => b'e',
        b'4' | b'@' => b'a',
        b'5' | b'$' => b's',
        b'7' => b't',
        _ => byte,
    }
}

/// The price of one uniform draw from the kinds of character that `part` uses.
fn alphabet_bits(part: &[u8]) -> f32 {
    let has_digit = part.iter().any(u8::is_ascii_digit);
    let is_hex = has_digit && part.iter().all(u8::is_ascii_hexdigit);
    let letters = if is_hex { 6.0 } else { 26.0 };
    let mut size: f32 = 0.0;
    if part.iter().any(u8::is_ascii_lowercase) {
        size += letters;
    }
    if part.iter().any(u8::is_ascii_uppercase) {
        size += letters;
    }
    if has_digit {
        size += 10.0;
    }
    if !part.iter().all(u8::is_ascii_alphanumeric) {
        size += 16.0;
    }
    size.max(1.0).log2()
}

/// The price of `value[part]` as a person's typing.
fn typed_bits(value: &[u8], part: std::ops::Range<usize>, leet: bool) -> f32 {
    let mut typist = Typist {
        word: [EDGE; 2],
        last: 0,
        capitals: 0,
    };
    let mut bits = 0.0;
    for at in part.clone() {
        let beside_letter = value[at.saturating_sub(1).max(part.start)..(at + 2).min(part.end)]
            .iter()
            .any(u8::is_ascii_lowercase);
        let byte = if leet && beside_letter {
            unleet(value[at])
        } else {
            value[at]
        };
        let price = typist.price(byte) + if byte == value[at] { 0.0 } else { 2.5 };
        bits += if continues_pattern(&value[..=at]) {
            price.min(1.0)
        } else {
            price
        };
    }
    bits
}

/// Whether the last byte goes on counting (`abc`, `a1b2c3`, `qwer`) or repeating.
fn continues_pattern(typed: &[u8]) -> bool {
    let [now, one, two, three] = [0, 1, 2, 3].map(|steps| letter_back(typed, steps));
    let counts = (now - one).abs() <= 1 && now - one == one - two;
    let interleaves = now - two == 1 && one - three == 1;
    let Some((earlier, last)) = typed.split_last_chunk::<3>() else {
        return false;
    };
    let lowered = last.map(|byte| byte.to_ascii_lowercase());
    counts
        || interleaves
        || KEYBOARD.array_windows().any(|keys| *keys == lowered)
        || earlier.array_windows().any(|seen| seen == last)
}

/// The code of the byte `steps` before the last. Before the start, one that is next to no byte's.
fn letter_back(typed: &[u8], steps: usize) -> i16 {
    match typed.len().checked_sub(steps + 1) {
        Some(at) => typed[at].to_ascii_lowercase().into(),
        None => -9,
    }
}

/// Prices each key that a person types, given the ones before it.
struct Typist {
    /// The last two letters of the word being typed.
    word: [usize; 2],
    last: u8,
    /// How many capitals in a row came last.
    capitals: usize,
}

impl Typist {
    fn price(&mut self, byte: u8) -> f32 {
        let first = self.last == 0;
        let after_digit = self.last.is_ascii_digit();
        let after_letter = self.last.is_ascii_alphabetic();
        let bits = match byte {
            b'0'..=b'9' if after_digit || first => 3.4,
            b'0'..=b'9' => self.end_word() + 5.3,
            b'a'..=b'z' | b'A'..=b'Z' => {
                let switch = match (byte.is_ascii_uppercase(), self.capitals) {
                    _ if !after_letter => {
                        f32::from(u8::from(!first)) * 2.5
                            + f32::from(u8::from(byte.is_ascii_uppercase()))
                    }
                    // A capital after small letters opens a new word, as in `camelCase`.
                    (true, 0) => self.end_word() + 1.5,
                    (true, 1) => 2.0,
                    (false, 2..) => 4.0,
                    _ => 0.1,
                };
                switch + self.letter(usize::from(byte.to_ascii_lowercase() - b'a'))
            }
            _ => self.end_word() + 7.5,
        };
        self.capitals = if byte.is_ascii_uppercase() {
            self.capitals + 1
        } else {
            0
        };
        self.last = byte;
        bits
    }

    fn letter(&mut self, letter: usize) -> f32 {
        let [a, b] = self.word;
        self.word = [b, letter];
        f32::from(LETTERS[(a * 27 + b) * 28 + letter] - b'a') / 2.0
    }

    fn end_word(&mut self) -> f32 {
        let bits = if self.word[1] == EDGE {
            0.0
        } else {
            self.letter(EDGE).min(5.0)
        };
        self.word = [EDGE; 2];
        bits
    }
}
