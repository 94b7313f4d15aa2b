// Package stored is the codec of the cluster's rows, format 2, and has what the cluster and River
// share in reading a stored task as a status, a history and events.
//
// Users' rows must stay readable. Once a format is released, a JSON field is never renamed or given
// a new meaning without a new format number and a step in package migration.
package stored
