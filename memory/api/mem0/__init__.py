"""The routes that mem0's clients call. Their memories are our facts and statements."""
