// Package api has the JSON of the admin API, for the handler in contrib/admin that writes it and
// for "springtime ctl", which reads it. The manual describes each call in docs/reference/admin-api.md.
package api
