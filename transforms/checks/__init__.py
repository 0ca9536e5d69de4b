"""The sources checked against each other: footprints, scan, units and IFC models."""
