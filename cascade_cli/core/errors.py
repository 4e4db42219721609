"""The exception tree. Each message names the thing, the cause and the next step.

CascadeError        wrong usage or unreadable input; exit status 2
    MapError        a map that cannot be read
    NoPage          a page that could not be had
    Refused         the job ran and the answer is no; exit status 1
    LimitExceeded   a page past a stated limit; in a crawl, an `error` reject
"""


class CascadeError(Exception):
    """Shown to the user as it is, with no traceback."""

    status = "bad_input"
    """What `--json` calls it."""


class MapError(CascadeError):
    """A map file is missing, malformed or from a later release."""

    status = "bad_map"


class NoPage(CascadeError):
    """`status` is that of the reject which a crawl would write."""

    def __init__(self, message: str, status: str = "fetch_error") -> None:
        super().__init__(message)
        self.status = status


class Refused(CascadeError):
    """The job ran and the answer is no."""

    status = "refused"


class LimitExceeded(CascadeError):
    """A page is too large, too deep or too slow to read whole."""

    status = "error"
