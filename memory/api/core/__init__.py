"""The routes of memory itself."""
