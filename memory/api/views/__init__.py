"""The viewsets that need code of their own."""
