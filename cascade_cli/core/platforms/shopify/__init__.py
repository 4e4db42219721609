"""Shopify: the product that its themes embed, and the same product from its APIs."""
