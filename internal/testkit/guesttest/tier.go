package guesttest

import (
	"strings"
	"sync"
	"testing"
)

// leftOut is the reason by which scripts/testreport tells a test of the full tier
// from one that could not run.
const leftOut = "left to make test-all"

// quickTests holds the names of the tests that have called Quick.
var quickTests sync.Map

// Quick puts a test that uses an image or a loop device, and its subtests, in the quick
// tier, which is go test -short. Call it first. Every other such test is in the full
// tier only.
func Quick(tb testing.TB) { quickTests.Store(tb.Name(), true) }

// Slow leaves a test to the full tier. A test that uses an image need not call it.
func Slow(tb testing.TB) {
	tb.Helper()
	if testing.Short() {
		tb.Skip(leftOut)
	}
}

func isQuick(name string) bool {
	for {
		if _, marked := quickTests.Load(name); marked {
			return true
		}
		parent := strings.LastIndex(name, "/")
		if parent < 0 {
			return false
		}
		name = name[:parent]
	}
}
