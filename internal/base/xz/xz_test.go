package xz

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"os"
	"os/exec"
	"testing"
)

// mixture has noise, runs, and copies from near and far, so that every kind of step is taken.
func mixture(size int) []byte {
	random := rand.NewPCG(1, uint64(size))
	below := func(n int) int { return int(random.Uint64() >> 1 % uint64(n)) }
	data := []byte{0}
	for distance := 1; len(data) < size; {
		switch below(4) {
		case 0:
			data = append(data, byte(below(256)), byte(below(4)))
		case 1:
			distance = 1 + below(min(len(data), 1<<below(24)))
		default:
			for range below(1 << below(10)) {
				data = append(data, data[len(data)-distance])
			}
			data = append(data, byte(below(256)))
		}
	}
	return data[:size]
}

func TestTheProgramsOfAnImageUnpackIt(t *testing.T) {
	inputs := [][]byte{nil, {0xff}, bytes.Repeat([]byte{0xff}, 5000), mixture(9), mixture(3000), mixture(500_000)}
	// Calls that overlap, and noise that fills several chunks.
	random := rand.New(rand.NewPCG(1, 2))
	calls, noise := make([]byte, 50_000), make([]byte, 140_000)
	for i := range noise {
		noise[i], calls[i%len(calls)] = byte(random.Uint32()), "\xe8\xe9\x00\xff\x01\xfe\x80"[random.IntN(7)]
	}
	inputs = append(inputs, calls, noise, make([]byte, 3<<20))
	if !testing.Short() {
		inputs = append(inputs, mixture(dictionary+500_000))
	}
	readers := [][]string{{"xz", "-dc"}, {"python3", "-Ic", "import lzma,sys;sys.stdout.buffer.write(lzma.decompress(sys.stdin.buffer.read()))"}}
	for i, data := range inputs {
		packed := Compress(data, i != 4)
		for _, reader := range readers {
			t.Run(fmt.Sprint(reader[0], "-", len(data)), func(t *testing.T) {
				if _, err := exec.LookPath(reader[0]); err != nil && os.Getenv("CI") != "true" {
					t.Skip(err)
				}
				cmd := exec.CommandContext(t.Context(), reader[0], reader[1:]...)
				cmd.Stdin = bytes.NewReader(packed)
				if got, err := cmd.Output(); err != nil || !bytes.Equal(got, data) {
					t.Errorf("got %d bytes: %v", len(got), err)
				}
			})
		}
	}
}

// Other bytes would give the same agent another digest, and a rehearsal could not match it to its lock.
func TestTheBytesArePinned(t *testing.T) {
	const want = "cddfe675585c6fd339fa4fd3fe229af1c50791bb901cdc7b2bc3faa4e6bfce73"
	if got := fmt.Sprintf("%x", sha256.Sum256(Compress(mixture(100_000), true))); got != want {
		t.Errorf("got %s", got)
	}
}
