"""Fits the judge's weights. It needs the `dev` extra, and is no part of the installed package."""
