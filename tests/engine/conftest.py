import pytest

from cascade_cli.core.page import Document
from cascade_cli.engine.genmap import Genmap
from cascade_cli.engine.store import MapStore
from cascade_cli.learn.describe.custom import CustomField
from cascade_cli.learn.model.settings import ModelSettings
from tests.engine.bookshop import AUTHORS, HOST, book


@pytest.fixture
def learned(tmp_path):
    """The map that genmap writes for books 11 to 13 of the first design, with the author as a custom field."""
    documents = [Document(url := f"https://{HOST}/p/{n}", book(n).encode(), url) for n in (11, 12, 13)]
    genmap = Genmap(
        MapStore(tmp_path / "maps"), ModelSettings("never"), {"extra.author": CustomField("the author")}
    )
    assert genmap.run(HOST, documents, {"extra.author": AUTHORS[1]}).written
