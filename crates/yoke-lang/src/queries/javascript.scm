(call_expression function: [(identifier) (member_expression)] @_callee arguments: (arguments . (_) @title)
  (#match? @_callee "^[xf]?(it|test)(\\.(only|skip|todo|concurrent|failing|fails|serial))*$")) @test
; `test.each(table)(title, body)` and its like: the runner makes up the names.
(call_expression function: (call_expression function: (member_expression) @_callee)
  (#match? @_callee "^[xf]?(it|test)(\\.(only|skip|todo|concurrent|failing|fails|serial|each|for|skipIf|runIf))+$")) @test

(import_statement source: (_) @import.module) @import
(import_clause (identifier) @import.name @import.default)
(namespace_import (identifier) @import.name)
(import_specifier name: (_) @import.name !alias)
(import_specifier alias: (_) @import.name)
([(lexical_declaration . (variable_declarator value: (_) @_value))
  (variable_declaration . (variable_declarator value: (_) @_value))
  (expression_statement (call_expression) @_value)] @import
  (#match? @_value "^require\\("))
(call_expression function: (identifier) @_callee arguments: (arguments . (string) @import.module) (#eq? @_callee "require"))
(variable_declarator
  name: [(identifier) @import.name @import.default
    (object_pattern [(shorthand_property_identifier_pattern) @import.name (pair_pattern value: (identifier) @import.name)])]
  value: (_) @_value (#match? @_value "^require\\("))

((identifier) @assertion (#match? @assertion "^assert"))
((property_identifier) @assertion (#match? @assertion "^(assert|expect$)"))
(call_expression function: (identifier) @assertion (#eq? @assertion "expect"))
["==" "===" "!=" "!=="] @exact
([(identifier) (property_identifier)] @exact (#match? @exact "(?i-u:equal|same|throw)|Snapshot|^(toBe|eq)$"))
(call_expression function: (_) @_callee arguments: (arguments . [(true) (number)] @vacuous .)
  (#any-of? @_callee "assert" "assert.ok" "expect") (#any-of? @vacuous "true" "1"))
(_ operator: "||" right: (true) @vacuous)

((return_statement) @escape (#any-of? @escape "return" "return;"))
(catch_clause) @escape
(member_expression property: (_) @escape (#eq? @escape "catch"))
(if_statement condition: (_) @escape (#any-of? @escape "(false)" "(0)"))

(member_expression object: [(identifier) (this) (member_expression)] @_owner property: (_) @skip
  (#match? @_owner "^(it|test|describe|suite|t|this|ctx|context)(\\.(concurrent|serial|describe))?$")
  (#match? @skip "^(skip|todo$|only$|failing$|fails$|fixme$)"))
(call_expression function: [(identifier) @skip (member_expression object: (identifier) @skip)]
  (#any-of? @skip "xit" "xtest" "xdescribe" "xcontext" "xspecify" "fit" "ftest" "fdescribe" "fcontext" "fspecify" "skip" "pending"))
(pair key: (_) @skip value: (_) @_value (#any-of? @skip "skip" "todo" "only" "pending") (#not-eq? @_value "false"))
(member_expression object: (identifier) @_owner property: (_) @focus (#any-of? @_owner "it" "test") (#eq? @focus "only"))
(call_expression function: (identifier) @focus (#eq? @focus "fit"))

; Declarations

[(function_declaration name: (_) @name)
 (generator_function_declaration name: (_) @name)
 (class_declaration name: (_) @name)
 (method_definition name: (_) @name)] @definition
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (class)] @body) @definition
(assignment_expression left: (_) @name right: [(arrow_function) (function_expression) (class)] @body) @definition
(pair key: (_) @name value: [(arrow_function) (function_expression)] @body) @definition

(export_statement "default" @export.default [declaration: (_ name: (_) @export.local) value: (identifier) @export.local]?)
((export_statement declaration: [
  (_ name: (_) @export)
  (lexical_declaration (variable_declarator name: (identifier) @export))
  (variable_declaration (variable_declarator name: (identifier) @export))]) @_statement
  (#not-match? @_statement "^export +default "))
(export_specifier name: (_) @export !alias)
(export_specifier name: (_) @export.local alias: (_) @export)
(namespace_export (_) @export)
(assignment_expression left: (member_expression object: (_) @_owner property: (_) @export)
  (#any-of? @_owner "exports" "module.exports"))
(assignment_expression left: (member_expression) @export.default
  right: [(identifier) @export.local (function_expression) (arrow_function) (class) (call_expression) (new_expression)]
  (#eq? @export.default "module.exports"))
(assignment_expression left: (member_expression) @_target
  right: (object [(shorthand_property_identifier) @export (pair key: (_) @export) (method_definition name: (_) @export)])
  (#eq? @_target "module.exports"))
