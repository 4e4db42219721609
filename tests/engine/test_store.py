from cascade_cli.core.claims import Locator
from cascade_cli.core.maps import Template
from cascade_cli.engine.mender import Mender
from cascade_cli.engine.settings import Settings
from cascade_cli.engine.store import MapStore


def test_repairs_that_cannot_be_saved_do_not_evict_each_other(tmp_path):
    (tmp_path / "pans.example.json").write_text('{"name": "h1", "price": ".old"}')
    (tmp_path / ".pans.example.json.tmp").mkdir()  # stops the write, even for root
    store = MapStore(tmp_path)
    mender = Mender(Settings(), store, {}, submit=lambda *job, **limits: None)
    for css in (".first", ".second"):
        template = Template("product", {"price": Locator(css=css)})
        mender.save("pans.example", lambda now, template=template: now.adding(template))
    kept = [each.locators["price"].css for each in store.get("pans.example").templates]
    assert kept == [".old", ".first", ".second"]
