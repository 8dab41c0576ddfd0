//! The policy findings about the gate's own footing: its settings, and its source of evidence.

use super::CheckInput;
use yoke_core::domain::Finding;

pub(super) fn findings(case: &CheckInput) -> Vec<Finding> {
    let mended = case.policy.broken.iter().map(|file| {
        let message = format!(
            "This mends a file that is broken on the base ({}), so it was judged by that file's defaults. Read the whole change before you approve.",
            file.problem
        );
        Finding::warning("policy/mends-settings", message).in_file(&file.path)
    });
    let workflow = case.policy.settings.prove.path();
    let edited = case.change.file(&workflow).filter(|_| case.policy.source.exists(&workflow)).map(|file| {
        let message = "This edits the workflow that makes its own evidence, so the evidence cannot be trusted. \
            Leave the workflow as it is, or have a maintainer read the edit and waive this.";
        Finding::error("policy/prove-workflow", message).in_file(&workflow).keyed(&file.digest)
    });
    mended.chain(edited).collect()
}
