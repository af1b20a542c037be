"""One score for each item, by each kind of evidence."""
