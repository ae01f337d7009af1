// Package xz writes the .xz format, which the xz program and Python's standard library read.
//
// It is here because the library for Go takes the first good match, which leaves a
// program a fifth larger than weighing the choices does. It uses integers only, so
// the same input gives the same bytes on every system and Go version.
package xz

import (
	"encoding/binary"
	"hash/crc32"
	"math/bits"
	"slices"
)

const (
	magic, endMagic = "\xfd7zXZ\x00", "YZ"
	// streamFlags says that the data is checked by CRC-32.
	streamFlags = "\x00\x01"
	// Each filter is its id, the length of its settings, and those. 22 is the size of the dictionary.
	x86Filter, lzma2Filter = "\x04\x00", "\x21\x01\x16"
)

// Compress takes less than 2 GiB of data. With x86, it prepares for that processor's code.
func Compress(data []byte, x86 bool) []byte {
	const headerSize = 12
	header, filtered := []byte{headerSize/4 - 1, 0}, data
	if x86 {
		header, filtered = append([]byte{headerSize/4 - 1, 1}, x86Filter...), absoluteCalls(data)
	}
	block := append(sealed(padded(append(header, lzma2Filter...))), chunks(filtered)...)

	index := binary.AppendUvarint([]byte{0, 1}, uint64(len(block)+crc32.Size))
	index = sealed(padded(binary.AppendUvarint(index, uint64(len(data)))))
	footer := append(binary.LittleEndian.AppendUint32(nil, uint32(len(index)/4-1)), streamFlags...)
	return slices.Concat([]byte(magic), sealed([]byte(streamFlags)), padded(block), checksum(data), index, checksum(footer), footer, []byte(endMagic))
}

func checksum(data []byte) []byte {
	return binary.LittleEndian.AppendUint32(nil, crc32.ChecksumIEEE(data))
}

func sealed(data []byte) []byte { return append(data, checksum(data)...) }

func padded(data []byte) []byte { return append(data, make([]byte, -len(data)&3)...) }

// absoluteCalls rewrites the distance in each call and jump as an address, so that all calls of one
// function look alike. The format fixes every choice here, since a reader has to undo it.
func absoluteCalls(data []byte) []byte {
	const size = 5
	data = slices.Clone(data)
	isNear := func(top byte) bool { return top == 0 || top == 0xff }
	// passed has bit n set if an opcode n bytes back was left alone. Only the last three bytes count.
	for at, passed := 0, 0; at+size <= len(data); at, passed = at+1, passed<<1&0b1110 {
		if data[at]&0xfe != 0xe8 {
			continue
		}
		back := bits.Len(uint(passed >> 1))
		if !isNear(data[at+4]) || passed&(passed-1) != 0 || back > 0 && isNear(data[at+4-back]) {
			passed |= 1
			continue
		}
		next := uint32(at + size)
		address := binary.LittleEndian.Uint32(data[at+1:]) + next
		// The opcode that was left alone must not come to look like a call.
		for back > 0 && isNear(byte(address>>(24-8*back))) {
			address = (address ^ (1<<(32-8*back) - 1)) + next
		}
		binary.LittleEndian.PutUint32(data[at+1:], uint32(int32(address<<7)>>7))
		at, passed = at+size-1, 0
	}
	return data
}
