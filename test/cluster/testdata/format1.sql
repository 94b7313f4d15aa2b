DROP TABLE springtime_tasks;
DROP TABLE springtime_format;
CREATE TABLE IF NOT EXISTS springtime_tasks (
  namespace text NOT NULL,
  name      text NOT NULL,
  version   bigint NOT NULL,
  replaces  bigint NOT NULL,
  due       bigint,
  data      text NOT NULL,
  PRIMARY KEY (namespace, name)
);
CREATE INDEX IF NOT EXISTS springtime_tasks_due ON springtime_tasks (namespace, due) WHERE due IS NOT NULL;
CREATE TABLE IF NOT EXISTS springtime_format (version integer PRIMARY KEY);
INSERT INTO springtime_format (version) VALUES (1) ON CONFLICT DO NOTHING;
INSERT INTO springtime_tasks VALUES ('default', '', 2479459412121880316, 222165337312440818, NULL, '{"last":946684800000,"members":{"946684800000":946684855000000000}}');
INSERT INTO springtime_tasks VALUES ('default', 'job', 3765339243117772633, 1103249172984609554, 946684855000000, '{"variants":[{"schedule":{"kind":"fixedRate","period":10000000000,"misfire":"once"},"since":946684800000000000,"members":[946684800000]}],"override":{"kind":"cron","expression":"*/20 * * * * *","zone":"UTC","misfire":"skip"},"cursor":{"due":946684840000000000,"at":946684840000000000,"attempt":1,"lastAt":946684830000000000,"lastStart":946684830000000000,"lastEnd":946684830000000000},"paused":true,"token":946684840000000,"claim":{"nonce":6148085437410991610,"replica":"old","start":946684840000000000,"expires":946684855000000000},"runs":3,"failures":1,"dropped":2,"success":946684830000000000}
{"at":946684800000000000,"delay":0,"by":"old","outcome":"failed","error":"broken"}
{"at":946684800000000000,"delay":1000000000,"planned":1000000000,"by":"old","attempt":2}
{"at":946684810000000000,"delay":15000000000,"outcome":"dropped","reason":"paused","count":2}
{"at":946684830000000000,"delay":0,"by":"old"}');
