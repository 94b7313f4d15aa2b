package zone

import "time"

// Offsets gives a zone's offsets from UTC in a January and a July. A name alone does not
// identify a zone: time.FixedZone takes any, or none.
func Offsets(z *time.Location) (offsets [2]int) {
	for i, month := range []time.Month{time.January, time.July} {
		_, offsets[i] = time.Date(2025, month, 15, 12, 0, 0, 0, time.UTC).In(z).Zone()
	}
	return offsets
}

// Same reports that two zones, either of which may be nil, have one name and tell one time.
func Same(a, b *time.Location) bool {
	return a == b || a != nil && b != nil && a.String() == b.String() && Offsets(a) == Offsets(b)
}
