package xz

import (
	"encoding/binary"
	"math/bits"
)

// chain links the positions at which the next width bytes hash alike. Each is stored plus one.
type chain struct {
	width, hashBits, depth int
	newest, earlier        []int32
}

// matcher finds near matches in its narrow chains, and long ones in its wide chains.
type matcher struct {
	data   []byte
	chains []chain
	// next is the first position that is in no chain yet.
	next  int
	found []step
}

func newMatcher(data []byte) *matcher {
	m := &matcher{data: data, chains: []chain{
		{width: 2, hashBits: 16, depth: 1}, {width: 3, hashBits: 16, depth: 1},
		{width: 4, hashBits: 20, depth: 4}, {width: 8, hashBits: 22, depth: 8},
	}}
	for i := range m.chains {
		c := &m.chains[i]
		if c.newest = make([]int32, 1<<c.hashBits); c.depth > 1 {
			c.earlier = make([]int32, min(len(data), dictionary))
		}
	}
	return m
}

// add returns the position that was the newest before, or -1.
func (c *chain) add(data []byte, at int) int {
	const goldenRatio = 0x9e3779b97f4a7c15
	hash := binary.LittleEndian.Uint64(data[at:]) << (64 - 8*c.width) * goldenRatio >> (64 - c.hashBits)
	before := c.newest[hash]
	if c.newest[hash] = int32(at + 1); c.depth > 1 {
		c.earlier[at%dictionary] = before
	}
	return int(before) - 1
}

// find gives ever longer matches of more than a length. Each call must be further on than the last.
func (m *matcher) find(at, length int) []step {
	if m.found = m.found[:0]; at+8 > len(m.data) {
		return nil
	}
	for i := range m.chains {
		c := &m.chains[i]
		for skipped := m.next; skipped < at; skipped++ {
			c.add(m.data, skipped)
		}
		from := c.add(m.data, at)
		for tries := 1; from >= 0 && at-from < dictionary; tries++ {
			if n := matchLength(m.data, at, at-from); n > length {
				m.found, length = append(m.found, step{n, at - from}), n
			}
			if tries == c.depth {
				break
			}
			from = int(c.earlier[from%dictionary]) - 1
		}
	}
	m.next = at + 1
	return m.found
}

func matchLength(data []byte, at, distance int) (n int) {
	if distance > at {
		return 0
	}
	here, there := data[at:min(len(data), at+longest)], data[at-distance:]
	for ; n+8 <= len(here); n += 8 {
		if differ := binary.LittleEndian.Uint64(here[n:]) ^ binary.LittleEndian.Uint64(there[n:]); differ != 0 {
			return n + bits.TrailingZeros64(differ)/8
		}
	}
	for n < len(here) && here[n] == there[n] {
		n++
	}
	return n
}
