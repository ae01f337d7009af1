package xz

import (
	"math/bits"
	"slices"
)

const (
	// The states below firstMatchState follow a literal.
	states, firstMatchState = 12, 7
	distanceContexts        = 4
)

// history is what the steps so far mean for the coding of the next.
type history struct {
	state     int
	distances [4]int // the most recent first
}

func (h *history) after(s step) history {
	next := *h
	if s.distance == 0 {
		next.state = [states]int{0, 0, 0, 0, 1, 2, 3, 4, 5, 6, 4, 5}[h.state]
		return next
	}
	afterLiteral, afterMatch := 8, 11
	recent := slices.Index(h.distances[:], s.distance)
	if recent < 0 {
		afterLiteral, afterMatch, recent = 7, 10, len(h.distances)-1
	} else if s.length == 1 {
		afterLiteral = 9
	}
	if next.state = afterMatch; h.state < firstMatchState {
		next.state = afterLiteral
	}
	copy(next.distances[1:], h.distances[:recent])
	next.distances[0] = s.distance
	return next
}

type lengthModel struct {
	notLow, notMiddle odds
	low, middle       [8]odds
	high              [256]odds
	prices            [goodLength]int
}

// coder turns steps into bits, each with odds of its own.
type coder struct {
	rangeCoder

	isCopy, isRecent, notFirst, notSecond, notThird, isLong [states]odds

	literals                    [1 << properties][0x300]odds
	matchLengths, repeatLengths lengthModel
	slots                       [distanceContexts][64]odds
	nearBits                    [128]odds
	lowBits                     [16]odds
}

func (c *coder) write(past *history, s step, data []byte, at int) {
	c.kind(past, s)
	switch {
	case s.distance == 0:
		c.literal(past, data, at)
	case s.length == 1:
	case slices.Contains(past.distances[:], s.distance):
		c.length(&c.repeatLengths, s.length)
	default:
		c.length(&c.matchLengths, s.length)
		c.distance(s)
	}
}

func (c *coder) kind(past *history, s step) {
	state := past.state
	if !c.flag(&c.isCopy[state], s.distance != 0) {
		return
	}
	switch recent := slices.Index(past.distances[:], s.distance); {
	case !c.flag(&c.isRecent[state], recent >= 0):
	case !c.flag(&c.notFirst[state], recent > 0):
		c.flag(&c.isLong[state], s.length > 1)
	case c.flag(&c.notSecond[state], recent > 1):
		c.flag(&c.notThird[state], recent > 2)
	}
}

// literal is told, after a match, by the byte that would have gone on with it, until the two differ.
func (c *coder) literal(past *history, data []byte, at int) {
	model := &c.literals[0]
	if at > 0 {
		model = &c.literals[data[at-1]>>(8-properties)]
	}
	value, expected, agrees := int(data[at]), 0, 0
	if past.state >= firstMatchState {
		expected, agrees = int(data[at-past.distances[0]]), 1
	}
	for node, shift := 1, 7; shift >= 0; shift-- {
		bit, hint := value>>shift&1, expected>>shift&1
		c.bit(&model[(agrees+agrees&hint)<<8+node], bit)
		node, agrees = node<<1|bit, agrees&^(bit^hint)
	}
}

func (c *coder) length(model *lengthModel, length int) {
	switch n := length - shortest; {
	case !c.flag(&model.notLow, n >= 8):
		c.highFirst(model.low[:], 3, n)
	case !c.flag(&model.notMiddle, n >= 16):
		c.highFirst(model.middle[:], 3, n-8)
	default:
		c.highFirst(model.high[:], 8, n-16)
	}
}

// distance writes a slot, which has the magnitude and the top two bits, and then the rest.
func (c *coder) distance(s step) {
	slots, n := c.slots[min(s.length-shortest, distanceContexts-1)][:], s.distance-1
	if n < 4 {
		c.highFirst(slots, 6, n)
		return
	}
	width := bits.Len(uint(n)) - 2
	slot, rest := 2*width+n>>width, n&(1<<width-1)
	c.highFirst(slots, 6, slot)
	if n < len(c.nearBits) {
		c.lowFirst(c.nearBits[n-rest-slot:], width, rest)
		return
	}
	c.plain(width-4, rest>>4)
	c.lowFirst(c.lowBits[:], 4, rest)
}

func (c *coder) priceOfKind(past *history, s step) int {
	c.startPricing()
	c.kind(past, s)
	return c.endPricing()
}

func (c *coder) priceOfLiteral(past *history, data []byte, at int) int {
	c.startPricing()
	c.bit(&c.isCopy[past.state], 0)
	c.literal(past, data, at)
	return c.endPricing()
}

func (c *coder) priceOfDistance(s step) int {
	c.startPricing()
	c.distance(s)
	return c.endPricing()
}

func (c *coder) priceLengths() {
	for _, model := range []*lengthModel{&c.matchLengths, &c.repeatLengths} {
		for n := shortest; n < len(model.prices); n++ {
			c.startPricing()
			c.length(model, n)
			model.prices[n] = c.endPricing()
		}
	}
}
