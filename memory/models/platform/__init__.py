"""The tables of Julep's platform. Memory and search do not need them."""
