"""The reader for what a page shows besides the name and the price.

A map's locator can read each claim back: `node` is the element to select, and `locator` refines it.
"""
