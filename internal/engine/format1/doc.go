// Package format1 has the encodings that two readers share: River's rows, which are still of
// format 1, and the migration of a cluster's rows of that format.
//
// The first release wrote neither notes nor the offsets of zones. What its rows lack is worked out
// from the rest.
package format1
