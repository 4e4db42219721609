"""`cascade catalog`: a record for each product of a shop, from its cheapest source that agrees with its pages."""
