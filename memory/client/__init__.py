"""The Python API. `store.py` has `MemoryStore`, which hands each call to a transport."""
