package xz

import "math"

// odds is the chance that a bit is 0, in 2048ths above a half, so that the zero value is even.
type odds int16

const (
	oddsBits, certain, even = 11, 1 << 11, 1 << 10
	// learning is how slowly odds follow the bits.
	learning = 5
	// bitPrice is that of a bit with even odds.
	bitPrice = 16
)

// rangeCoder writes bits or, while pricing, only adds up what they would take.
type rangeCoder struct {
	out   []byte
	low   uint64
	width uint32

	pricing bool
	price   int
	// prices are by chance, in 128 steps.
	prices [128]int
}

func newRangeCoder() rangeCoder {
	r := rangeCoder{out: []byte{0}, width: math.MaxUint32}
	for i := range r.prices {
		// Each squaring gives one more binary place of the logarithm.
		chance, logarithm := 16*i+8, 0
		for range 4 {
			for chance, logarithm = chance*chance, 2*logarithm; chance >= 1<<15; chance >>= 1 {
				logarithm++
			}
		}
		r.prices[i] = oddsBits*bitPrice - 14 - logarithm
	}
	return r
}

func (r *rangeCoder) startPricing() { r.pricing, r.price = true, 0 }

func (r *rangeCoder) endPricing() int {
	r.pricing = false
	return r.price
}

func (r *rangeCoder) bit(o *odds, bit int) {
	if r.pricing {
		r.price += r.prices[((int(*o)+even)^-bit)>>4&127]
		return
	}
	r.encode(o, bit)
}

func (r *rangeCoder) encode(o *odds, bit int) {
	chance := *o + even
	if bound := r.width >> oddsBits * uint32(chance); bit == 0 {
		r.width = bound
		*o += (certain - chance) >> learning
	} else {
		r.low, r.width = r.low+uint64(bound), r.width-bound
		*o -= chance >> learning
	}
	r.normalize()
}

// flag returns what it was given.
func (r *rangeCoder) flag(o *odds, set bool) bool {
	bit := 0
	if set {
		bit = 1
	}
	r.bit(o, bit)
	return set
}

// highFirst writes the low bits of a value, each with the odds that follow from those before it.
func (r *rangeCoder) highFirst(tree []odds, count, value int) {
	for node := 1; count > 0; count-- {
		bit := value >> (count - 1) & 1
		r.bit(&tree[node], bit)
		node = node<<1 | bit
	}
}

func (r *rangeCoder) lowFirst(tree []odds, count, value int) {
	for node := 1; count > 0; count, value = count-1, value>>1 {
		r.bit(&tree[node], value&1)
		node = node<<1 | value&1
	}
}

// plain writes bits with even odds.
func (r *rangeCoder) plain(count, value int) {
	if r.pricing {
		r.price += count * bitPrice
		return
	}
	for ; count > 0; count-- {
		r.width >>= 1
		r.low += uint64(r.width) * uint64(value>>(count-1)&1)
		r.normalize()
	}
}

func (r *rangeCoder) normalize() {
	if r.width < 1<<24 {
		r.width <<= 8
		r.shift()
	}
}

// shift writes the top byte of low, after carrying its overflow into the bytes before.
func (r *rangeCoder) shift() {
	for i, carry := len(r.out)-1, r.low > math.MaxUint32; carry; i-- {
		r.out[i]++
		carry = r.out[i] == 0
	}
	r.out, r.low = append(r.out, byte(r.low>>24)), r.low&(1<<24-1)<<8
}

// flush gives all that has been written, and starts again.
func (r *rangeCoder) flush() []byte {
	for range 4 {
		r.shift()
	}
	out := r.out
	r.out, r.low, r.width = []byte{0}, 0, math.MaxUint32
	return out
}
