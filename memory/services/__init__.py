"""The use cases. Those of memory are at the top."""
