"""Is handed pages, and works out their locators.

`templates` learns a map and `heal` repairs one. Both ask `draft` for locators from example values, then `describe`
and `model` for the fields with no example, and keep only what passes `audit`. `api` learns a shop's requests.
The other modules here hold what they all know about the sample pages.
"""
