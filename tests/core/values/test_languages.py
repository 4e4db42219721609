"""Every language has the words that a shop's page turns on, and they work as shops write them."""
# ruff: noqa: E501

import tomllib
from importlib.resources import files

import pytest

from cascade_cli.core.values import parse_availability, parse_stock_count
from cascade_cli.core.values.words import pattern
from tests.core.invented import NAME, json_ld, outcome_of, shop_page

LISTS = {
    file.name.removesuffix(".toml"): tomllib.loads(file.read_text(encoding="utf-8"))
    for file in (files("cascade_cli.core.values") / "languages").iterdir()
}
ESSENTIAL = """buy price_name price_was price_regular price_sale price_saving price_saving_after price_instalment
    price_period price_piece price_measure price_unit price_shipping price_member price_bulk price_net price_gross
    tax_name price_upcoming price_outright price_withheld price_basket other_products page_other page_missing
    page_search wall_challenge in_stock out_of_stock not_orderable date_unknown stock_later preorder backorder
    discontinued notify stock_label stock_left count_unit badge name_call"""

# A challenge | 97 available | Current stock: 4 | Unavailable | Cannot be ordered | Due soon | No delivery date
SAID = {
    "ar": "لحظة. أكد أنك شخص حقيقي|97 قطعة متوفرة|المخزون الحالي: 4|غير متوفر|لا يمكن طلبه حاليا|سيتوفر قريباً|موعد التسليم غير معروف",
    "bg": "Момент. Потвърдете, че сте човек|97 налични|Текуща наличност: 4|Неналично|Не може да бъде поръчан|Скоро на склад|Датата на доставка е неизвестна",
    "cs": "Okamžik. Potvrďte, že jste člověk|97 ks k dispozici|Aktuální stav skladu: 4|Nedostupné|Zboží nelze v tuto chvíli objednat|Brzy opět skladem|Termín dodání je neznámý",
    "da": "Et øjeblik. Bekræft, at du er et menneske|97 tilgængelige|Aktuel lagerbeholdning: 4|Utilgængelig|Kan i øjeblikket ikke bestilles|Forventes snart på lager|Leveringsdato er ukendt",
    "de": "Einen Moment. Bestätigen Sie, dass Sie ein Mensch sind|97 verfügbar|Aktueller Bestand: 4|Nicht verfügbar|Kann derzeit nicht bestellt werden|Wird bald wieder auf Lager erwartet|Liefertermin derzeit unbekannt",
    "el": "Μια στιγμή. Επιβεβαιώστε ότι είστε άνθρωπος|97 διαθέσιμα|Τρέχον απόθεμα: 4|Μη διαθέσιμο|Δεν μπορεί να παραγγελθεί|Αναμένεται σύντομα|Άγνωστη ημερομηνία παράδοσης",
    "en": "One moment. Confirm you are a person|97 available|Current stock: 4|Unavailable|This cannot currently be ordered|Expected to be in stock shortly|Delivery date currently unknown",
    "es": "Un momento. Confirma que eres una persona|97 disponibles|Existencias actuales: 4|No disponible|No se puede pedir por ahora|Se espera en stock en breve|La fecha de entrega es desconocida",
    "et": "Üks hetk. Kinnita, et oled inimene|97 saadaval|Praegune laoseis: 4|Pole saadaval|Toodet ei saa praegu tellida|Peagi taas laos|Tarneaeg on teadmata",
    "fa": "یک لحظه. تأیید کنید که انسان هستید|۹۷ عدد موجود|موجودی فعلی: ۴|ناموجود|قابل سفارش نیست|به زودی موجود می‌شود|زمان تحویل نامشخص است",
    "fi": "Hetkinen. Vahvista, että olet ihminen|97 saatavilla|Varastosaldo: 4|Ei saatavilla|Tuotetta ei voi nyt tilata|Tulossa pian varastoon|Toimitusaika ei ole tiedossa",
    "fr": "Un instant. Confirmez que vous êtes une personne|97 disponibles|Stock actuel : 4|Indisponible|Ne peut pas être commandé|Bientôt de nouveau en stock|Date de livraison encore inconnue",
    "he": "רק רגע. אשרו שאתם בני אדם|97 זמינים|מלאי נוכחי: 4|לא זמין|לא ניתן כרגע להזמין|בקרוב במלאי|מועד אספקה לא ידוע",
    "hi": "एक क्षण। पुष्टि करें कि आप इंसान हैं|97 उपलब्ध|वर्तमान स्टॉक: 4|अनुपलब्ध|ऑर्डर नहीं किया जा सकता|जल्द ही स्टॉक में|डिलीवरी की तारीख अज्ञात है",
    "hr": "Trenutak. Potvrdite da ste čovjek|97 dostupno|Trenutna zaliha: 4|Nedostupno|Trenutno nije moguće naručiti|Uskoro ponovno na zalihi|Datum isporuke je nepoznat",
    "hu": "Egy pillanat. Igazolja, hogy Ön ember|97 db elérhető|Aktuális készlet: 4|Nem elérhető|Jelenleg nem rendelhető|Hamarosan újra raktáron|A szállítási idő ismeretlen",
    "id": "Sebentar. Konfirmasi bahwa Anda manusia|97 tersedia|Stok saat ini: 4|Tidak tersedia|Tidak dapat dipesan|Akan segera tersedia|Tanggal pengiriman belum diketahui",
    "it": "Un momento. Conferma di essere una persona|97 disponibili|Giacenza attuale: 4|Non disponibile|Non può essere al momento ordinato|Presto di nuovo disponibile|Data di consegna ancora sconosciuta",
    "ja": "少々お待ちください。人間であることを確認してください|残り97点|現在の在庫：4|在庫なし|現在ご注文いただけません|近日入荷予定|納期未定",
    "ko": "잠시만요. 사람인지 확인해 주세요|97개 구매 가능|현재 재고: 4|구매 불가|주문할 수 없습니다|곧 입고 예정|배송일 미정",
    "lt": "Palaukite. Patvirtinkite, kad esate žmogus|Liko 97 vnt.|Dabartinis likutis: 4|Neprieinama|Šiuo metu užsakyti negalima|Netrukus bus sandėlyje|Pristatymo data nežinoma",
    "lv": "Mirkli. Apstipriniet, ka esat cilvēks|Pieejami 97 gab.|Pašreizējais atlikums: 4|Nav pieejams|Preci pašlaik nevar pasūtīt|Drīzumā būs noliktavā|Piegādes datums nav zināms",
    "nl": "Een moment. Bevestig dat je een mens bent|97 beschikbaar|Huidige voorraad: 4|Niet beschikbaar|Kan nu niet worden besteld|Binnenkort op voorraad verwacht|Leverdatum nog onbekend",
    "no": "Et øyeblikk. Bekreft at du er et menneske|97 tilgjengelig|Lagerbeholdning: 4|Utilgjengelig|Kan dessverre ikke bestilles|Ventes snart på lager|Leveringsdato er ukjent",
    "pl": "Chwileczkę. Potwierdź, że jesteś człowiekiem|Dostępnych 97 sztuk|Aktualny stan magazynowy: 4|Niedostępny|Nie można w tej chwili zamówić|Wkrótce ponownie w magazynie|Termin dostawy jest nieznany",
    "pt": "Um momento. Confirme que é uma pessoa|97 disponíveis|Estoque atual: 4|Indisponível|Não pode ser encomendado|Em breve novamente em stock|Data de entrega desconhecida",
    "ro": "Un moment. Confirmă că ești o persoană|97 disponibile|Stoc curent: 4|Indisponibil|Nu poate fi comandat momentan|În curând din nou în stoc|Data livrării este necunoscută",
    "ru": "Секунду. Подтвердите, что вы человек|Доступно 97 шт.|Текущий остаток: 4|Недоступно|Сейчас нельзя заказать|Скоро будет в наличии|Дата поставки пока неизвестна",
    "sk": "Moment. Potvrďte, že ste človek|97 ks k dispozícii|Aktuálny stav skladu: 4|Nedostupné|Tovar nie je možné objednať|Čoskoro opäť skladom|Termín dodania je neznámy",
    "sl": "Trenutek. Potrdite, da ste človek|97 na voljo|Trenutna zaloga: 4|Ni na voljo|Izdelka ni mogoče naročiti|Kmalu spet na zalogi|Rok dobave še ni znan",
    "sv": "Ett ögonblick. Bekräfta att du är en människa|97 tillgängliga|Aktuellt lagersaldo: 4|Ej tillgänglig|Kan just nu inte beställas|Väntas snart i lager|Leveransdatum är okänt",
    "th": "สักครู่ โปรดยืนยันว่าคุณเป็นมนุษย์|มีสินค้า 97 ชิ้น|สต็อกปัจจุบัน: 4|ไม่พร้อมจำหน่าย|ไม่สามารถสั่งซื้อได้|สินค้าจะเข้าเร็วๆ นี้|ไม่ทราบวันจัดส่ง",
    "tr": "Bir dakika. İnsan olduğunuzu doğrulayın|97 adet mevcut|Mevcut stok: 4|Mevcut değil|Şu anda sipariş verilemiyor|Yakında yeniden stokta|Teslimat tarihi belirsiz",
    "uk": "Хвилинку. Підтвердьте, що ви людина|Доступно 97 шт.|Поточний залишок: 4|Недоступно|Зараз неможливо замовити|Незабаром буде в наявності|Дата доставки невідома",
    "vi": "Chờ chút. Xác nhận bạn là người thật|97 sản phẩm có sẵn|Tồn kho hiện tại: 4|Không có sẵn|Hiện không thể đặt hàng|Hàng sắp về|Chưa rõ ngày giao hàng",
    "zh": "请稍候。请确认您是真人|剩余97件|当前库存：4|无货|暂时无法订购|即将到货|发货时间待定",
}


