; A method's name, attributes and doc block decide whether it is a test.
([(method_declaration name: (_) @name) (function_definition name: (_) @name)] @test
  (#not-match? @test "^(private|protected) "))

[(method_declaration name: (_) @name)
 (function_definition name: (_) @name)
 (class_declaration name: (_) @name)
 (interface_declaration name: (_) @name)
 (trait_declaration name: (_) @name)
 (enum_declaration name: (_) @name)] @definition

(namespace_use_declaration) @import
(namespace_use_clause . (_) @import.module)
(namespace_use_clause [(name) @import.name (qualified_name (name) @import.name)] .)
(expression_statement [(require_expression (_) @import.module) (require_once_expression (_) @import.module)]) @import

[(function_definition name: (_) @export)
 (class_declaration name: (_) @export)
 (interface_declaration name: (_) @export)
 (trait_declaration name: (_) @export)
 (enum_declaration name: (_) @export)]

([(member_call_expression name: (_) @assertion)
  (scoped_call_expression name: (_) @assertion)
  (function_call_expression function: (_) @assertion)]
  (#match? @assertion "^(assert|expect$|expectException)"))
(binary_expression operator: ["==" "===" "!=" "!=="] @exact)
((name) @exact (#match? @exact "(?i-u:equal|same|throw)|Snapshot|^toBe$"))
([(member_call_expression name: (_) @_callee arguments: (_) @vacuous)
  (scoped_call_expression name: (_) @_callee arguments: (_) @vacuous)]
  (#eq? @_callee "assertTrue") (#any-of? @vacuous "(true)" "(TRUE)" "(1)"))
(binary_expression operator: ["||" "or"] right: (boolean) @vacuous (#any-of? @vacuous "true" "TRUE"))

((return_statement) @escape (#eq? @escape "return;"))
(catch_clause) @escape
(if_statement condition: (_) @escape (#any-of? @escape "(false)" "(0)"))

((name) @skip (#any-of? @skip "markTestSkipped" "markTestIncomplete"))
