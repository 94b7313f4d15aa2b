package saved_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/springtime/springtime/cluster/memstore"
	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/engine/inside"
	"github.com/springtime/springtime/internal/engine/lease"
	"github.com/springtime/springtime/internal/engine/link"
	"github.com/springtime/springtime/internal/engine/saved"
	"github.com/springtime/springtime/internal/plan"
)

func newLink() *link.Link {
	return &link.Link{Store: memstore.New(), Namespace: "test", Timing: lease.Timing(15 * time.Second), Stepped: func(time.Duration) {}}
}

func refTo(key string) saved.Ref {
	return saved.Ref{Owner: store.ID{Name: "job", Key: key}, Work: plan.Work{Scheduled: plan.UnixNano(1e9)}}
}

// attempt believes that it has its claim, as one does whose process was paused.
func attempt(l *link.Link, ref saved.Ref, claim int64) *saved.Writer {
	w := &saved.Writer{Link: l, Ref: ref, Claim: claim}
	w.Confirm(l.Clock.Now())
	return w
}

func fence(t *testing.T, l *link.Link, ref saved.Ref, claim int64) saved.Row {
	t.Helper()
	left, err := saved.Fence(t.Context(), l, ref, claim, time.Minute)
	require.NoError(t, err)
	return left
}

func TestAFenceShutsOutItsClaimAndNoLaterOne(t *testing.T) {
	l, ref, ctx := newLink(), refTo(""), t.Context()
	old, next := attempt(l, ref, 1), attempt(l, ref, 2)
	require.NoError(t, old.Checkpoint(ctx, nil, "1"))
	assert.Equal(t, "1", fence(t, l, ref, 1).Data)
	require.ErrorIs(t, old.Checkpoint(ctx, nil, "9"), lease.ErrLost)

	require.NoError(t, next.Resume())
	require.NoError(t, next.Checkpoint(ctx, nil, "2"))
	fence(t, l, ref, 1) // Another replica has swept too.
	require.ErrorIs(t, old.Complete(ctx, nil), lease.ErrLost)
	require.NoError(t, next.Complete(ctx, nil))
	require.ErrorIs(t, old.Complete(ctx, nil), inside.ErrCompleted)
}

// A store that loses a claim lets two attempts begin, of which neither is fenced.
func TestOfTwoAttemptsAtOnceOnlyTheFirstToWriteGoesOn(t *testing.T) {
	l, ref, ctx := newLink(), refTo(""), t.Context()
	first, second := attempt(l, ref, 1), attempt(l, ref, 2)
	require.NoError(t, first.Checkpoint(ctx, nil, "1"))
	require.ErrorIs(t, second.Checkpoint(ctx, nil, "9"), lease.ErrLost)
	require.NoError(t, second.Resume())
	require.NoError(t, first.Checkpoint(ctx, nil, "2"))
	require.ErrorIs(t, second.Checkpoint(ctx, nil, "9"), lease.ErrLost)
}

func TestTidyTakesAllThatIsDueAndOutlastsAnyOldAttempt(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const many = 600
		l, ctx := newLink(), t.Context()
		left := func() int {
			require.NoError(t, saved.Tidy(ctx, l))
			rows, err := l.Queued(ctx, store.QueueQuery{Queue: saved.Queue, Limit: 2 * many})
			require.NoError(t, err)
			return len(rows)
		}
		old := attempt(l, refTo("0"), 1)
		for i := range many {
			require.NoError(t, attempt(l, refTo(fmt.Sprint(i)), 2).Complete(ctx, nil))
		}
		time.Sleep(59 * time.Second)
		assert.Equal(t, many, left())
		time.Sleep(time.Second)
		assert.Zero(t, left())
		require.ErrorIs(t, old.Complete(ctx, nil), lease.ErrLost)
	})
}

func TestAnOldAttemptCannotCompleteOverARowThatWasMadeAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l, ref, ctx := newLink(), refTo(""), t.Context()
		fence(t, l, ref, 1)
		paused, last := attempt(l, ref, 2), attempt(l, ref, 3)
		require.NoError(t, paused.Resume())
		fence(t, l, ref, 2)
		require.NoError(t, last.Resume())
		require.NoError(t, last.Complete(ctx, nil))
		time.Sleep(time.Minute)
		require.NoError(t, saved.Tidy(ctx, l))

		fence(t, l, ref, 1) // The first attempt wakes, and leaves the row as the second has read it.
		require.ErrorIs(t, paused.Complete(ctx, nil), lease.ErrLost)
	})
}

func TestEachWorkHasAnIDOfItsOwnThatARenameKeeps(t *testing.T) {
	long := strings.Repeat("€", 84)
	refs := []saved.Ref{refTo(""), refTo(long + "a"), refTo(long + "b"), refTo(""), refTo(""), refTo(""), refTo("")}
	refs[3].Owner.Name, refs[4].Work.Shards, refs[5].Work.Nonce, refs[6].Work.Scheduled = "other", 1, 1, 1
	ids := map[store.ID]bool{}
	for _, ref := range refs {
		ids[ref.ID()], ids[ref.ReportID()] = true, true
		assert.LessOrEqual(t, len(ref.ReportID().Key), 255)
		assert.Equal(t, strings.ToValidUTF8(ref.ID().Key, ""), ref.ID().Key)
		assert.Equal(t, ref.ID(), ref.Under("second").Under("third").ID())
	}
	assert.Len(t, ids, 2*len(refs))
}
