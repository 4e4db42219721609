"""Find the page's own product in plain data, whatever carried it, and read its offer."""
