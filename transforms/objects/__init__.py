"""Build steps for street objects."""
