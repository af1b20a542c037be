"""Folders to catalogue: find the disk, scan, plan, extract on an Executor, commit."""
