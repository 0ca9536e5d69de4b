"""A module a page, each with show(twin)."""
