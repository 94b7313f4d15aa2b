CREATE TABLE IF NOT EXISTS tenants (
	id     TEXT PRIMARY KEY,
	email  TEXT NOT NULL,
	state  TEXT NOT NULL,             -- trial, expired, active, suspended or erasing
	owed   BIGINT NOT NULL DEFAULT 0, -- in cents
	bucket INTEGER NOT NULL           -- a random number, by which shards divide the tenants
);

CREATE TABLE IF NOT EXISTS invoices (
	tenant TEXT NOT NULL REFERENCES tenants ON DELETE CASCADE,
	issued BIGINT NOT NULL, -- the logical time of its run, in Unix seconds
	cents  BIGINT NOT NULL,
	PRIMARY KEY (tenant, issued)
);

CREATE INDEX IF NOT EXISTS invoices_issued ON invoices (issued);
