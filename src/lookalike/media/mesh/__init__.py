"""The parts of reading and drawing 3D models."""
