package xz

import (
	"encoding/binary"
	"math"
	"slices"
)

const (
	// properties says lc=3, lp=0, pb=0: a literal is told by three bits of the byte before, and nothing by position.
	properties = 3
	// dictionary is the furthest that a match reaches back.
	dictionary        = 1 << 23
	shortest, longest = 2, 273
	// A match of goodLength is taken without weighing, and horizon ends a stretch in any case.
	goodLength, horizon = 48, 2048
)

// chunks gives data as LZMA2, in which each chunk goes on with the odds of the one before.
func chunks(data []byte) (out []byte) {
	// A chunk's limits, less the most that one more step can add.
	const mostPacked, mostUnpacked = 1<<16 - 64, 1<<21 - longest
	e := &encoder{coder: &coder{rangeCoder: newRangeCoder()}, data: data, matcher: newMatcher(data)}
	past, priced, start := history{distances: [4]int{1, 1, 1, 1}}, -horizon, 0
	for at := 0; at < len(data); {
		if at-priced >= horizon {
			e.priceLengths()
			priced = at
		}
		for _, s := range e.cheapestSteps(at, past) {
			e.write(&past, s, data, at)
			past, at = past.after(s), at+s.length
			if len(e.out) > mostPacked || at-start > mostUnpacked || at == len(data) {
				out, start = appendChunk(out, e.flush(), at-start), at
			}
		}
	}
	return append(out, 0)
}

func appendChunk(out, packed []byte, unpacked int) []byte {
	const isPacked, startsAfresh = 0x80, 0x60
	header := binary.BigEndian.AppendUint16([]byte{isPacked | byte((unpacked-1)>>16)}, uint16(unpacked-1))
	header = binary.BigEndian.AppendUint16(header, uint16(len(packed)-1))
	if len(out) == 0 {
		header[0] |= startsAfresh
		header = append(header, properties)
	}
	return append(append(out, header...), packed...)
}

// A step copies length bytes from a distance back. With no distance it is one literal byte.
type step struct{ length, distance int }

// arrival is the cheapest known way to a position.
type arrival struct {
	price int
	last  step
	past  history
}

type encoder struct {
	*coder

	data    []byte
	matcher *matcher
	// arrivals are by offset in the current stretch, and valid up to reach.
	arrivals [horizon + goodLength]arrival
	reach    int
	steps    []step
}

// cheapestSteps plans one stretch, which ends where all ways through it meet.
func (e *encoder) cheapestSteps(start int, past history) []step {
	e.arrivals[0], e.reach, e.steps = arrival{past: past}, 0, e.steps[:0]
	offset := 0
	for {
		if good := e.weigh(start+offset, offset); good.length > 0 {
			e.steps = append(e.steps, good)
			break
		}
		if offset++; offset == e.reach || offset == horizon {
			break
		}
		here := &e.arrivals[offset]
		here.past = e.arrivals[offset-here.last.length].past.after(here.last)
	}
	for ; offset > 0; offset -= e.arrivals[offset].last.length {
		e.steps = append(e.steps, e.arrivals[offset].last)
	}
	slices.Reverse(e.steps)
	return e.steps
}

// weigh offers each step from a position, unless it returns one that is plainly good.
func (e *encoder) weigh(at, offset int) (good step) {
	past, price := &e.arrivals[offset].past, e.arrivals[offset].price
	covered := 1 // A new distance is dearer than a recent one, and must give more.
	for _, distance := range past.distances {
		length := matchLength(e.data, at, distance)
		if length >= goodLength {
			return step{length, distance}
		}
		if length == 0 {
			continue
		}
		if distance == past.distances[0] {
			e.offer(offset, step{1, distance}, price+e.priceOfKind(past, step{1, distance}))
		}
		if length > covered {
			kind := price + e.priceOfKind(past, step{length, distance})
			for n := covered + 1; n <= length; n++ {
				e.offer(offset, step{n, distance}, kind+e.repeatLengths.prices[n])
			}
			covered = length
		}
	}
	e.offer(offset, step{length: 1}, price+e.priceOfLiteral(past, e.data, at))
	for _, match := range e.matcher.find(at, covered) {
		if match.length >= goodLength {
			return match
		}
		kind, far := price+e.priceOfKind(past, match), 0
		for n := covered + 1; n <= match.length; n++ {
			if far == 0 || n < shortest+distanceContexts {
				far = e.priceOfDistance(step{n, match.distance})
			}
			e.offer(offset, step{n, match.distance}, kind+far+e.matchLengths.prices[n])
		}
		covered = match.length
	}
	return step{}
}

func (e *encoder) offer(offset int, s step, price int) {
	to := offset + s.length
	for e.reach < to {
		e.reach++
		e.arrivals[e.reach].price = math.MaxInt
	}
	if there := &e.arrivals[to]; price < there.price {
		there.price, there.last = price, s
	}
}
