"""From footprints, points and records to features, floors and flags."""
