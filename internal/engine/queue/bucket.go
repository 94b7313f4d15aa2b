package queue

import "cmp"

const chunkSize = 32

// A cell has a copy of its entry's time. In a large queue the entries are in no cache, so
// cells are moved and sorted without reading or writing them.
type cell[T any] struct {
	at    uint64
	entry *Entry[T]
}

func (c cell[T]) compare(other cell[T]) int {
	if c.at != other.at {
		return cmp.Compare(c.at, other.at)
	}
	return cmp.Compare(c.entry.Order, other.entry.Order)
}

type chunk[T any] [chunkSize]cell[T]

// A bucket is a list of cells in no order. It grows and shrinks by whole chunks, which go
// from one bucket to the next by way of spares, so that moving cells makes no garbage.
type bucket[T any] struct {
	chunks []*chunk[T]
	len    int32
	// indexed counts the cells, from the first, whose entries know their index. The others
	// are told only if one is to be removed.
	indexed int32
}

type spares[T any] []*chunk[T]

func (s *spares[T]) take() *chunk[T] {
	last := len(*s) - 1
	if last < 0 {
		return new(chunk[T])
	}
	c := (*s)[last]
	*s = (*s)[:last]
	return c
}

func (b *bucket[T]) cell(index int32) *cell[T] { return &b.chunks[index/chunkSize][index%chunkSize] }

func (b *bucket[T]) add(c cell[T], s *spares[T]) {
	if b.len%chunkSize == 0 {
		b.chunks = append(b.chunks, s.take())
	}
	*b.cell(b.len) = c
	b.len++
}

// remove fills the entry's cell with the last one.
func (b *bucket[T]) remove(e *Entry[T], s *spares[T]) {
	for ; b.indexed < b.len; b.indexed++ {
		b.cell(b.indexed).entry.index = b.indexed
	}
	b.len, b.indexed = b.len-1, b.len-1
	last := b.cell(b.len)
	*b.cell(e.index), last.entry.index = *last, e.index
	*last = (cell[T]{})
	if b.len%chunkSize == 0 {
		*s = append(*s, b.chunks[b.len/chunkSize])
		b.chunks = b.chunks[:b.len/chunkSize]
	}
}

// drain empties the bucket into f.
func (b *bucket[T]) drain(s *spares[T], f func(cell[T])) {
	for i, c := range b.chunks {
		for _, each := range c[:min(chunkSize, int(b.len)-i*chunkSize)] {
			f(each)
		}
		clear(c[:])
		*s = append(*s, c)
	}
	*b = bucket[T]{chunks: b.chunks[:0]}
}
