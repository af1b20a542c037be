"""CSV, XLSX and NumPy files."""
