"""Street objects: segmentation, registration, grouping and CAD matching."""
