//! Where a command was written. The text forms are stored, in the record and in Yoke's replies.

use std::fmt;
use std::num::ParseIntError;
use std::str::FromStr;

/// Something that a person wrote on a pull request, by its id.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Post {
    Comment(u64),
    Review(u64),
}

impl fmt::Display for Post {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Comment(id) => write!(f, "{id}"),
            Self::Review(id) => write!(f, "review/{id}"),
        }
    }
}

impl FromStr for Post {
    type Err = ParseIntError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        match text.strip_prefix("review/") {
            Some(id) => id.parse().map(Self::Review),
            None => text.parse().map(Self::Comment),
        }
    }
}

/// Names one command among all those of a repository.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum CommandSource {
    /// A `/yoke` line.
    Line {
        post: Post,
        /// Among the commands of its post, from 1.
        position: u32,
        /// How many other commands were recorded at that position, before edits replaced them.
        edits: u32,
    },
    /// An approving review, whatever its text.
    ApprovingReview(u64),
    /// Not on the forge: `local`, or a form of a later release.
    Other(String),
}

impl CommandSource {
    pub(super) fn from_stored(stored: &str) -> Self {
        Self::on_forge(stored).unwrap_or_else(|| Self::Other(stored.to_owned()))
    }

    fn on_forge(stored: &str) -> Option<Self> {
        let mut parts = stored.split('#');
        let post = match parts.next()?.split_once('/')? {
            ("comment", id) => Post::Comment(id.parse().ok()?),
            ("review", id) if stored.contains('#') => Post::Review(id.parse().ok()?),
            ("review", id) => return Some(Self::ApprovingReview(id.parse().ok()?)),
            _ => return None,
        };
        let (mut position, mut edits) = (1, 0);
        for part in parts {
            match part {
                "edited" => edits += 1,
                number => position = number.parse().ok()?,
            }
        }
        Some(Self::Line {
            post,
            position,
            edits,
        })
    }

    /// The comment or review whose text has the command.
    pub(super) fn post(&self) -> Option<Post> {
        match self {
            Self::Line { post, .. } => Some(*post),
            Self::ApprovingReview(_) | Self::Other(_) => None,
        }
    }

    /// The id of the comment whose text has the command.
    pub fn comment(&self) -> Option<u64> {
        match self.post()? {
            Post::Comment(id) => Some(id),
            Post::Review(_) => None,
        }
    }
}

impl fmt::Display for CommandSource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Line {
                post,
                position,
                edits,
            } => {
                match post {
                    Post::Comment(id) if *position == 1 => write!(f, "comment/{id}")?,
                    Post::Comment(id) => write!(f, "comment/{id}#{position}")?,
                    // Without a position, this would name the review's approval.
                    Post::Review(id) => write!(f, "review/{id}#{position}")?,
                }
                for _ in 0..*edits {
                    f.write_str("#edited")?;
                }
                Ok(())
            }
            Self::ApprovingReview(id) => write!(f, "review/{id}"),
            Self::Other(stored) => f.write_str(stored),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(post: Post, position: u32, edits: u32) -> CommandSource {
        CommandSource::Line {
            post,
            position,
            edits,
        }
    }

    #[test]
    fn each_stored_spelling_is_read_and_written_back() {
        for (stored, source) in [
            ("comment/7", line(Post::Comment(7), 1, 0)),
            ("comment/7#2", line(Post::Comment(7), 2, 0)),
            ("comment/7#edited", line(Post::Comment(7), 1, 1)),
            ("comment/7#3#edited#edited", line(Post::Comment(7), 3, 2)),
            ("review/7", CommandSource::ApprovingReview(7)),
            ("review/7#1", line(Post::Review(7), 1, 0)),
            ("local", CommandSource::Other("local".into())),
            ("comment/x", CommandSource::Other("comment/x".into())),
        ] {
            assert_eq!(CommandSource::from_stored(stored), source);
            assert_eq!(source.to_string(), stored);
        }
    }

    #[test]
    fn a_comment_and_a_review_with_one_id_are_two_posts() {
        for post in [Post::Comment(7), Post::Review(7)] {
            assert_eq!(post.to_string().parse(), Ok(post));
        }
    }
}
