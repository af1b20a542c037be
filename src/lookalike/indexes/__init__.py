"""Search structures over arrays. They know nothing of the catalogue."""
