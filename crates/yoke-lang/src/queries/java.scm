; A method's name and annotations decide whether it is a test.
(method_declaration type: (void_type) name: (_) @name) @test

(import_declaration (scoped_identifier) @import.module) @import
(import_declaration (scoped_identifier name: (_) @import.name) . ";")
(import_declaration (asterisk) @import.name)

(assert_statement) @assertion
(method_invocation name: (_) @assertion (#match? @assertion "^(assert|expect$)"))
["==" "!="] @exact
((identifier) @exact (#match? @exact "(?i-u:equal|same|throw)|Snapshot|^eq$"))
(assert_statement . (true) @vacuous)
(method_invocation name: (_) @_callee arguments: (argument_list . (true) @vacuous .) (#eq? @_callee "assertTrue"))
(_ operator: "||" right: (true) @vacuous)

((return_statement) @escape (#eq? @escape "return;"))
(catch_clause) @escape
(if_statement condition: (_) @escape (#eq? @escape "(false)"))

([(marker_annotation name: (_) @skip) (annotation name: (_) @skip)] (#match? @skip "(^|\\.)(Disabled|Ignore|Enabled)"))
(method_invocation name: (_) @skip (#any-of? @skip "assumeTrue" "assumeFalse"))

; Declarations

[(method_declaration name: (_) @name)
 (constructor_declaration name: (_) @name)
 (class_declaration name: (_) @name)
 (interface_declaration name: (_) @name)
 (enum_declaration name: (_) @name)
 (record_declaration name: (_) @name)] @definition

[(method_declaration (modifiers "public") name: (_) @export)
 (class_declaration (modifiers "public") name: (_) @export)
 (interface_declaration (modifiers "public") name: (_) @export)
 (enum_declaration (modifiers "public") name: (_) @export)
 (record_declaration (modifiers "public") name: (_) @export)]
