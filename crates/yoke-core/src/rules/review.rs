//! The `review/` rules.

rules! {
    REVIEW_FINDING: "review/finding", Error, "rules/review.md",
        "The reviewer, or a member of your own, found a fault in the quoted lines.";
    REVIEW_SECURITY: "review/security", Warning, "rules/review.md",
        "The security member found something that an attacker could use.";
    REVIEW_CRITERION: "review/criterion", Error, "rules/review.md",
        "The change does not meet the quoted acceptance criterion.";
    REVIEW_OBJECTION: "review/objection", Error, "rules/review.md",
        "A member objected and gave no blocking finding.";
    REVIEW_DROPPED: "review/dropped", Warning, "rules/review.md",
        "A member's findings cited something that is not in the change, so a person must weigh its words.";
    REVIEW_UNREAD: "review/unread", Error, "rules/review.md",
        "The budget did not reach for all of the change, and the named files were not read.";
    REVIEW_CHAIR: "review/chair", Blocker, "rules/review.md",
        "The chair asks for a maintainer's decision.";
    REVIEW_UNSEATED: "review/unseated", Warning, "rules/review.md",
        "The prove job's run of `qa` or `ui` failed, but this change's profile does not list that member.";
}
