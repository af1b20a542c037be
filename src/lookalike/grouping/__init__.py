"""Groups found with no query: duplicates, and clusters of related pictures."""
