"""Custom fields found by their names and descriptions, with no example and no model."""
