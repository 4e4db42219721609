PRAGMA application_id = 1129530180;
PRAGMA user_version = 1;
BEGIN TRANSACTION;
CREATE TABLE records (run INTEGER NOT NULL REFERENCES runs, url, name, price, currency, regular_price, availability, stock_count, sku, gtin, mpn, brand, rating, review_count, category, image, description, specs, variants, extra, source, confidence, line, final_url, fetched_at, content_hash, structure_hash, warnings, schema, UNIQUE (run, line));
INSERT INTO "records" VALUES(1,'http://inkwell.example/the-salt-road','The Salt Road',14.25,'GBP',NULL,'in_stock',22,'IW48210',NULL,NULL,NULL,4.0,NULL,'Fiction','http://inkwell.example/covers/the-salt-road.jpg','The Salt Road is one of our favourite fiction titles this year, in a paperback edition of 312 pages.','{"Item number": "IW48210", "Publisher": "Gannet Press", "Format": "Paperback", "Pages": "312"}',NULL,'{"publisher": "Gannet Press"}','map',0.93,1,'http://inkwell.example/the-salt-road','2027-01-01T07:59:02Z','1addd036956fdbdf','085d91f24334709c',NULL,'product.v1');
INSERT INTO "records" VALUES(1,'http://inkwell.example/moved','A Field Guide to Fog',22.8,'GBP',NULL,'in_stock',7,'IW48347',NULL,NULL,NULL,5.0,NULL,'Nature','http://inkwell.example/covers/a-field-guide-to-fog.jpg','A Field Guide to Fog is one of our favourite nature titles this year, in a hardback edition of 188 pages.','{"Item number": "IW48347", "Publisher": "Lichen Books", "Series": "Coastlines", "Format": "Hardback", "Pages": "188"}',NULL,'{"publisher": "Lichen Books"}','map',0.93,2,'http://inkwell.example/a-field-guide-to-fog','2027-01-01T07:59:02Z','fbb15e2a6a4eff96','085d91f24334709c',NULL,'product.v1');
CREATE TABLE runs (
        run INTEGER PRIMARY KEY AUTOINCREMENT,
        started_at TEXT NOT NULL DEFAULT (strftime('%Y-%m-%dT%H:%M:%SZ'))
    );
INSERT INTO "runs" VALUES(1,'2027-01-01T07:59:05Z');
CREATE INDEX records_by_url ON records (url, run);
CREATE VIEW products AS SELECT max(run) AS run, url, name, price, currency, regular_price, availability, stock_count, sku, gtin, mpn, brand, rating, review_count, category, image, description, specs, variants, extra, source, confidence, line, final_url, fetched_at, content_hash, structure_hash, warnings, schema FROM records GROUP BY url;
CREATE VIEW price_history AS
        SELECT DISTINCT url, run, started_at, price, currency, regular_price, availability
        FROM records JOIN runs USING (run) ORDER BY url, run;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('runs',1);
COMMIT;
