"""From example values to the locators that find them, with no model."""
