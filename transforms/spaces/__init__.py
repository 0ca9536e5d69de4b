"""Build steps for rooms."""
