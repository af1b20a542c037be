"""The routes of the API, each of which parses, calls `Library` and presents."""
