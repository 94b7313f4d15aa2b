package plan

import "slices"

// keptSources bounds the serials that a follower remembers. It hears of two for each task before it, at most.
const keptSources = 32

// A Serial tells one ending of an occurrence from every other. The task at which the occurrence began,
// or was retried, gives it, and each follower passes it on. So it is the same along any chain, and
// the numbers of one source rise in each lane.
//
// Source is zero for a notice of format 1, whose number holds only from its sender to the next task.
type Serial struct{ Source, Number int64 }

// plus gives the serial that is n later. None follows none.
func (s Serial) plus(n int) Serial {
	if s.Source != 0 {
		s.Number += int64(n)
	}
	return s
}

// covers reports that other is this serial, or an earlier one of its source.
func (s Serial) covers(other Serial) bool {
	return other != Serial{} && s.Source == other.Source && s.Number >= other.Number
}

// issue gives the task's own next serial in a lane.
func (s *Step) issue(lane int) Serial {
	sent := &s.batch().Issued[lane]
	if sent.Source == 0 {
		// A state that starts afresh must not be taken for the one before, whatever its seed.
		sent.Source = int64((s.Seed^uint64(s.Now))>>3<<2) | 2 | int64(lane)
	}
	sent.Number++
	return *sent
}

// has reports that the task has received the notice, or gave it its serial.
func (b *Batch) has(n Notice) bool {
	covers := func(s Serial) bool { return s.covers(n.Serial) }
	return slices.ContainsFunc(b.Heard, covers) || n.Source != 0 && slices.ContainsFunc(b.Issued[:], covers)
}

func (b *Batch) hear(serial Serial) {
	b.Heard = append(slices.DeleteFunc(b.Heard, func(s Serial) bool { return s.Source == serial.Source }), serial)
	b.Heard = slices.Delete(b.Heard, 0, max(len(b.Heard)-keptSources, 0))
}
