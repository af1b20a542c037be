"""Several scores as one ranking, and the items that are worth ranking."""
