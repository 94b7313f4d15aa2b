// Package sqlstore keeps a cluster's tasks in PostgreSQL, MySQL, MariaDB or SQLite, through
// the application's own [database/sql.DB], which it never closes.
//
// The tables springtime_tasks and springtime_format are made on first use, safely if
// replicas start together. To migrate by hand, apply [PostgresSchema], [MySQLSchema] or
// [SQLiteSchema] first; the application then needs no right to create tables. Features that need
// more tables make them when first used, from a schema of their own such as
// [PostgresBatchSchema].
package sqlstore
