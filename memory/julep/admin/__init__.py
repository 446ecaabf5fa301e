"""The admin pages of Julep's platform."""
