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

; Shapes

[(class_declaration) (interface_declaration)] @class
(method_declaration body: (_)) @function
((method_declaration body: (_)) @private (#match? @private "^private "))
((throw_statement) @stub (#match? @stub "(?i-u)not ?(yet )?implemented|unimplemented|\\btodo\\b"))
(catch_clause) @handler
[(if_statement) (ternary_expression)] @branch
[(switch_block_statement_group . (switch_label) @head) (switch_rule (switch_label) @head)] @case
((annotation) @suppression (#match? @suppression "^@Suppress(FB)?Warnings"))
([(line_comment) (block_comment)] @suppression (#match? @suppression "NOSONAR|NOPMD|CHECKSTYLE[:.]O(FF|ff)|^// ?noinspection"))

([(marker_annotation) (annotation)] @skip (#match? @skip "^@([a-z]+\\.)*(Disabled|Ignore)($|\\()|^@Test\\(.*enabled *= *false"))
((method_invocation) @skip (#match? @skip "^(Assum[a-z]+\\.)?assume(True\\(false|False\\(true)"))
((expression_statement) @check (#match? @check "^(Assert[a-z]*\\.)?assert"))
((expression_statement) @weak (#match? @weak "^(Assert[a-z]*\\.)?assertNotNull\\(|^assertThat\\(.*\\)\\.isNotNull\\(\\);$"))
(method_invocation name: (_) @_callee arguments: (argument_list . (method_invocation name: (_) @name) .) (#any-of? @_callee "when" "given")) @mock
((method_invocation object: (method_invocation name: (_) @_callee) name: (_) @name) @mock (#eq? @_callee "when") (#match? @mock "^(Mockito\\.)?doReturn"))
(method_invocation name: (_) @_callee arguments: (argument_list . (_) . (_) . [(decimal_floating_point_literal) (decimal_integer_literal)] @tolerance)
  (#any-of? @_callee "assertEquals" "assertArrayEquals"))
(method_invocation name: (_) @_callee arguments: (argument_list . (_) @tolerance .) (#any-of? @_callee "within" "offset" "isWithin"))
(variable_declarator name: (_) @_name value: (_) @tolerance (#match? @_name "(?i-u)^(\\w*tolerance|delta|eps|epsilon)$"))
