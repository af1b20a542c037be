"""The experiments of `methods.py`, a file for each topic."""
