"""A feed as one flat table: `table` makes the rows and finds their columns, and `formats` writes them."""
