"""The fast path: judge each layout a few times, then read its other pages by what the judge decided.

bytes -> a shortcut, if only the offer is wanted -- fits --------------------------> record
           | none
           v
         readers -> layout -> is its plan trusted? -- yes ---------------------------> record
                                | no, or due for a check
                                v
                              the judge and the gate, which teach or check the plan
"""

from collections import OrderedDict
from collections.abc import Collection, Hashable

from cascade_cli.core.assemble import Thresholds
from cascade_cli.core.extract import Extraction, extract_document
from cascade_cli.core.fast.host import Host
from cascade_cli.core.maps import Map
from cascade_cli.core.media import why_no_page
from cascade_cli.core.page import Document
from cascade_cli.core.urls import host_of
from cascade_cli.core.verifier import CHECK_EVERY, Disagreement

MOST_HOSTS = 3000


class FastReader:
    """Reads pages as `extract_document` does, and remembers the layouts of the hosts read last."""

    def __init__(
        self, thresholds: Thresholds, fields: Collection[str] | None = None, verify_every: int = CHECK_EVERY
    ) -> None:
        self._thresholds, self._fields, self._every = thresholds, fields, verify_every
        self._hosts: OrderedDict[str | None, Host] = OrderedDict()

    def read(self, document: Document, map: Map | None) -> Extraction:
        """Return what becomes of a page, by its layout's plan if that is trusted."""
        is_html = document.api is None and not why_no_page(document.content_type, document.body)
        if self._every == 1 or not is_html or _is_answered(document, map):
            return extract_document(document, map, self._thresholds, self._fields)
        return self._host(document, map).read(document)

    def drop(self, plan_id: Hashable, why: Disagreement) -> None:
        """Withdraw a plan that was found wrong elsewhere."""
        for host in self._hosts.values():
            for plan in host.plans.values():
                if plan.id == plan_id:
                    plan.verifier.note(why)

    def _host(self, document: Document, map: Map | None) -> Host:
        """A new map makes a host new."""
        name = host_of(document.final_url) if document.final_url else None
        host = self._hosts.pop(name, None)
        if host is None or (host.map is not map and host.map != map):
            host = Host(map, self._thresholds, self._fields, self._every)
        self._hosts[name] = host
        if len(self._hosts) > MOST_HOSTS:
            self._hosts.popitem(last=False)
        return host


def _is_answered(document: Document, map: Map | None) -> bool:
    """Return whether `review` has an answer that may be about this very page, and not about its layout."""
    urls = {dismissal.url for dismissal in map.dismissed} if map else ()
    return bool(urls) and (document.final_url is None or document.final_url in urls)
