"""Finding a shop's products, for `discover` and `catalog`: in its sitemaps, its platform's API and its listings."""
