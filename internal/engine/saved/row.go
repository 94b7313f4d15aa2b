// Package saved keeps what the cluster's runs save while they go on: a checkpoint, a completion and a
// report. These are in rows of their own, one for each occurrence and shard, since a caller's transaction
// may lock such a row for any time, and must hold up nothing else.
//
// # Why a work is completed once
//
// Every write is a compare-and-swap, and none is made over a completion. An attempt may write only over
// what it has read at its start, or has written itself. Before anyone acts on the end of an attempt that
// did not succeed, they call [Fence], which waits for its open transaction and shuts it out.
//
// That leaves an old attempt whose row has been removed, and perhaps made again. So an attempt that writes
// over anything but the version it knew then reads the store's clock, in the same transaction, and fails
// if its lease may have ended. A completion stays for several leases after it was made.
package saved

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/stored"
	"github.com/springtime/springtime/internal/plan"
)

// Queue has every such row, which is due when someone should look whether it is still needed.
const Queue = "saved"

const (
	// keyPrefix begins their keys, under the empty name. It sorts before the keys of the leases.
	keyPrefix = "attempts:"
	// keptKey is how many bytes of an instance's key follow that, so that a prefix finds its rows.
	keptKey = 200

	// completionLeases is for how many leases a completion stays at least.
	completionLeases = 4
	// lookEvery is the wait of any other row. Most are removed by their last attempt.
	lookEvery = time.Hour
)

// A Ref names one work of a task or an instance.
type Ref struct {
	Owner store.ID
	Work  plan.Work
}

// Renaming gives what to mix into the nonces of a state that moves from one name to another, so that
// its open work keeps its rows.
func Renaming(from, to string) uint64 { return hashOf(from) ^ hashOf(to) }

func hashOf(name string) uint64 {
	sum := sha256.Sum256([]byte(name))
	return binary.BigEndian.Uint64(sum[:])
}

// Under gives the same work after its owner has moved to that name.
func (r Ref) Under(name string) Ref {
	if name != r.Owner.Name {
		r.Work.Nonce ^= Renaming(r.Owner.Name, name)
		r.Owner.Name = name
	}
	return r
}

// ID is that of the row with the work's checkpoint or completion.
func (r Ref) ID() store.ID {
	w := r.Work
	sum := sha256.Sum256(fmt.Appendf(nil, "%d %d %d/%d %s", w.Nonce^hashOf(r.Owner.Name), w.Scheduled, w.Shard, w.Shards, r.Owner.Key))
	return store.ID{Key: keysFrom(r.Owner.Key) + "#" + base64.RawURLEncoding.EncodeToString(sum[:15])}
}

// ReportID is that of the row with the report of the work's latest attempt.
func (r Ref) ReportID() store.ID { return store.ID{Key: r.ID().Key + "+"} }

// keysFrom gives what the keys of the rows begin with, for the instances whose keys begin with prefix.
func keysFrom(prefix string) string {
	return keyPrefix + strings.ToValidUTF8(prefix[:min(len(prefix), keptKey)], "")
}

// A Row is what is stored for a work. Its Version is zero if there is nothing.
type Row struct {
	Ref
	Version int64
	// Data is the checkpoint or, in the row of a report, its JSON.
	Data string
	// Writer is the claim that wrote it last, and Writes counts all writes by attempts and fences.
	Writer, Writes int64
	// Fenced is the claim that was shut out last.
	Fenced int64
	// Completed is when the work was, or zero.
	Completed plan.Time
}

// rowJSON is the state of a row.
type rowJSON struct {
	Name      string       `json:"name"`
	Key       string       `json:"key,omitempty"`
	Scheduled stored.Stamp `json:"at"`
	Nonce     uint64       `json:"nonce,omitempty"`
	Shard     int32        `json:"shard,omitempty"`
	Shards    int32        `json:"shards,omitempty"`
	Writer    int64        `json:"writer,omitempty"`
	Writes    int64        `json:"writes,omitempty"`
	Fenced    int64        `json:"fenced,omitempty"`
	Completed stored.Stamp `json:"completed,omitempty"`
}

// decode gives a row that is missing or damaged no owner.
func decode(row store.Row) Row {
	var j rowJSON
	if row.Version == 0 || json.Unmarshal([]byte(row.State), &j) != nil {
		return Row{Version: row.Version}
	}
	return Row{
		Ref:     Ref{store.ID{Name: j.Name, Key: j.Key}, plan.Work{Scheduled: j.Scheduled.Time(), Nonce: j.Nonce, Shard: j.Shard, Shards: j.Shards}},
		Version: row.Version, Data: row.Data, Writer: j.Writer, Writes: j.Writes, Fenced: j.Fenced, Completed: j.Completed.Time(),
	}
}

// swap gives the write that replaces the row's version with its present fields.
func (r *Row) swap(l *link.Link, id store.ID) store.Swap {
	w, wait := r.Work, lookEvery
	if r.Completed != 0 {
		wait = completionLeases * time.Duration(l.Timing)
	}
	state, _ := json.Marshal(rowJSON{ // It has only numbers and strings.
		r.Owner.Name, r.Owner.Key, stored.StampOf(w.Scheduled), w.Nonce, w.Shard, w.Shards, r.Writer, r.Writes, r.Fenced, stored.StampOf(r.Completed),
	})
	return store.Swap{Replaces: r.Version, Row: store.Row{
		ID: id, Version: l.Random.Version(), Queue: Queue, Due: stored.Micros(l.Clock.Latest().Add(wait)), State: string(state), Data: r.Data,
	}}
}

// swapKeepingData is swap for a row whose Data has not changed, which then need not be sent.
func (r *Row) swapKeepingData(l *link.Link, id store.ID) store.Swap {
	swap := r.swap(l, id)
	swap.KeepData = r.Version != 0
	return swap
}

// Load reads a work's checkpoint and completion.
func Load(l *link.Link, ref Ref) (Row, error) {
	row, err := l.Load(ref.ID())
	return decode(row.Row), err
}
