"""`framework_deal` and `key_account`: the tasks in which both sides talk, and talk counts."""
