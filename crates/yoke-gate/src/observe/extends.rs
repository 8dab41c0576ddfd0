//! What the gate does when the base's `extends` cannot be read.

use anyhow::{Context, Result, bail};
use yoke_checks::{CheckInput, settings};
use yoke_core::policy::Policy;
use yoke_core::policy::extends::Remote;
use yoke_forge::Forge;

/// Without those settings, only the change that mends `extends` can be judged.
pub(super) fn refuse_unless_mended(forge: &dyn Forge, input: &CheckInput) -> Result<()> {
    let Some((extended, why)) = input.policy.unread() else {
        return Ok(());
    };
    let fault = format!("`extends: {}` cannot be read: {why}", extended.name);
    let remote = |remote: Remote| forge.settings_of(remote);
    let loader = settings::reading(&remote);
    // The head may be older than the fault, so the change itself must bear on it.
    let before = Policy::load_leniently(&input.change.before, &loader)?;
    let after = Policy::load_with(&input.change.after, &loader).context(fault.clone())?;
    let is_changed = before.settings.extends != after.settings.extends
        || after
            .extended_file()
            .is_some_and(|file| input.change.file(file).is_some());
    if !is_changed {
        bail!(fault);
    }
    if let Some((extended, why)) = after.unread() {
        bail!(
            "after this change, `extends: {}` still cannot be read: {why}",
            extended.name
        );
    }
    Ok(())
}
