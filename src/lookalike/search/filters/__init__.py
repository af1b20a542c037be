"""Which files may be hits."""
