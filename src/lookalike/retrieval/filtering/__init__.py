"""Which files may be hits: conditions on facts, columns, tags and concepts."""
