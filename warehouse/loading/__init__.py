"""From what the readers give to checked rows in the warehouse."""
