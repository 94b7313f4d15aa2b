module shop

go 1.26.0

require (
	entgo.io/ent v0.14.6
	github.com/springtime/springtime v0.0.0
)

tool entgo.io/ent/cmd/ent

replace github.com/springtime/springtime => ../../../..
