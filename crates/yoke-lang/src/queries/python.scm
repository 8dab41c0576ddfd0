(function_definition name: (identifier) @name (#match? @name "^test")) @test

[(import_statement) (import_from_statement) (future_import_statement)] @import
(import_statement name: [(dotted_name . (identifier) @import.name) @import.module
  (aliased_import name: (_) @import.module alias: (_) @import.name)])
(import_from_statement module_name: (_) @import.module)
(import_from_statement name: [(dotted_name) @import.name (aliased_import alias: (_) @import.name)])
(wildcard_import) @import.name

(assert_statement) @assertion
(call function: [(identifier) @assertion (attribute attribute: (_) @assertion)]
  (#match? @assertion "^(assert|expect$|raises$)"))
(comparison_operator ["==" "!="] @exact)
((identifier) @exact (#match? @exact "(?i-u)equal|same|throw|^raises$|^eq$|snapshot"))
(assert_statement . [(true) (integer)] @vacuous (#any-of? @vacuous "True" "1"))
(boolean_operator operator: "or" right: (true) @vacuous)
(call function: (attribute attribute: (_) @_callee) arguments: (argument_list . (_) @vacuous .)
  (#eq? @_callee "assertTrue") (#any-of? @vacuous "True" "1"))

((return_statement) @escape (#eq? @escape "return"))
(except_clause) @escape
(if_statement condition: (_) @escape (#any-of? @escape "False" "0"))
(call function: [(identifier) @escape (attribute attribute: (_) @escape)] (#eq? @escape "suppress"))

(attribute object: [(identifier) @_owner (attribute attribute: (_) @_owner)] attribute: (_) @skip
  (#any-of? @_owner "mark" "pytest" "unittest")
  (#match? @skip "^(skip|xfail$|importorskip$|expectedFailure$)"))
(decorator [(identifier) @skip (call function: (identifier) @skip)] (#match? @skip "^(skip|expectedFailure$)"))
((identifier) @skip (#any-of? @skip "skipTest" "SkipTest"))
(assignment left: (identifier) @skip right: (false) (#eq? @skip "__test__"))

; Declarations

[(function_definition name: (_) @name) (class_definition name: (_) @name)] @definition
(module (expression_statement (assignment left: (identifier) @name) @definition))

(module [
  (function_definition name: (_) @export)
  (class_definition name: (_) @export)
  (decorated_definition definition: (_ name: (_) @export))
  (expression_statement (assignment left: (identifier) @export))]
  (#not-match? @export "^_"))

; Shapes

(class_definition) @class
(function_definition) @function
((function_definition name: (_) @name) @private (#match? @name "^(_[^_]|__.*[^_]$)"))
((raise_statement) @stub (#match? @stub "(?i-u)NotImplementedError|not (yet )?implemented|\\btodo\\b"))
(except_clause (block) @body) @handler
((call) @discard (#match? @discard "^(contextlib\\.)?suppress\\([^)]*(?-u:\\b)(Base)?Exception"))
[(if_statement) (elif_clause)] @branch
(conditional_expression . (_) @body . (_) @head) @branch
(case_clause (case_pattern) @head) @case
(pair key: (_) @head value: (_) @body) @case
((comment) @suppression
  (#match? @suppression "(?i-u)# *(noqa|type: *ignore|(pyright|ty|pyrefly): *(ignore|basic|\\w+=false)|pylint: *(disable|skip)|(ruff|flake8): *noqa|mypy: *(ignore|disable|allow)|nosec|nosemgrep|pragma: *no *(cover|branch|mutate))")
  (#not-match? @suppression "^# *noqa: *(E501|F401|E402)$"))
((decorator) @suppression (#match? @suppression "^@(typing\\.)?no_type_check"))
((call) @suppression (#match? @suppression "^((t|typing)\\.)?cast\\(((t|typing)\\.)?Any,|^warnings\\.(filterwarnings|simplefilter)\\(.ignore.\\)"))

((decorator) @skip
  (#match? @skip "^@([a-z]+\\.)*(skip$|skip\\(|expectedFailure|xfail$|xfail\\(\\s*(\\)|reason|strict|raises|run)|skip[iI]f\\(\\s*(True|1)\\s*[,)]|skipUnless\\(\\s*False)"))
(function_definition body: (block (expression_statement (call) @skip))
  (#match? @skip "^(pytest\\.(skip|xfail)|self\\.skipTest)\\("))
((assignment) @skip (#match? @skip "^pytestmark *=.*mark\\.(skip|xfail)($|\\()"))
(assert_statement . (_) @body) @check
((call arguments: (_) @body) @check (#match? @check "^(self\\.)?assert[A-Za-z_]*\\("))
(assert_statement . (_) @weak
  (#match? @weak "^([^=<>]* is not None|(callable|hasattr)\\([^=]*\\)|isinstance\\(.*, *(object|str|int|float|list|dict|bool|\\(int, float\\))\\)|len\\([^=]*\\) >= 0)$")
  (#not-match? @weak " and "))
((call) @weak (#match? @weak "^self\\.assert(IsNotNone\\(|True\\((callable|hasattr)\\()"))
((call arguments: (argument_list . (string) @name)) @mock
  (#match? @mock "^([a-z]+\\.)*(patch|monkeypatch\\.setattr)\\(") (#not-match? @mock "wraps *="))
((call arguments: (argument_list . (_) . (string) @name)) @mock
  (#match? @mock "^([a-z]+\\.)*(patch\\.object|setattr)\\(") (#not-match? @mock "wraps *="))
((assignment left: (_) @name right: (_) @_value) @mock (#match? @_value "^(([a-z]+\\.)*(Magic|Async)?Mock\\(|lambda)"))
(keyword_argument name: (_) @_name value: (_) @tolerance
  (#any-of? @_name "rel" "abs" "delta" "rtol" "atol" "rel_tol" "abs_tol" "tol" "tolerance"))
(keyword_argument name: (_) @_name value: (_) @precision (#any-of? @_name "places" "decimal" "significant"))
(call function: (_) @_callee arguments: (argument_list . (_) . [(float) (integer)] @tolerance) (#match? @_callee "approx$"))
(call function: (_) @_callee arguments: (argument_list . (_) . (_) . (integer) @precision) (#match? @_callee "AlmostEqual$"))
(comparison_operator . (call) @_distance ["<" "<="] . (_) @tolerance (#match? @_distance "^([a-z]+\\.)?f?abs\\("))
((assignment left: (_) @_name right: (_) @tolerance) (#match? @_name "(?i-u)^(\\w*tolerance|tol|eps|epsilon)$"))
