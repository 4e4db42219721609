"""Whether a locator is right on the sample pages."""
