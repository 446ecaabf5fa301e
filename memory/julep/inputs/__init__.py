"""What Julep's SDK sends."""
