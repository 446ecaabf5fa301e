"""The use cases. The core ones, about memory itself, are directly in this folder."""
