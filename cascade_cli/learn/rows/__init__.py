"""Row templates: the repeated element of a listing, the fields within it and the next page."""
