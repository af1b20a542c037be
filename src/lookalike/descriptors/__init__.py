"""Plain functions from arrays to arrays."""
