//! Which changes `approval.required: on-risk` may pass without a person.

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Risk {
    Low,
    /// It is of a kind that always needs a person.
    #[default]
    High,
    /// It might be low, and nothing shows that. The text is a clause that says what is missing.
    Unproven(String),
}
