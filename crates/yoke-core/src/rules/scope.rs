//! The `scope/` rules.

rules! {
    SCOPE_CONTESTED: "scope/contested", Error, "rules/scope.md",
        "Other open work owns this file, and the change's own item does not list it.";
    SCOPE_BACKLOG: "scope/backlog", Info, "rules/scope.md",
        "An unplanned change touches files of work that nobody has started.";
    SCOPE_EXTENSION: "scope/extension", Warning, "rules/scope.md",
        "The file is outside the item's scope, and nobody else owns it.";
    SCOPE_PATTERN: "scope/pattern", Warning, "rules/scope.md",
        "An entry of a scope is spelt in a way that Yoke does not understand, so it guards nothing.";
}
