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
