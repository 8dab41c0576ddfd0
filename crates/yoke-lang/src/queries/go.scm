([(function_declaration name: (_) @name) (method_declaration name: (_) @name)] @test
  (#match? @name "^(Test|Example|Fuzz)") (#not-eq? @name "TestMain"))

(import_declaration) @import
(import_spec path: (_) @import.module)
(import_spec name: (_) @import.name)

(call_expression function: (_) @assertion
  (#match? @assertion "^(assert|require\\.|t\\.(Error|Fatal|Fail)|[A-Za-z_]+\\.assert)"))
(binary_expression operator: ["==" "!="] @exact)
([(identifier) (field_identifier)] @exact (#match? @exact "(?i-u)equal|same|snapshot"))
(binary_expression operator: "||" right: (true) @vacuous)

((return_statement) @escape (#eq? @escape "return"))
(if_statement condition: (false) @escape)

(call_expression function: (selector_expression field: (_) @skip) (#any-of? @skip "Skip" "SkipNow" "Skipf"))
((comment) @skip (#match? @skip "^//go:build"))

; Declarations

[(function_declaration name: (_) @name) (method_declaration name: (_) @name) (type_spec name: (_) @name)] @definition
(source_file [(const_declaration (const_spec name: (_) @name) @definition) (var_declaration (var_spec name: (_) @name) @definition)])

(source_file [
  (function_declaration name: (_) @export)
  (type_declaration (type_spec name: (_) @export))
  (const_declaration (const_spec name: (_) @export))
  (var_declaration (var_spec name: (_) @export))]
  (#match? @export "^[A-Z]"))

; Shapes

[(function_declaration) (method_declaration)] @function
([(function_declaration name: (_) @name) (method_declaration name: (_) @name)] @private
  (#match? @name "^[a-z]") (#not-any-of? @name "init" "main"))
((call_expression) @stub (#match? @stub "(?i-u)^(panic|errors\\.New|fmt\\.Errorf)\\(\"[^\"]*(not (yet )?implemented|unimplemented|\\btodo\\b|implement me)"))
((if_statement condition: (_) @_condition !alternative) @handler (#match? @_condition "^[a-zA-Z]*[eE]rr != nil$")
  ; A bare `return` hands back a named result.
  (#not-match? @handler "return\\s*\\}$"))
([(assignment_statement left: (_) @_left right: (expression_list . (call_expression function: (_) @_callee) .))
  (short_var_declaration left: (_) @_left right: (expression_list . (call_expression function: (_) @_callee) .))] @discard
  (#match? @_left "(^|, *)_$")
  (#not-match? @_callee "(Close|Write(String|Byte|Rune)?|F?[pP]rint[a-z]*|Flush|Remove(All)?|Cut[A-Za-z]*|Lookup[A-Za-z]*|Load|Caller|Rune[A-Za-z]*|Context|With[A-Za-z]+|Find|Search[A-Za-z]*|Clock|Date|Modf)$"))
((assignment_statement) @discard (#match? @discard "^_ = [a-zA-Z]*[eE]rr$"))
((expression_statement) @discard (#eq? @discard "recover()"))
(if_statement) @branch
(expression_case value: (_) @head) @case
(keyed_element . (_) @head . (_) @body) @case
((comment) @suppression (#match? @suppression "^// ?(nolint|lint:(file-)?ignore|#nosec|revive:disable|nosemgrep|coverage:ignore)"))

(function_declaration body: (block (statement_list (expression_statement) @skip)) (#match? @skip "^[a-z]+\\.Skip(Now|f)?\\("))
((comment) @skip (#match? @skip "^//go:build (ignore|never|skip)"))
((if_statement condition: (_) @body consequence: (_) @_then) @check (#match? @_then "^\\{\\s*t\\.(Error|Fatal|Fail)"))
((call_expression arguments: (_) @body) @check (#match? @check "^(assert|require)\\."))
((call_expression) @weak (#match? @weak "^(assert|require)\\.NotNil\\("))
((if_statement condition: (_) @_condition) @weak (#match? @_condition "^len\\(.*\\) < 0$"))
(assignment_statement left: (_) @name right: (expression_list (func_literal))) @mock
(binary_expression left: (call_expression) @_distance operator: [">" ">=" "<" "<="] right: (_) @tolerance (#match? @_distance "^math\\.Abs\\("))
(call_expression function: (_) @_callee arguments: (argument_list . (_) . (_) . (_) . (_) @tolerance) (#match? @_callee "In(Delta|Epsilon)$"))
([(const_spec name: (_) @_name value: (_) @tolerance) (var_spec name: (_) @_name value: (_) @tolerance) (short_var_declaration left: (_) @_name right: (_) @tolerance)]
  (#match? @_name "(?i-u)^(\\w*tolerance|tol|eps|epsilon)$"))
