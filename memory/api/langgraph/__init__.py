"""The routes that exist for LangGraph's SDK."""
