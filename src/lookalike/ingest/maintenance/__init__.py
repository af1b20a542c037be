"""Looking after a library, apart from indexing it."""
