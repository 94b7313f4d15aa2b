package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"time"

	"github.com/springtime/springtime/test/servers"
)

// lostSpan is how far a replica lags, and the least age of a snapshot.
const lostSpan = lease * 3 / 4

// A storeFault makes the store fail for every process. It does what takes time
// beforehand, and gives the function to call in the middle of a run.
type storeFault func(context.Context, *fleet) (fail func() error, err error)

func storeFaults() map[kind]storeFault {
	return map[kind]storeFault{
		storeDown: crashStore, readOnly: refuseWrites, promoted: promoteStandby,
		failedOver: failOverRedis, restored: restoreSnapshot, wiped: wipeStore,
	}
}

func crashStore(ctx context.Context, f *fleet) (func() error, error) {
	return func() error { return f.takeDown(ctx, storeDown, pastTheLease) }, nil
}

func (f *fleet) takeDown(ctx context.Context, k kind, d time.Duration) error {
	return f.window(ctx, k, d, f.store.down, f.store.up)
}

// window keeps the store in a bad state for some time.
func (f *fleet) window(ctx context.Context, k kind, d time.Duration, begin, end func() error) error {
	return f.during(entry{Kind: k}, func() error {
		if err := begin(); err != nil {
			return err
		}
		// Ctrl-C may have reached the server too.
		if pause(ctx, d); ctx.Err() != nil {
			return context.Cause(ctx)
		}
		return end()
	})
}

func refuseWrites(ctx context.Context, f *fleet) (func() error, error) {
	r := f.store.(*remote)
	refuse := func(on bool) func() error { return func() error { return r.refuseWrites(ctx, r.server, on) } }
	return func() error { return f.window(ctx, readOnly, pastTheLease, refuse(true), refuse(false)) }, nil
}

// promoteStandby crashes the primary, and leads the workers to its synchronous standby.
// That is read-only at first, as it is in a real failover.
func promoteStandby(ctx context.Context, f *fleet) (func() error, error) {
	r := f.store.(*remote)
	standby, err := servers.Standby(ctx, r.server)
	if err != nil {
		return nil, err
	}
	r.closers = append(r.closers, standby.Close)
	return func() error {
		return f.window(ctx, promoted, pastTheLease,
			func() error { r.replace(standby); return nil },
			func() error { return standby.Exec(ctx, "SELECT WHERE pg_promote()") })
	}, nil
}

// failOverRedis has Sentinel promote a replica that lacks the latest writes.
func failOverRedis(ctx context.Context, f *fleet) (func() error, error) {
	r := f.store.(*remote)
	return func() error {
		e := entry{Kind: failedOver, LostFrom: time.Now()}
		if err := r.sentinel.Lag(ctx); err != nil {
			return err
		}
		pause(ctx, lostSpan)
		if err := f.during(e, func() error { return r.sentinel.FailOver(ctx) }); err != nil {
			return err
		}
		r.server = r.sentinel.Primary
		return r.sentinel.Rejoin(ctx)
	}, r.sentinel.AwaitReplica(ctx)
}

// restoreSnapshot puts back the files that the server had a few seconds ago. It is
// stopped to copy them, which is a short outage of its own.
func restoreSnapshot(ctx context.Context, f *fleet) (func() error, error) {
	server, snapshot := f.store.(*remote).server, filepath.Join(f.temp, "snapshot")
	whileStopped := func(e entry, copyFiles func(string) error) error {
		return f.during(e, func() error {
			server.Stop()
			return errors.Join(copyFiles(snapshot), server.Start())
		})
	}
	e := entry{Kind: restored, LostFrom: time.Now()}
	if err := whileStopped(entry{Kind: storeDown}, server.Snapshot); err != nil {
		return nil, err
	}
	pause(ctx, lostSpan)
	return func() error { return errors.Join(whileStopped(e, server.Restore), os.RemoveAll(snapshot)) }, nil
}

// wipeStore deletes every row, as restoring a snapshot that is older than the tasks would.
func wipeStore(ctx context.Context, f *fleet) (func() error, error) {
	return func() error {
		return f.during(entry{Kind: wiped, LostFrom: time.Now()}, func() error { return f.store.wipe(ctx) })
	}, nil
}
