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
