"""What cascade knows of each shop platform: its state in the page, its URLs and its APIs. A module a platform."""

from collections.abc import Callable

from cascade_cli.core.offers import Offer
from cascade_cli.core.page import Page
from cascade_cli.core.view import View

READERS: tuple[Callable[[Page, View], Offer | None], ...] = ()


def platform_offer(page: Page, view: View) -> Offer | None:
    """What the state of the page's platform says is on offer, if it says anything."""
    return next(filter(None, (read(page, view) for read in READERS)), None)
