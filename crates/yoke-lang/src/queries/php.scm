; A method's name, attributes and doc block decide whether it is a test.
([(method_declaration name: (_) @name) (function_definition name: (_) @name)] @test
  (#not-match? @test "^(private|protected) "))

(namespace_use_declaration) @import
(namespace_use_clause . (_) @import.module)
(namespace_use_clause [(name) @import.name (qualified_name (name) @import.name)] .)
(expression_statement [(require_expression (_) @import.module) (require_once_expression (_) @import.module)]) @import

((name) @assertion (#match? @assertion "^(assert|expect$|expectException)"))
["==" "===" "!=" "!=="] @exact
((name) @exact (#match? @exact "(?i-u:equal|same|throw)|Snapshot|^toBe$"))
(_ name: (name) @_callee arguments: (arguments) @vacuous
  (#eq? @_callee "assertTrue") (#any-of? @vacuous "(true)" "(TRUE)" "(1)"))
(_ operator: ["||" "or"] right: (boolean) @vacuous (#any-of? @vacuous "true" "TRUE"))

((return_statement) @escape (#eq? @escape "return;"))
(catch_clause) @escape
(if_statement condition: (_) @escape (#any-of? @escape "(false)" "(0)"))

((name) @skip (#any-of? @skip "markTestSkipped" "markTestIncomplete"))

; Declarations

[(method_declaration name: (_) @name)
 (function_definition name: (_) @name)
 (class_declaration name: (_) @name)
 (interface_declaration name: (_) @name)
 (trait_declaration name: (_) @name)
 (enum_declaration name: (_) @name)] @definition

[(function_definition name: (_) @export)
 (class_declaration name: (_) @export)
 (interface_declaration name: (_) @export)
 (trait_declaration name: (_) @export)
 (enum_declaration name: (_) @export)]

; Shapes

(class_declaration) @class
[(function_definition) (method_declaration body: (_))] @function
((method_declaration body: (_)) @private (#match? @private "^private (static )?function [^_]"))
((throw_expression) @stub (#match? @stub "(?i-u)not ?(yet )?implemented|unimplemented|\\btodo\\b"))
(catch_clause) @handler
((error_suppression_expression) @discard (#not-match? @discard "^@(trigger_error|unlink|rmdir)"))
[(if_statement) (else_if_clause) (conditional_expression)] @branch
(case_statement value: (_) @head) @case
(match_conditional_expression conditional_expressions: (_) @head return_expression: (_) @body) @case
((comment) @suppression (#match? @suppression "@phpstan-ignore|@psalm-suppress|phpcs: *(ignore|disable)|@codingStandardsIgnore|@codeCoverageIgnore|@SuppressWarnings|@infection-ignore"))

(method_declaration body: (compound_statement (expression_statement) @skip) (#match? @skip "^[$a-z]+(->|::)markTest(Skipped|Incomplete)"))
((expression_statement) @check (#match? @check "^[$a-z]+(->|::)assert"))
((expression_statement) @weak (#match? @weak "^[$a-z]+(->|::)(assertNotNull|expectNotToPerformAssertions)\\("))
(member_call_expression name: (_) @_callee arguments: (arguments . (_) @name) (#any-of? @_callee "method" "shouldReceive")) @mock
(_ name: (name) @_callee arguments: (arguments . (_) . (_) . (_) @tolerance) (#eq? @_callee "assertEqualsWithDelta"))
