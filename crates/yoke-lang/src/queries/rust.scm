; The attributes above a function decide whether it is a test.
(function_item name: (_) @name) @test
; A macro such as `proptest!` may hold tests, and its body has no syntax tree.
(macro_invocation (token_tree "{") @unparsed)

(use_declaration argument: (_) @import.module) @import
(use_declaration argument: [(identifier) @import.name (scoped_identifier name: (_) @import.name)])
(use_list [(identifier) @import.name (scoped_identifier name: (_) @import.name)])
(use_as_clause alias: (_) @import.name)
(use_wildcard "*" @import.name)

; Inside a macro a call is a bare name, so names are matched wherever they stand.
([(identifier) (field_identifier)] @assertion (#match? @assertion "^((debug_|prop_)?assert|expect$|should_panic$)"))
["==" "!="] @exact
([(identifier) (field_identifier)] @exact (#match? @exact "(?i-u:equal|same)|_eq$|^eq$|Snapshot"))
(macro_invocation macro: (identifier) @_macro (token_tree) @vacuous (#eq? @_macro "assert") (#eq? @vacuous "(true)"))
("||" . (boolean_literal) @vacuous (#eq? @vacuous "true"))

((return_expression) @escape (#eq? @escape "return"))
(if_expression condition: (boolean_literal) @escape (#eq? @escape "false"))

((attribute) @skip (#match? @skip "^(ignore|cfg\\((any\\(\\)|FALSE|false)\\)|cfg_attr\\((?s:.)*ignore)"))
((token_tree . "[" . (identifier) @skip) (#eq? @skip "ignore"))

; Declarations

[(function_item name: (_) @name)
 (struct_item name: (_) @name)
 (enum_item name: (_) @name)
 (union_item name: (_) @name)
 (trait_item name: (_) @name)
 (type_item name: (_) @name)
 (const_item name: (_) @name)
 (static_item name: (_) @name)
 (mod_item name: (_) @name)
 (macro_definition name: (_) @name)
 (impl_item type: (_) @name)] @definition

([(function_item (visibility_modifier) @_visibility name: (_) @export)
  (struct_item (visibility_modifier) @_visibility name: (_) @export)
  (enum_item (visibility_modifier) @_visibility name: (_) @export)
  (trait_item (visibility_modifier) @_visibility name: (_) @export)
  (type_item (visibility_modifier) @_visibility name: (_) @export)
  (const_item (visibility_modifier) @_visibility name: (_) @export)
  (static_item (visibility_modifier) @_visibility name: (_) @export)]
  (#eq? @_visibility "pub"))

; Shapes

[(impl_item) (trait_item)] @class
(function_item) @function
((function_item) @private (#not-match? @private "^pub |^(async )?fn main\\(|^(unsafe )?extern "))
((macro_invocation) @stub (#match? @stub "(?i-u)^(todo|unimplemented)!|^(panic|bail)!\\(\"[^\"]*(not (yet )?implemented|\\btodo\\b)"))
((match_arm pattern: (_) @head value: (_) @body) @handler (#match? @head "^Err\\([_a-z]+\\)$"))
((if_expression condition: (_) @_condition !alternative) @handler (#match? @_condition "^let Err\\([_a-z]+\\)"))
((let_declaration value: [(call_expression) (await_expression)]) @discard (#match? @discard "^let _ =")
  (#not-match? @discard "\\.(send|try_send|flush|set|insert|remove|join|kill|wait|take|write_str|try_init)\\(|remove_(file|dir)|mem::"))
((expression_statement) @discard (#match? @discard "\\)\\s*\\.ok\\(\\);$") (#not-match? @discard "\\.(send|flush)\\(|dotenv|^(e?print|write)(ln)?!"))
((call_expression function: (field_expression value: (_) @_source field: (_) @_method)) @discard
  (#any-of? @_method "unwrap_or" "unwrap_or_default")
  (#match? @_source "(\\.parse(::<.*>)?\\(\\)|(from_str|from_slice|read_to_string|fs::read)(::<.*>)?\\([^()]*\\))$"))
(if_expression) @branch
(match_arm pattern: (_) @head value: (_) @body) @case
([(attribute_item) (inner_attribute_item)] @suppression
  (#match? @suppression "^#!?\\[(allow\\(|expect\\(|coverage\\(off|mutants::skip|cfg\\(not\\(tarpaulin|cfg_attr\\(.*(allow\\(|coverage\\(off))"))

((attribute_item) @skip (#match? @skip "^#\\[(ignore|cfg\\((any\\(\\)|FALSE|false)\\))"))
((macro_invocation (token_tree) @body) @check (#match? @check "^(debug_)?assert(_eq|_ne)?!"))
((macro_invocation) @weak (#match? @weak "^assert!\\(.*(\\.len\\(\\) >= 0|is_ok\\(\\) \\|\\| .*is_err\\(\\)|is_some\\(\\) \\|\\| .*is_none\\(\\))\\)$"))
((token_tree (identifier) @_distance . (token_tree) . (float_literal) @tolerance) (#eq? @_distance "abs"))
((token_tree (identifier) @_name . (float_literal) @tolerance) (#any-of? @_name "epsilon" "max_relative"))
([(const_item name: (_) @_name value: (_) @tolerance) (let_declaration pattern: (_) @_name value: (_) @tolerance)]
  (#match? @_name "(?i-u)^(\\w*tolerance|tol|eps|epsilon)$"))
