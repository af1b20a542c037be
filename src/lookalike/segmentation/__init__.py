"""Streams to items: shots and their key frames."""
