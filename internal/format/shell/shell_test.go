package shell

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestWrappersInAnyOrderLeaveTheCommand(t *testing.T) {
	forms := []string{"sudo", "sudo -Eiu root", "env A=b", "timeout -k 5 60", "nice -n 3", "stdbuf -oL", "flock /lock", "/usr/bin/nohup"}
	command := []string{"apt-get", "install", "-u", "nginx"}
	rapid.Check(t, func(t *rapid.T) {
		before := strings.Fields(strings.Join(rapid.SliceOfN(rapid.SampledFrom(forms), 0, 5).Draw(t, "wrappers"), " "))
		if got, detached := Unwrap(slices.Concat(before, command)); !slices.Equal(got, command) || detached {
			t.Fatalf("got %q, detached %t", got, detached)
		}
	})
}

func FuzzWords(f *testing.F) {
	f.Add("sudo -Hu a bash -ec curl -fsSX PUT")
	f.Fuzz(func(t *testing.T, line string) {
		words := strings.Fields(line)
		command, _ := Unwrap(words)
		if !slices.Equal(command, words[len(words)-len(command):]) {
			t.Errorf("%q is not the end of %q", command, words)
		}
		if len(command) > 0 && Inline(command) >= len(command) || len(SplitClusters(words, "X")) < len(words) {
			t.Errorf("%q is misread", words)
		}
	})
}
