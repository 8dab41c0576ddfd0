(method name: (_) @name (#match? @name "^test_")) @test
(call !receiver method: (identifier) @_callee arguments: (argument_list . (string) @title)
  (#match? @_callee "^[xf]?(it|specify|example|scenario|test)$")) @test
(call !receiver method: (identifier) @_callee !arguments block: (_)
  (#match? @_callee "^[xf]?(it|specify|example|scenario|test)$")) @test

(call !receiver method: (identifier) @_callee arguments: (argument_list . (_) @import.module)
  (#any-of? @_callee "require" "require_relative")) @import

; A call with no arguments is a bare name, so names are matched wherever they stand.
((identifier) @assertion (#match? @assertion "^(assert|expect$|is_expected$)"))
["==" "!="] @exact
((identifier) @exact (#match? @exact "(?i-u:equal|same|throw)|^eq$"))
(_ method: (identifier) @_callee arguments: (argument_list . (true) @vacuous .) (#any-of? @_callee "assert" "expect"))
(_ operator: "||" right: (true) @vacuous)

((return) @escape (#eq? @escape "return"))
(rescue) @escape
[(if condition: (false) @escape) (if_modifier condition: (false) @escape)]

(call !receiver method: (identifier) @skip (#match? @skip "^([xf](it|describe|context|specify)|skip|pending)$"))
([(body_statement (identifier) @skip) (block_body (identifier) @skip) (then (identifier) @skip)
  (if_modifier body: (identifier) @skip) (unless_modifier body: (identifier) @skip)]
  (#any-of? @skip "skip" "pending"))
(pair key: (hash_key_symbol) @skip value: (_) @_value (#any-of? @skip "skip" "pending") (#not-eq? @_value "false"))
((simple_symbol) @skip (#eq? @skip ":skip"))
(_ method: (identifier) @focus block: (_) (#eq? @focus "fit"))

; Declarations

[(method name: (_) @name) (singleton_method name: (_) @name) (class name: (_) @name) (module name: (_) @name)] @definition

[(class name: (_) @export) (module name: (_) @export)]
(program (method name: (_) @export))
