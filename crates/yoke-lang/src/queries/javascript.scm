(call_expression function: [(identifier) (member_expression)] @_callee arguments: (arguments . (_) @title)
  (#match? @_callee "^[xf]?(it|test)(\\.(only|skip|todo|concurrent|failing|fails|serial))*$")) @test
; `test.each(table)(title, body)` and its like: the runner makes up the names.
(call_expression function: (call_expression function: (member_expression) @_callee)
  (#match? @_callee "^[xf]?(it|test)(\\.(only|skip|todo|concurrent|failing|fails|serial|each|for|skipIf|runIf))+$")) @test

(import_statement source: (_) @import.module) @import
(import_clause (identifier) @import.name @import.default)
(namespace_import (identifier) @import.name)
(import_specifier name: (_) @import.name !alias)
(import_specifier alias: (_) @import.name)
([(lexical_declaration . (variable_declarator value: (_) @_value))
  (variable_declaration . (variable_declarator value: (_) @_value))
  (expression_statement (call_expression) @_value)] @import
  (#match? @_value "^require\\("))
(call_expression function: (identifier) @_callee arguments: (arguments . (string) @import.module) (#eq? @_callee "require"))
(variable_declarator
  name: [(identifier) @import.name @import.default
    (object_pattern [(shorthand_property_identifier_pattern) @import.name (pair_pattern value: (identifier) @import.name)])]
  value: (_) @_value (#match? @_value "^require\\("))

((identifier) @assertion (#match? @assertion "^assert"))
((property_identifier) @assertion (#match? @assertion "^(assert|expect$)"))
(call_expression function: (identifier) @assertion (#eq? @assertion "expect"))
(call_expression
  function: (member_expression object: (call_expression) @_module property: (_) @assertion)
  (#match? @_module "^require\\(.(node:)?assert"))
["==" "===" "!=" "!=="] @exact
([(identifier) (property_identifier)] @exact (#match? @exact "(?i-u:equal|same|throw)|Snapshot|^(toBe|eq)$"))
(call_expression function: (_) @_callee arguments: (arguments . [(true) (number)] @vacuous .)
  (#any-of? @_callee "assert" "assert.ok" "expect") (#any-of? @vacuous "true" "1"))
(_ operator: "||" right: (true) @vacuous)

((return_statement) @escape (#any-of? @escape "return" "return;"))
(catch_clause) @escape
(member_expression property: (_) @escape (#eq? @escape "catch"))
(if_statement condition: (_) @escape (#any-of? @escape "(false)" "(0)"))

(member_expression object: [(identifier) (this) (member_expression)] @_owner property: (_) @skip
  (#match? @_owner "^(it|test|describe|suite|t|this|ctx|context)(\\.(concurrent|serial|describe))?$")
  (#match? @skip "^(skip|todo$|only$|failing$|fails$|fixme$)"))
(call_expression function: [(identifier) @skip (member_expression object: (identifier) @skip)]
  (#any-of? @skip "xit" "xtest" "xdescribe" "xcontext" "xspecify" "fit" "ftest" "fdescribe" "fcontext" "fspecify" "skip" "pending"))
(pair key: (_) @skip value: (_) @_value (#any-of? @skip "skip" "todo" "only" "pending") (#not-eq? @_value "false"))
(member_expression object: (identifier) @_owner property: (_) @focus (#any-of? @_owner "it" "test") (#eq? @focus "only"))
(call_expression function: (identifier) @focus (#eq? @focus "fit"))

; Declarations

[(function_declaration name: (_) @name)
 (generator_function_declaration name: (_) @name)
 (class_declaration name: (_) @name)
 (method_definition name: (_) @name)] @definition
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression) (class)] @body) @definition
(assignment_expression left: (_) @name right: [(arrow_function) (function_expression) (class)] @body) @definition
(pair key: (_) @name value: [(arrow_function) (function_expression)] @body) @definition

(export_statement "default" @export.default [declaration: (_ name: (_) @export.local) value: (identifier) @export.local]?)
((export_statement declaration: [
  (_ name: (_) @export)
  (lexical_declaration (variable_declarator name: (identifier) @export))
  (variable_declaration (variable_declarator name: (identifier) @export))]) @_statement
  (#not-match? @_statement "^export +default "))
(export_specifier name: (_) @export !alias)
(export_specifier name: (_) @export.local alias: (_) @export)
(namespace_export (_) @export)
(assignment_expression left: (member_expression object: (_) @_owner property: (_) @export)
  (#any-of? @_owner "exports" "module.exports"))
(assignment_expression left: (member_expression) @export.default
  right: [(identifier) @export.local (function_expression) (arrow_function) (class) (call_expression) (new_expression)]
  (#eq? @export.default "module.exports"))
(assignment_expression left: (member_expression) @_target
  right: (object [(shorthand_property_identifier) @export (pair key: (_) @export) (method_definition name: (_) @export)])
  (#eq? @_target "module.exports"))

; Shapes

(class_declaration) @class
[(function_declaration) (method_definition)] @function
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)] @function)
(assignment_expression left: (member_expression property: (_) @name) right: [(arrow_function) (function_expression)] @function)
([(function_declaration name: (_) @name) (method_definition name: (_) @name)] @private (#match? @name "^_"))
(variable_declarator name: (identifier) @name value: [(arrow_function) (function_expression)] @private (#match? @name "^_"))
((throw_statement) @stub (#match? @stub "(?i-u)not ?(yet )?implemented|unimplemented|\\btodo\\b"))
(catch_clause) @handler
(call_expression function: (member_expression property: (_) @_method)
  arguments: (arguments . [(arrow_function) (function_expression)] @handler) (#eq? @_method "catch"))
((call_expression) @discard (#match? @discard "\\.catch\\((_\\.)?noop\\)$"))
[(if_statement) (ternary_expression)] @branch
(switch_case value: (_) @head) @case
(pair key: [(string) (number)] @head value: (_) @body) @case
((comment) @suppression
  (#match? @suppression "^/[/*]+\\s*(eslint-disable|eslint .*: *.?(off|0)|@ts-(ignore|nocheck|expect-error)|(biome|deno-lint)-ignore|(oxlint-|tslint:)disable|(istanbul|c8|v8) ignore|node:coverage (ignore|disable)|Stryker disable|\\$FlowFixMe|nosemgrep)"))

(call_expression function: [(identifier) (member_expression)] @skip
  (#match? @skip "^(x(it|test|describe)|(it|test|describe|suite)(\\.[a-z]+)?\\.(skip|todo|failing|fails|fixme)(\\.each)?)$"))
((call_expression) @skip (#match? @skip "^(it|test|describe)\\.(skipIf\\(true\\)|runIf\\(false\\))$"))
(call_expression function: (identifier) @_callee arguments: (arguments (object (pair) @skip))
  (#any-of? @_callee "it" "test" "describe") (#match? @skip "^(skip|todo): *(true|['\"`])"))
([(arrow_function body: (statement_block (expression_statement) @skip)) (function_expression body: (statement_block (expression_statement) @skip))]
  (#match? @skip "^(t|this|ctx|context)\\.(skip|todo)\\("))
((expression_statement) @check (#match? @check "^(await )?(expect\\(|(t\\.)?assert[.(]|t\\.(is|true|deepEqual|equal|ok)\\()"))
((expression_statement) @weak
  (#match? @weak "^expect\\(.*\\)\\.(toBeDefined|not\\.toBe(Null|Undefined))\\(\\);?$|^(expect|assert[.A-Za-z]*)\\(typeof |^assert[.A-Za-z]*\\(.*(!==? *(undefined|null)|\\.length >= 0)\\);?$|^assert\\.not(Strict)?Equal\\(.*, *(undefined|null)\\);?$|^expect\\(.*length\\)\\.toBeGreaterThanOrEqual\\(0\\)"))
(call_expression function: (member_expression object: (call_expression function: (_) @_spy arguments: (arguments . (_) . (string) @name)) property: (_) @_method)
  (#match? @_spy "spyOn$") (#match? @_method "^(mock(Return|Resolved|Implementation)|and$)")) @mock
(call_expression function: (member_expression) @_callee arguments: (arguments . (_) . (string) @name . (_))
  (#match? @_callee "(mock\\.method|\\.replace)$")) @mock
(call_expression function: (member_expression) @_callee arguments: (arguments . (_) . (string) @name)
  (#match? @_callee "\\.stub$")) @mock
(call_expression function: (member_expression object: (_) @name property: (_) @_method)
  (#match? @_method "^mock(Return|Resolved|Implementation)") (#not-match? @name "spyOn|\\.fn\\(")) @mock
([(assignment_expression left: (member_expression) @name right: (_) @_value) (variable_declarator name: (_) @name value: (_) @_value)] @mock
  (#match? @_value "^((jest|vi|(t\\.)?mock)\\.fn|sinon\\.stub)\\("))
(assignment_expression left: (member_expression) @name right: (arrow_function)) @mock
((call_expression function: (member_expression) @_callee arguments: (arguments . (string) @name)) @module_mock
  (#match? @_callee "^(jest|vi)\\.(mock|doMock|unstable_mockModule)$|mock\\.module$") (#match? @name "^.[.@~]")
  (#not-match? @module_mock "requireActual|importActual|importOriginal"))
(call_expression function: (member_expression property: (_) @_method) arguments: (arguments . (_) . (_) @precision) (#eq? @_method "toBeCloseTo"))
(call_expression function: (member_expression property: (_) @_method) arguments: (arguments (number) @tolerance .) (#any-of? @_method "closeTo" "approximately"))
(binary_expression left: (call_expression) @_distance operator: ["<" "<="] right: (_) @tolerance (#match? @_distance "^Math\\.abs\\("))
(call_expression function: (member_expression) @_callee arguments: (arguments . (number) @tolerance) (#match? @_callee "^expect\\(Math\\.abs.*toBeLessThan"))
(variable_declarator name: (_) @_name value: (number) @tolerance (#match? @_name "(?i-u)^(\\w*tolerance|tol|eps|epsilon)$"))
