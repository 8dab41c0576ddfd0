//! The `doctor/` rules.

rules! {
    DOCTOR_SETTINGS: "doctor/settings", Error, "rules/doctor.md",
        "A settings or plan file cannot be used, or has a name under which the gate does not read it.";
    DOCTOR_ADVISORY: "doctor/advisory", Warning, "rules/doctor.md",
        "The gate is advisory, so it blocks nothing.";
    DOCTOR_WORKFLOW: "doctor/workflow", Error, "rules/doctor.md",
        "No workflow runs the gate, one cannot be read, or the prove job is not in the file that the gate trusts.";
    DOCTOR_ACTION: "doctor/action", Error, "rules/doctor.md",
        "A workflow names the placeholder for Yoke's action, or a ref that compiles Yoke in every job.";
    DOCTOR_EVENTS: "doctor/events", Error, "rules/doctor.md",
        "A push, command, review, merge group or finished prove run does not start the gate, so its status goes stale.";
    DOCTOR_OUTDATED: "doctor/outdated", Warning, "rules/doctor.md",
        "The workflows work, but newer ones start fewer jobs, catch up by themselves, and cannot be switched off for idleness.";
    DOCTOR_NO_PROOF: "doctor/no-proof", Warning, "rules/doctor.md",
        "There is a test stack and no prove workflow, so no test is run.";
    DOCTOR_EDITABLE: "doctor/editable", Warning, "rules/doctor.md",
        "The gate runs on `pull_request`, so a pull request from the same repository can edit it.";
    DOCTOR_EXPOSED: "doctor/exposed", Error, "rules/doctor.md",
        "A pull request's code is in a job with a write token or a secret.";
    DOCTOR_PERMISSIONS: "doctor/permissions", Error, "rules/doctor.md",
        "The gate's job lacks a permission, or has more than it needs.";
    DOCTOR_TOKEN: "doctor/token", Error, "rules/doctor.md",
        "The token at hand was refused a read that the gate makes.";
    DOCTOR_UNPUSHED: "doctor/unpushed", Error, "rules/doctor.md",
        "The default branch does not have your workflow or settings, and only its version counts.";
    DOCTOR_NOT_REQUIRED: "doctor/not-required", Error, "rules/doctor.md",
        "A pull request can merge without the status `yoke`, or depends on a check run that GitHub can displace.";
    DOCTOR_RECORD: "doctor/record", Warning, "rules/doctor.md",
        "The branch that holds the record can be deleted or rewritten, takes no commits, or is upset by them.";
    DOCTOR_FORGEABLE: "doctor/forgeable", Info, "rules/doctor.md",
        "Anyone who may push can set the status, or add to the state branch.";
    DOCTOR_MODEL: "doctor/model", Error, "rules/doctor.md",
        "A model is half set up, or does not answer.";
}
