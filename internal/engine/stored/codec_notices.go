package stored

import (
	"encoding/binary"
	"errors"
	"time"

	"github.com/springtime/springtime/internal/plan"
)

// Thousands of notices may wait for a follower, and those of a schedule without a grid form no runs.
// So they are not JSON, but numbers that count from the notice before. That takes a fraction of the
// space and of the time.

var errNotices = errors.New("its notices are cut short")

func packNotices(runs []plan.NoticeRun) (packed []byte) {
	var before plan.NoticeRun
	for _, n := range runs {
		failure := int64(len(n.Failure)) << 1
		if n.Backfill {
			failure |= 1
		}
		// The differences may wrap around, and do so again when they are added back.
		for _, number := range [...]int64{
			n.Number - before.Number, int64(n.Scheduled - before.Scheduled), int64(n.Previous - before.Scheduled), int64(n.At - n.Scheduled),
			int64(n.More), int64(n.Every), int64(StampOf(n.LastAt)), failure,
		} {
			packed = binary.AppendVarint(packed, number)
		}
		packed, before = append(packed, n.Failure...), n
	}
	return packed
}

func unpackNotices(packed []byte) (runs []plan.NoticeRun, _ error) {
	var before plan.NoticeRun
	for len(packed) > 0 {
		var numbers [8]int64
		for i := range numbers {
			number, size := binary.Varint(packed)
			if size <= 0 {
				return nil, errNotices
			}
			numbers[i], packed = number, packed[size:]
		}
		length := uint64(numbers[7]) >> 1
		if length > uint64(len(packed)) {
			return nil, errNotices
		}
		scheduled := before.Scheduled + plan.Time(numbers[1])
		before = plan.NoticeRun{
			Notice: plan.Notice{
				Number: before.Number + numbers[0], Scheduled: scheduled, Previous: before.Scheduled + plan.Time(numbers[2]),
				At: scheduled + plan.Time(numbers[3]), Backfill: numbers[7]&1 != 0, Failure: string(packed[:length]),
			},
			More: int(numbers[4]), Every: time.Duration(numbers[5]), LastAt: Stamp(numbers[6]).Time(),
		}
		runs, packed = append(runs, before), packed[length:]
	}
	return runs, nil
}
