"""The use cases of Julep's platform."""
