"""The SQLite catalogue, which is the truth, and the segment files, which are caches of it."""
