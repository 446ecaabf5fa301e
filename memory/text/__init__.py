"""Text without a database model: analysis, chunking, dates in queries and token counts."""
