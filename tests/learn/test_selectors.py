import pytest
from hypothesis import given
from hypothesis import strategies as st

from cascade_cli.core.maps.queries import css_query
from cascade_cli.core.maps.select import select
from cascade_cli.core.view import visible_text
from cascade_cli.learn.draft.selectors import selector_for, selectors
from cascade_cli.learn.names import is_generated
from tests.core.invented import page_of, shop_page


@pytest.mark.parametrize("name", ["css-1x2y3z", "sc-bdVaJa", "kXyZab", "_3xk2", "product-1234", "Xqz_2D"])
def test_generated_names(name):
    assert is_generated(name)


@pytest.mark.parametrize("name", ["price", "productSKU", "lblPrice", "pdp-price", "col-6", "addToCart"])
def test_written_names(name):
    assert not is_generated(name)


@pytest.mark.parametrize(
    ("markup", "best"),
    [
        ('<div class="buy"><b class="css-1x2y3z text-lg price">$5</b></div>', ".buy .price"),
        ('<div class="buy"><b class="kXyZab" itemprop="price">$5</b></div>', '.buy [itemprop="price"]'),
        ('<div class="buy"><b class="Price_now__x7Fq2">$5</b></div>', '.buy [class*="Price_now__"]'),
        ('<div class="buy"><b id="price-48210" class="on-sale amount">$5</b></div>', ".buy .amount"),
        ('<b id="ourPrice">$5</b>', "#ourPrice"),
        ('<div id="pricing"><b class="w-1/2 a&quot;],*">$5</b></div>', "#pricing > b"),
        ('<div class="xbc7759"><b class="x91f3a0">$5</b> a month</div>', "main .x91f3a0"),
    ],
)
def test_the_most_lasting_names_are_chosen(markup, best):
    page = page_of(shop_page(f'<h1>Pan</h1>{markup}<aside><i class="price amount">$9</i></aside>'))
    assert selectors(page, next(page.root.iter("b")), "price")[0][1] == best


names = st.sampled_from(["", "a", "price", "box row", "x:y", "9", "é", "'\\", "css-1x2y3z"])
trees = st.recursive(
    st.integers(0, 99).map(str),
    lambda inner: st.builds(
        lambda tag, name, own, parts: f'<{tag} class="{name}" id="{own}">{" ".join(parts)}</{tag}>',
        st.sampled_from(["div", "span", "h1", "o:p"]),
        names,
        names,
        st.lists(inner, min_size=1, max_size=3),
    ),
    max_leaves=10,
)


@given(trees)
def test_a_selector_finds_its_element_and_no_other_text(markup):
    page = page_of(f"<body><main>{markup}</main></body>")
    for node in page.root.find("body").iterdescendants():
        found = css_query(selector_for(page, node))(page.root)
        assert node in found
        assert set(select(page.parsed, selector_for(page, node))) == set(found)
        assert {visible_text(each) for each in found} == {visible_text(node)}
