"""The web app: an HTTP API over `Library`, and the page that uses it."""
