"""Plugins change a platform's state, so a value of any shape must leave the page readable."""

import re

from hypothesis import given
from hypothesis import strategies as st

from tests.core.invented import URL, outcome_of
from tests.core.platforms import test_magento, test_prestashop, test_shopify, test_woocommerce

PAGES = [
    (test_magento.page(), "#93=5"),
    (test_prestashop.old_page(test_prestashop.TENTH_OFF), "#/5-taille-l"),
    (test_prestashop.new_page(), ""),
    (test_shopify.page(), "?selling_plan=77"),
    (test_woocommerce.page(test_woocommerce.form()), "?attribute_pa_size=l"),
]
JUNK = ["null", "true", "-1", "0", "1e400", "99999999999999999999", "[]", "{}", "[[1]]", "[{}]", "1.5"]
VALUE = re.compile(r'(?:": |&quot;: |= )(?=[\[{"&\w])')


@given(st.data())
def test_every_page_ends_as_a_record_or_a_reject(data):
    page, choice = data.draw(st.sampled_from(PAGES))
    at = data.draw(st.sampled_from([found.end() for found in VALUE.finditer(page)]))
    # The junk takes the key, and the value moves to a key of its own.
    spare = (
        "; var spare = "
        if page[at - 2] == "="
        else ", &quot;spare&quot;: "
        if page[at - 3] == ";"
        else ', "spare": '
    )
    outcome = outcome_of(page[:at] + data.draw(st.sampled_from(JUNK)) + spare + page[at:], URL + choice)
    assert outcome.get("status", "review") == "review"
