"""Read an IFC model into rows, in metres."""
