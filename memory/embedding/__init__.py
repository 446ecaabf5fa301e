from memory.embedding.base import Embedder

__all__ = ["Embedder"]
