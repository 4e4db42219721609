"""Yes and no, as pages write them."""

_YES, _NO = (
    "yes y true 1 ja oui sí si sì sim tak ano да ✓ ✔ ✅",
    "no n false 0 nein non não nee nej nie ne нет ✗ ✘ ❌",
)
_BOOLEANS = dict.fromkeys(_YES.split(), True) | dict.fromkeys(_NO.split(), False)


def parse_boolean(text: str) -> bool | None:
    """Return what a text that is nothing but an answer says."""
    return _BOOLEANS.get(text.casefold().strip(" .!\ufe0f"))
