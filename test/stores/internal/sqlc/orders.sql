-- name: CreateTable :exec
CREATE TABLE orders (id integer);

-- name: Add :exec
INSERT INTO orders (id) VALUES (1);

-- name: Count :one
SELECT count(*) FROM orders;
