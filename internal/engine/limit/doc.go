// Package limit has the rules by which work is limited, for every scheduler. Like package plan it has
// no I/O, lock or clock.
//
// A [Rule] is one item of the key limit, and a [Bound] is that rule for one task or group. Each bound
// has a [Ledger] of the places that are taken, which the pool keeps in memory and the cluster in a row.
// [Admit] decides by all the ledgers of a piece of work at once. What it refuses waits in a [Room].
package limit
