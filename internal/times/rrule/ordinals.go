package rrule

import (
	"slices"
	"strconv"
)

// ordinals is a sorted list of numbers. Where they choose among things, 1 is the first and -1 the last.
type ordinals []int

func (o ordinals) with(n int) ordinals {
	i, found := slices.BinarySearch(o, n)
	if found {
		return o
	}
	return slices.Insert(o, i, n)
}

// next gives the first index, from zero, that is chosen among total things and is not below from.
func (o ordinals) next(from, total int) (index int, ok bool) {
	index = total
	if i, _ := slices.BinarySearch(o, from+1); i < len(o) {
		index = o[i] - 1
	}
	if i, _ := slices.BinarySearch(o, from-total); i < len(o) && o[i] < 0 {
		index = min(index, total+o[i])
	}
	return index, index < total
}

// chooses reports whether the thing at index, from zero, is chosen among total things.
func (o ordinals) chooses(index, total int) bool {
	next, ok := o.next(index, total)
	return ok && next == index
}

// window gives which of the length things from index first are chosen among total, as bits from 0.
func (o ordinals) window(first, length, total int) (set uint64) {
	for i, ok := o.next(first, total); ok && i < first+length; i, ok = o.next(i+1, total) {
		set |= 1 << (i - first)
	}
	return set
}

// set gives the numbers as bits, or fallback if there are none.
func (o ordinals) set(fallback uint64) (set uint64) {
	if o == nil {
		return fallback
	}
	for _, n := range o {
		set |= 1 << n
	}
	return set
}

// split gives the numbers that count from the start, and those that count from the end.
func (o ordinals) split() (fromStart, fromEnd ordinals) {
	i, _ := slices.BinarySearch(o, 0)
	return o[i:], o[:i]
}

// texts writes each number with a suffix, and those that count from the end last.
func (o ordinals) texts(suffix string) (texts []string) {
	fromStart, fromEnd := o.split()
	for _, n := range slices.Concat(fromStart, fromEnd) {
		texts = append(texts, strconv.Itoa(n)+suffix)
	}
	return texts
}
