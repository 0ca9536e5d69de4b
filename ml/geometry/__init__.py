"""Measurements on points and footprints."""
