"""What callers may send. The Python client and the REST API validate with these same models."""
