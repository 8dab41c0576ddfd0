(function_definition name: (_) @name (#match? @name "^test[_A-Z]")) @test

(command name: (_) @_command . argument: (_) @import.module (#any-of? @_command "source" ".")) @import

(test_command) @assertion
(command name: (_) @assertion (#match? @assertion "^(assert|test$)"))
(binary_expression operator: ["=" "==" "!="] @exact)
((test_operator) @exact (#any-of? @exact "-eq" "-ne"))
(command name: (_) @exact (#match? @exact "(?i-u)equal|same"))
(list "||" (command) @vacuous (#any-of? @vacuous "true" ":"))

((command) @escape (#any-of? @escape "return" "return 0" "exit 0"))

(command name: (_) @skip (#any-of? @skip "skip" "startSkipping"))

; Declarations

(function_definition name: (_) @name @export) @definition

; Shapes

(function_definition) @function
((command) @stub (#match? @stub "(?i-u)^(echo|printf|die) .*(not (yet )?implemented|\\btodo\\b)"))
((list) @discard (#match? @discard "\\|\\| *(true|:|exit 0|return 0)$")
  (#not-match? @discard "(?-u)\\b(grep|rm|rmdir|kill|wait|read|diff|unset|shift|which|command -v)\\b|^\\(\\("))
((command) @discard (#match? @discard "^set \\+(e|o (errexit|pipefail))"))
(if_statement condition: (test_command) @head "then" . (_) @body) @branch
(list . (test_command) @head "&&" (_) @body) @branch
(case_item value: (_) @head) @case
((comment) @suppression (#match? @suppression "shellcheck +disable"))

(function_definition body: (compound_statement (command) @skip) (#match? @skip "^(skip|startSkipping)($| )"))
