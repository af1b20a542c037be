"""Deciding whether two things match: correspondences and their geometry."""
