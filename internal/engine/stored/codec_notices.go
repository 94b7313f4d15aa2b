package stored

import (
	"cmp"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"strconv"
	"time"

	"github.com/springtime/springtime/cluster/store"
	"github.com/springtime/springtime/internal/plan"
)

// Notices are not JSON, but numbers that count from the notice before. That takes a fraction of the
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
			int64(n.More), int64(n.Every), int64(StampOf(n.LastAt)), failure, n.Source - before.Source,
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
		var numbers [9]int64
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
				Serial:    plan.Serial{Source: before.Source + numbers[8], Number: before.Number + numbers[0]},
				Scheduled: scheduled, Previous: before.Scheduled + plan.Time(numbers[2]),
				At: scheduled + plan.Time(numbers[3]), Backfill: numbers[7]&1 != 0, Failure: string(packed[:length]),
			},
			More: int(numbers[4]), Every: time.Duration(numbers[5]), LastAt: Stamp(numbers[6]).Time(),
		}
		runs, packed = append(runs, before), packed[length:]
	}
	return runs, nil
}

// A serialJSON is a source and a number.
type serialJSON [2]int64

func encodeSerial(s plan.Serial) serialJSON { return serialJSON{s.Source, s.Number} }

func (j serialJSON) decode() plan.Serial { return plan.Serial{Source: j[0], Number: j[1]} }

type laneJSON struct {
	Head  []byte `json:"head,omitempty"`
	Tail  []byte `json:"tail,omitempty"`
	Count int    `json:"count,omitempty"`

	PagesName  string `json:"pagesName,omitempty"`
	FirstPage  int64  `json:"firstPage,omitempty"`
	Pages      int    `json:"pages,omitempty"`
	PagesSince Stamp  `json:"pagesSince,omitempty"`
}

func encodeLane(l plan.Lane) laneJSON {
	return laneJSON{packNotices(l.Head), packNotices(l.Tail), l.Count, l.Pages.Name, l.Pages.First, l.Pages.Count, StampOf(l.Pages.Since)}
}

func (j *laneJSON) decode() (plan.Lane, error) {
	head, badHead := unpackNotices(j.Head)
	tail, badTail := unpackNotices(j.Tail)
	pages := plan.Pages{Name: j.PagesName, First: j.FirstPage, Count: j.Pages, Since: j.PagesSince.Time()}
	return plan.Lane{Head: head, Pages: pages, Tail: tail, Count: j.Count}, cmp.Or(badHead, badTail)
}

// PageID names the row of one of a lane's pages. It has the task's name, and so is forgotten with it.
func PageID(pages plan.Pages, number int64) store.ID {
	return store.ID{Name: pages.Name, Key: "notices:" + strconv.FormatInt(number, 36)}
}

// Page gives the row for a page of notices. It waits in no queue, and its state is empty.
func Page(id store.ID, runs []plan.NoticeRun) store.Row {
	return store.Row{ID: id, State: "{}", Data: base64.StdEncoding.EncodeToString(packNotices(runs))}
}

// NoticesIn gives those of a page, or none if its row is missing or damaged.
func NoticesIn(page store.Row) []plan.NoticeRun {
	packed, err := base64.StdEncoding.DecodeString(page.Data)
	if err != nil {
		return nil
	}
	runs, _ := unpackNotices(packed)
	return runs
}
