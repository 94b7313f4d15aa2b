# Run `sqlc generate` here after a change. The queries have no parameters, so every database takes them.
version: "2"
sql:
  - engine: postgresql
    schema: orders.sql
    queries: orders.sql
    gen:
      go: {package: sqlorders, out: sqlorders, omit_unused_structs: true}
  - engine: postgresql
    schema: orders.sql
    queries: orders.sql
    gen:
      go: {package: pgxorders, out: pgxorders, omit_unused_structs: true, sql_package: pgx/v5}
