//! Splits a diff into parts that fit a request.

#[derive(Default)]
pub(crate) struct Part {
    pub text: String,
    /// The numbers of the files that it shows, whole or in part.
    pub files: Vec<usize>,
}

/// Parts of about `size` bytes at most.
pub(crate) struct Parts {
    done: Vec<Part>,
    open: Part,
    size: usize,
}

impl Parts {
    pub(crate) fn new(size: usize) -> Self {
        Self {
            done: Vec::new(),
            open: Part::default(),
            size,
        }
    }

    /// Adds one file, whole if a part can hold it.
    pub(crate) fn add(&mut self, file: usize, heading: &str, rows: &[String]) {
        let length = heading.len() + rows.iter().map(|row| row.len() + 1).sum::<usize>();
        if !self.open.text.is_empty() && self.open.text.len() + length > self.size {
            self.done.push(std::mem::take(&mut self.open));
        }
        self.open.files.push(file);
        self.open.text.extend([heading, "\n"]);
        for row in rows {
            // A single line may be longer than a part.
            let mut rest = row.as_str();
            while !rest.is_empty() {
                let (piece, after) = rest.split_at(rest.floor_char_boundary(self.size / 2));
                if self.open.text.len() + piece.len() > self.size {
                    let next = Part {
                        text: format!("{heading}, continued\n"),
                        files: vec![file],
                    };
                    self.done.push(std::mem::replace(&mut self.open, next));
                }
                self.open.text.push_str(piece);
                rest = after;
            }
            self.open.text.push('\n');
        }
    }

    /// At least one.
    pub(crate) fn finish(mut self) -> Vec<Part> {
        self.done.push(self.open);
        self.done
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_longer_than_a_part_is_split_and_nothing_is_lost() {
        let mut parts = Parts::new(100);
        parts.add(0, "=== a", &["é".repeat(200)]);
        let parts: Vec<_> = parts.finish().into_iter().map(|part| part.text).collect();
        assert!(parts.iter().all(|part| part.len() <= 101));
        assert_eq!(parts.concat().matches('é').count(), 200);
    }
}
