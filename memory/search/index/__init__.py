"""The passages of a scope as cached arrays, and the SQL that fills them."""
