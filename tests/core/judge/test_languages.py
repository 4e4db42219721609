"""Labelled prices in languages whose shops rarely name their elements in English."""

import pytest

from tests.core.invented import NAME, outcome_of, shop_page

# The former price, the price, another amount, and the button.
OFFERS = {
    "he": ("מחיר מחירון: ₪310", "מחיר: ₪245", "דמי משלוח: ₪29", "הוסף לעגלה"),
    "el": ("Προτεινόμενη λιανική: 310,00€", "245,00€", "10 δόσεις των 24,50€", "Στο καλάθι"),
    "vi": ("Giá niêm yết: 310₫", "Giá bán: 245₫", "Tiết kiệm: 65₫", "Mua ngay"),
    "hr": ("Stara cijena: 310,00 €", "245,00 €", "Ušteda: 65,00 €", "Dodaj u košaricu"),
    "fa": ("قیمت قبلی: ۳۱۰ تومان", "۲۴۵ تومان", "هزینه ارسال ۲۰ تومان", "افزودن به سبد خرید"),
    "th": ("ราคาเดิม ฿310", "฿245", "ค่าส่ง ฿40", "ซื้อเลย"),
}


@pytest.mark.parametrize("lang", OFFERS)
def test_labels_tell_the_amounts_apart(lang):
    *lines, caption = OFFERS[lang]
    main = f"<h1>{NAME}</h1>{''.join(f'<p>{line}</p>' for line in lines)}<button>{caption}</button>"
    record = outcome_of(shop_page(main, lang=lang))
    assert (record.get("price"), record.get("regular_price")) == (245, 310), record.get("reason")
    assert record["availability"] == "in_stock"
