package instance

import (
	"hash/crc32"
	"slices"
	"strings"

	"github.com/springtime/springtime/internal/plan"
)

// keptMarks is how many calls of Forget a summary tells apart.
const keptMarks = 16

// A Mark says that the keys with some prefix were forgotten At that time. The prefix may itself be
// personal, so the mark has only its length, and a checksum that is too short to tell what it was.
// The zero prefix stands for every key.
type Mark struct {
	Length int
	Sum    int
	At     plan.Time
}

func checksum(prefix string) int { return int(crc32.ChecksumIEEE([]byte(prefix)) % (1 << 16)) }

// Forget removes the records of the keys with that prefix. The totals stay.
func (s *Summary) Forget(prefix string) {
	*s = s.without(func(r Record) bool { return strings.HasPrefix(r.Key, prefix) })
}

// without gives a copy that lacks the records which match.
func (s *Summary) without(matches func(Record) bool) Summary {
	rest := *s
	rest.History = slices.DeleteFunc(slices.Clone(s.History), matches)
	if matches(rest.Last) {
		rest.Last = Record{}
		for _, r := range rest.History {
			if r.Outcome != plan.Dropped {
				rest.Last = r
			}
		}
	}
	return rest
}

// Mark has Merge leave out the records of those keys that had begun by now, which other replicas may yet bring.
func (s *Summary) Mark(prefix string, now plan.Time) {
	s.Marks = append(s.Marks, Mark{len(prefix), checksum(prefix), now})
	if len(s.Marks) > keptMarks {
		s.Marks = slices.Replace(s.Marks, 0, 2, Mark{At: max(s.Marks[0].At, s.Marks[1].At)})
	}
}

func (s *Summary) forgot(r Record) bool {
	return slices.ContainsFunc(s.Marks, func(m Mark) bool {
		return r.Start <= m.At && len(r.Key) >= m.Length && checksum(r.Key[:m.Length]) == m.Sum
	})
}
