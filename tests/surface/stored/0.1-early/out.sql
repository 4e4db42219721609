PRAGMA application_id = 1129530180;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE records (run INTEGER NOT NULL REFERENCES runs, url, name, price, currency, regular_price, availability, stock_count, sku, gtin, mpn, brand, rating, review_count, category, image, description, specs, variants, extra, source, confidence, line, final_url, fetched_at, content_hash, structure_hash, warnings, schema, UNIQUE (run, line));
INSERT INTO "records" VALUES(1,'http://inkwell.example/the-salt-road','The Salt Road',14.25,'GBP',NULL,'in_stock',22,'IW48210',NULL,NULL,NULL,4.0,NULL,'Fiction','http://inkwell.example/covers/the-salt-road.jpg','The Salt Road is one of our favourite fiction titles this year, in a paperback edition of 312 pages.','{"Item number": "IW48210", "Publisher": "Gannet Press", "Format": "Paperback", "Pages": "312"}',NULL,'{"publisher": "Gannet Press"}','map',0.93,1,'http://inkwell.example/the-salt-road','2026-12-25T21:33:00Z','f06b6e973731d726','d0ded7cbc74a4698',NULL,'product.v1');
INSERT INTO "records" VALUES(1,'http://inkwell.example/moved','Winter Bread',27.5,'GBP',NULL,'in_stock',3,'IW48621',NULL,NULL,NULL,4.0,NULL,'Cookery','http://inkwell.example/covers/winter-bread.jpg','Winter Bread is one of our favourite cookery titles this year, in a hardback edition of 240 pages.','{"Item number": "IW48621", "Publisher": "Gannet Press", "Series": "Coastlines", "Format": "Hardback", "Pages": "240"}',NULL,'{"publisher": "Gannet Press"}','map',0.93,2,'http://inkwell.example/winter-bread','2026-12-25T21:33:02Z','ae47405fe1f1187e','d0ded7cbc74a4698',NULL,'product.v1');
CREATE TABLE runs (
        run INTEGER PRIMARY KEY AUTOINCREMENT,
        started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
    );
INSERT INTO "runs" VALUES(1,'2026-12-25T21:33:08Z');
CREATE INDEX records_by_url ON records (url, run);
CREATE VIEW products AS SELECT max(run) AS run, url, name, price, currency, regular_price, availability, stock_count, sku, gtin, mpn, brand, rating, review_count, category, image, description, specs, variants, extra, source, confidence, line, final_url, fetched_at, content_hash, structure_hash, warnings, schema FROM records GROUP BY url;
CREATE VIEW price_history AS
        SELECT DISTINCT url, run, started_at, price, currency, regular_price, availability
        FROM records JOIN runs USING (run) ORDER BY url, run;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
