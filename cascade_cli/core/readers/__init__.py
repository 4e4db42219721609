"""The readers of the visible page: each makes claims from the view. `core/pipeline.py` decides which run.

A map's locator can read each claim back: `node` is the element to select, and `locator` refines it.
"""
