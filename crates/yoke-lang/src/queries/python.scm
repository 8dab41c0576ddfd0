(function_definition name: (identifier) @name (#match? @name "^test")) @test

[(import_statement) (import_from_statement) (future_import_statement)] @import
(import_statement name: [(dotted_name . (identifier) @import.name) @import.module
  (aliased_import name: (_) @import.module alias: (_) @import.name)])
(import_from_statement module_name: (_) @import.module)
(import_from_statement name: [(dotted_name) @import.name (aliased_import alias: (_) @import.name)])
(wildcard_import) @import.name

(assert_statement) @assertion
(call function: [(identifier) @assertion (attribute attribute: (_) @assertion)]
  (#match? @assertion "^(assert|expect$|raises$)"))
(comparison_operator ["==" "!="] @exact)
((identifier) @exact (#match? @exact "(?i-u)equal|same|throw|^raises$|^eq$|snapshot"))
(assert_statement . [(true) (integer)] @vacuous (#any-of? @vacuous "True" "1"))
(boolean_operator operator: "or" right: (true) @vacuous)
(call function: (attribute attribute: (_) @_callee) arguments: (argument_list . (_) @vacuous .)
  (#eq? @_callee "assertTrue") (#any-of? @vacuous "True" "1"))

((return_statement) @escape (#eq? @escape "return"))
(except_clause) @escape
(if_statement condition: (_) @escape (#any-of? @escape "False" "0"))
(call function: [(identifier) @escape (attribute attribute: (_) @escape)] (#eq? @escape "suppress"))

(attribute object: [(identifier) @_owner (attribute attribute: (_) @_owner)] attribute: (_) @skip
  (#any-of? @_owner "mark" "pytest" "unittest")
  (#match? @skip "^(skip|xfail$|importorskip$|expectedFailure$)"))
(decorator [(identifier) @skip (call function: (identifier) @skip)] (#match? @skip "^(skip|expectedFailure$)"))
((identifier) @skip (#any-of? @skip "skipTest" "SkipTest"))
(assignment left: (identifier) @skip right: (false) (#eq? @skip "__test__"))

; Declarations

[(function_definition name: (_) @name) (class_definition name: (_) @name)] @definition
(module (expression_statement (assignment left: (identifier) @name) @definition))

(module [
  (function_definition name: (_) @export)
  (class_definition name: (_) @export)
  (decorated_definition definition: (_ name: (_) @export))
  (expression_statement (assignment left: (identifier) @export))]
  (#not-match? @export "^_"))
