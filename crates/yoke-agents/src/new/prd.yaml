# The stories of this project. `yoke prd draft --idea "…"` writes them, and `yoke prd check` lints them.
# To write your own, replace the last line with entries like this:
#
# - id: STORY-1
#   title: Set up the tests
#   priority: 1
#   acceptance:
#     - One command runs all the tests
#     - That command fails when a test fails
#   passes: false
[]
