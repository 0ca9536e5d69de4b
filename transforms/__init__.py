"""Build steps: tables in, tables out."""
