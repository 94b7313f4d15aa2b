// Package sqlstore keeps a cluster's tasks and instances in PostgreSQL, MySQL, MariaDB or SQLite,
// through the application's own [database/sql.DB], which it never closes. It imports no driver.
//
// The tables springtime_schedules, springtime_long_history and springtime_format are made when a
// store is first opened, safely if replicas start together. To create them by hand, apply
// [PostgresSchema], [MySQLSchema] or [SQLiteSchema] first; the application then needs no right to
// create tables.
//
// If the pool is limited to two or more connections, a store keeps one of them while a scheduler
// is using it, so that runs cannot hold up the renewal of their own leases. Schedulers that share
// such a pool should share one store too.
package sqlstore
