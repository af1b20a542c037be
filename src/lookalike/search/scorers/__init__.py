"""One module for each way of scoring items. A feature names its own."""
