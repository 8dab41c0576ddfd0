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
