; What TypeScript adds to javascript.scm.

(import_statement (import_require_clause (identifier) @import.name @import.default source: (_) @import.module)) @import

; Declarations

[(abstract_class_declaration name: (_) @name)
 (interface_declaration name: (_) @name)
 (type_alias_declaration name: (_) @name)
 (enum_declaration name: (_) @name)
 (internal_module name: (_) @name)] @definition
(public_field_definition name: (_) @name value: [(arrow_function) (function_expression)] @body) @definition

; Shapes

(abstract_class_declaration) @class
((method_definition (accessibility_modifier) @_access) @private (#eq? @_access "private"))
(as_expression (predefined_type) @suppression . (#eq? @suppression "any"))
