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

; Shapes

[(class) (module)] @class
[(method) (singleton_method)] @function
(body_statement (identifier) @_access (method) @private (#eq? @_access "private"))
((call) @stub (#match? @stub "(?i-u)^(raise|fail)\\b.*(NotImplementedError|not (yet )?implemented|\\btodo\\b)"))
(rescue) @handler
(rescue_modifier "rescue" @head handler: (_) @body) @handler
[(if) (elsif) (if_modifier) (conditional)] @branch
(when pattern: (_) @head) @case
(pair key: (string) @head value: (_) @body) @case
((comment) @suppression (#match? @suppression "(rubocop|standard) *: *(disable|todo)|:nocov:|steep:ignore|typed: *ignore"))

((call !receiver method: (identifier) @skip) (#any-of? @skip "xit" "xdescribe" "xcontext" "xspecify"))
((body_statement [(identifier) (call)] @skip) (#match? @skip "^(skip|pending)($|[ (])"))
((pair) @skip (#match? @skip "^(skip|pending): *(true|['\"])"))
((body_statement (call) @check) (#match? @check "^(assert|refute|expect\\()"))
((call) @weak (#match? @weak "^(refute_nil|assert_not_nil|assert_respond_to)|^expect\\(.*\\)\\.((not_to|to_not) be_nil|to respond_to.*)$"))
(call method: (identifier) @_callee arguments: (argument_list . (simple_symbol) @name) (#any-of? @_callee "receive" "stub" "stubs")) @mock
(call method: (identifier) @_callee arguments: (argument_list . (_) @tolerance) (#eq? @_callee "be_within"))
(call method: (identifier) @_callee arguments: (argument_list . (_) . (_) . (_) @tolerance) (#any-of? @_callee "assert_in_delta" "assert_in_epsilon"))
