"""WooCommerce: the state in its product pages, and its Store API."""
