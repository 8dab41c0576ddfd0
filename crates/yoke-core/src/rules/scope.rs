//! The `scope/` rules.

rules! {
    SCOPE_CONTESTED: "scope/contested", Error, "rules/scope.md",
        "Other open work owns this file, and the change's own item does not list it.";
    SCOPE_EXTENSION: "scope/extension", Warning, "rules/scope.md",
        "The file is outside the item's scope, and nobody else owns it.";
}
