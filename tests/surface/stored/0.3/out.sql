PRAGMA application_id = 1129530180;
PRAGMA user_version = 3;
BEGIN TRANSACTION;
CREATE TABLE delisted (run INTEGER NOT NULL REFERENCES runs, url, PRIMARY KEY (url, run));
CREATE TABLE records (run INTEGER NOT NULL REFERENCES runs, url, name, price, currency, regular_price, availability, stock_count, sku, gtin, mpn, brand, rating, review_count, category, image, description, specs, variants, extra, source, confidence, line, final_url, fetched_at, content_hash, structure_hash, warnings, schema, tax_included, kind DEFAULT 'product', input, found_on, UNIQUE (run, line));
INSERT INTO "records" VALUES(1,'http://inkwell.example/the-salt-road','The Salt Road',14.25,'GBP',NULL,'in_stock',22,'IW48210',NULL,NULL,NULL,4.0,NULL,'Fiction','http://inkwell.example/covers/the-salt-road.jpg','The Salt Road is one of our favourite fiction titles this year, in a paperback edition of 312 pages.','{"Item number": "IW48210", "Publisher": "Gannet Press", "Format": "Paperback", "Pages": "312"}',NULL,'{"publisher": "Gannet Press"}','map',0.98,1,'http://inkwell.example/the-salt-road','2027-01-01T07:59:41Z','1addd036956fdbdf','085d91f24334709c',NULL,'product.v1',NULL,'product',NULL,NULL);
INSERT INTO "records" VALUES(1,'http://inkwell.example/moved','A Field Guide to Fog',22.8,'GBP',NULL,'in_stock',7,'IW48347',NULL,NULL,NULL,5.0,NULL,'Nature','http://inkwell.example/covers/a-field-guide-to-fog.jpg','A Field Guide to Fog is one of our favourite nature titles this year, in a hardback edition of 188 pages.','{"Item number": "IW48347", "Publisher": "Lichen Books", "Series": "Coastlines", "Format": "Hardback", "Pages": "188"}',NULL,'{"publisher": "Lichen Books"}','map',0.98,2,'http://inkwell.example/a-field-guide-to-fog','2027-01-01T07:59:41Z','fbb15e2a6a4eff96','085d91f24334709c',NULL,'product.v1',NULL,'product',NULL,NULL);
INSERT INTO "records" VALUES(1,'http://inkwell.example/maps-of-nowhere','Maps of Nowhere',18.4,'GBP',22.4,'out_of_stock',NULL,'IW48758',NULL,NULL,NULL,2.0,NULL,'Travel','http://inkwell.example/covers/maps-of-nowhere.jpg','Maps of Nowhere is one of our favourite travel titles this year, in a paperback edition of 276 pages.','{"Item number": "IW48758", "Publisher": "Lichen Books", "Format": "Paperback", "Pages": "276"}',NULL,'{"publisher": null}','visible',0.97,3,'http://inkwell.example/maps-of-nowhere','2027-01-01T07:59:41Z','11452acf03080fb7','6b94977bc0545562','["drift: name: \".book-main > h1\" matches nothing", "drift: price: \".book-main .price\" matches nothing", "drift: availability: \".book-main .availability\" matches nothing", "drift: sku: \".specs label=Item number\" matches nothing", "drift: rating: \".book-main .stars attr=class\" matches nothing", "drift: extra.publisher: \".specs label=Publisher\" matches nothing"]','product.v1',NULL,'product',NULL,NULL);
CREATE TABLE rejects (run INTEGER NOT NULL REFERENCES runs, url, line, status, reason, record, input, file, UNIQUE (run, line));
INSERT INTO "rejects" VALUES(1,'http://inkwell.example/sold',4,'gone','the server answered HTTP 404 Not Found',NULL,NULL,NULL);
INSERT INTO "rejects" VALUES(1,'http://inkwell.example/cart',5,'disallowed','robots.txt disallows this URL',NULL,NULL,NULL);
CREATE TABLE runs (
        run INTEGER PRIMARY KEY AUTOINCREMENT,
        started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
    , partial NOT NULL DEFAULT 0);
INSERT INTO "runs" VALUES(1,'2027-01-01T07:59:44Z',0);
CREATE TABLE variants (run INTEGER NOT NULL REFERENCES runs, url, line, currency, sku, gtin, options, price, regular_price, availability, variant_url);
CREATE INDEX records_by_url ON records (url, run);
CREATE VIEW price_history AS
        SELECT DISTINCT url, run, started_at, price, currency, regular_price, availability
        FROM records JOIN runs USING (run) ORDER BY url, run;
CREATE INDEX rejects_by_url ON rejects (url, run);
CREATE INDEX variants_by_url ON variants (url, run);
CREATE VIEW products AS SELECT max(run) AS run, url, name, price, currency, regular_price, availability, stock_count, sku, gtin, mpn, brand, rating, review_count, category, image, description, specs, variants, extra, source, confidence, line, final_url, fetched_at, content_hash, structure_hash, warnings, schema, tax_included, kind, input, found_on FROM records GROUP BY url;
CREATE VIEW current_products AS SELECT * FROM products WHERE NOT EXISTS (
        SELECT 1 FROM rejects WHERE rejects.url = products.url AND rejects.run > products.run AND status = 'gone'
    ) AND NOT EXISTS (SELECT 1 FROM delisted WHERE delisted.url = products.url AND delisted.run > products.run);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
