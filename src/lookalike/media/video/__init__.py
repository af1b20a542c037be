"""Videos and their subtitles."""
