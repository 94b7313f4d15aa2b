// Package stored has what the cluster and River both keep in a store, and how that reads
// as a status, a history and events.
//
// Users' rows must stay readable, so a JSON field is never renamed or given a new meaning.
// The first release erases the fields that it does not know whenever it writes a row, so
// those must be ones whose loss does no harm.
package stored