@pytest.mark.parametrize("lang", LISTS)
def test_each_essential_kind_is_listed_and_matches_its_phrases(lang):
    assert [kind for kind in ESSENTIAL.split() if not LISTS[lang].get(kind)] == []
    assert set(LISTS[lang]) <= set(LISTS["en"]), "en.toml explains every kind"
    for kind, entries in LISTS[lang].items():
        for written in (entry.replace("#", "12").replace("*", "") for entry in entries):
            assert pattern(kind).fullmatch(written), (kind, written)
            assert len(written.upper()) != len(written) or pattern(kind).search(f"· {written.upper()}")


@pytest.mark.parametrize("lang", LISTS)
def test_a_challenge_is_blocked(lang):
    first = SAID[lang].split("|")[0]
    page = f'<html lang="{lang}"><meta charset="utf-8"><title>Fern</title><p>{first}</p><a href="/">Fern</a></html>'
    outcome = outcome_of(page)
    assert (outcome["status"], "challenge" in outcome["reason"]) == ("blocked", True)


@pytest.mark.parametrize("lang", LISTS)
def test_counts_and_plain_unavailable(lang):
    available, current, unavailable = SAID[lang].split("|")[1:4]
    assert [parse_stock_count(text) for text in (available, current)] == [97, 4]
    states = [parse_availability(text) for text in (available, current, unavailable)]
    assert states == ["in_stock", "in_stock", "out_of_stock"]


@pytest.mark.parametrize("lang", LISTS)
def test_what_cannot_be_had_now_beats_the_markup_and_a_live_button(lang):
    head = json_ld(
        offers={"@type": "Offer", "price": "24.50", "priceCurrency": "EUR", "availability": "InStock"}
    )
    for line in SAID[lang].split("|")[4:]:
        main = f"<h1>{NAME}</h1><p>24,50 €</p><p>{line}</p><button>{LISTS[lang]['buy'][0]}</button>"
        assert outcome_of(shop_page(main, head=head, lang=lang))["availability"] == "out_of_stock", line


@pytest.mark.parametrize("note", ["not including VAT", "价格不含税", "ราคาไม่รวมภาษี", "KDV dahil değildir"])
def test_a_denial_of_tax_is_not_read_as_tax(note):
    assert pattern("price_net").search(note)
    assert not pattern("price_gross").search(note)
