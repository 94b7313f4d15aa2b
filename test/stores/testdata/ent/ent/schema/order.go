// Package schema is what the client is generated from.
package schema

import "entgo.io/ent"

// An Order has only its id.
type Order struct{ ent.Schema }
