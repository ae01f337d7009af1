// Command testreport reads the output of go test -json. It prints what plain
// go test would, and then what plain go test hides: each skipped test and why,
// how many are left to the full tier, and a count. It exits 1 if anything failed.
package main

import (
	"bufio"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
)

type testName struct{ pkg, test string }

type event struct {
	Action, Package, Test, Output string
}

// leftOut is the reason that guesttest.Slow gives.
const leftOut = "left to make test-all"

var errFailed = errors.New("FAIL")

type report struct {
	out     io.Writer
	held    map[string][]event  // by package, the output of tests that have not passed or skipped
	skipped map[string][]string // tests by reason
	// outcomes has "pass", "fail" or leftOut for each test, however often it ran, and
	// "fail" for a package that failed outside its tests.
	outcomes map[testName]string
}

func main() {
	if err := run(os.Stdin, os.Stdout); err != nil {
		if !errors.Is(err, errFailed) {
			fmt.Fprintln(os.Stderr, err)
		}
		os.Exit(1)
	}
}

func run(in io.Reader, out io.Writer) error {
	r := report{out: out, held: map[string][]event{}, skipped: map[string][]string{}, outcomes: map[testName]string{}}
	lines := bufio.NewScanner(in)
	for lines.Scan() {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			fmt.Fprintln(out, lines.Text())
			continue
		}
		r.add(e)
	}
	r.listSkipped()
	if failed := r.summarise(); failed > 0 {
		return errFailed
	}
	return lines.Err()
}

func (r *report) add(e event) {
	switch {
	case e.Action == "build-output":
		fmt.Fprint(r.out, e.Output)
	case e.Action == "output":
		if e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "=== ") {
			r.held[e.Package] = append(r.held[e.Package], e)
		}
	case !slices.Contains([]string{"pass", "skip", "fail"}, e.Action):
	case e.Test == "":
		if e.Action == "fail" && !r.hasFailure(e.Package) {
			r.record(e, "fail")
		}
		r.endPackage(e)
	case e.Action == "fail":
		r.record(e, "fail")
		fmt.Fprint(r.out, strings.Join(r.take(e), ""))
	case e.Action == "skip":
		reason := skipReason(r.take(e))
		if reason == leftOut {
			r.record(e, leftOut)
			return
		}
		r.skipped[reason] = append(r.skipped[reason], e.Package[strings.LastIndex(e.Package, "/")+1:]+"."+e.Test)
	default:
		r.record(e, "pass")
		r.take(e)
	}
}

// record keeps a failure over a pass, and a pass over being left out.
func (r *report) record(e event, outcome string) {
	name := testName{e.Package, e.Test}
	if earlier, ran := r.outcomes[name]; !ran || earlier == leftOut || outcome == "fail" {
		r.outcomes[name] = outcome
	}
}

func (r *report) hasFailure(pkg string) bool {
	for name, outcome := range r.outcomes {
		if name.pkg == pkg && outcome == "fail" {
			return true
		}
	}
	return false
}

func (r *report) summarise() (failed int) {
	counts := map[string]int{}
	for _, outcome := range r.outcomes {
		counts[outcome]++
	}
	fmt.Fprintln(r.out)
	if counts[leftOut] > 0 {
		fmt.Fprintf(r.out, "%d %s\n", counts[leftOut], leftOut)
	}
	fmt.Fprintf(r.out, "%d passed, %d failed\n", counts["pass"], counts["fail"])
	return counts["fail"]
}

// endPackage prints the result line of a package. For a failed one it prints all
// that is still held, which includes a test that panicked or timed out.
func (r *report) endPackage(end event) {
	held := r.held[end.Package]
	if end.Action != "fail" {
		held = held[max(0, len(held)-1):]
	}
	for _, e := range held {
		fmt.Fprint(r.out, e.Output)
	}
	delete(r.held, end.Package)
}

// take removes and returns the output of the test that has ended.
func (r *report) take(end event) (output []string) {
	r.held[end.Package] = slices.DeleteFunc(r.held[end.Package], func(e event) bool {
		if e.Test == end.Test {
			output = append(output, e.Output)
		}
		return e.Test == end.Test
	})
	return output
}

var logLine = regexp.MustCompile(`^\s+\S+\.go:\d+: (.*)`)

// skipReason returns the last thing that a test logged.
func skipReason(output []string) string {
	var reason string
	for _, line := range output {
		if match := logLine.FindStringSubmatch(line); match != nil {
			reason = match[1]
		}
	}
	return cmp.Or(reason, "no reason given")
}

func (r *report) listSkipped() {
	for _, reason := range slices.Sorted(maps.Keys(r.skipped)) {
		tests := r.skipped[reason]
		slices.Sort(tests)
		fmt.Fprintf(r.out, "\nSkipped (%d): %s\n    %s\n", len(tests), reason, strings.Join(tests, "\n    "))
	}
}
