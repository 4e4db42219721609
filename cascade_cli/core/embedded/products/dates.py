"""Whether a price's dates hold today."""

import re
from datetime import UTC, datetime, timedelta

_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_TIME_ZONES = timedelta(hours=14)


def is_current(start: object, end: object) -> bool:
    """False only if today, wherever the shop is, lies before one ISO date or after the other.

    >>> is_current("2020-01-01", None), is_current(None, "2020-01-31T23:59"), is_current("soon", "")
    (True, False, True)
    """
    first, last = (_DAY.match(day) if isinstance(day, str) else None for day in (start, end))
    if not first and not last:
        return True
    now = datetime.now(UTC)
    earliest, latest = ((now + shift).date().isoformat() for shift in (-_TIME_ZONES, _TIME_ZONES))
    return not (first and first[0] > latest) and not (last and last[0] < earliest)
