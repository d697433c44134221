"""The experiments of the papers that the methods come from."""
