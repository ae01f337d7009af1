package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestReport(t *testing.T) {
	for name, c := range map[string]struct {
		events []event
		want   string
		fails  bool
	}{
		"a pass is quiet and a skip is listed": {
			events: []event{
				{"output", "m/a", "TestOK", "    a_test.go:3: chatter\n"},
				{"pass", "m/a", "TestOK", ""},
				{"output", "m/a", "TestBoot", "    a_test.go:9: needs root\n"},
				{"output", "m/a", "TestBoot", "--- SKIP: TestBoot (0.00s)\n"},
				{"skip", "m/a", "TestBoot", ""},
				{"output", "m/a", "", "PASS\n"},
				{"output", "m/a", "", "ok  \tm/a\t0.1s\n"},
				{"pass", "m/a", "", ""},
			},
			want: "ok  \tm/a\t0.1s\n\nSkipped (1): needs root\n    a.TestBoot\n\n1 passed, 0 failed\n",
		},
		"a failure and a test that never ended are shown": {
			events: []event{
				{"output", "m/a", "TestHang", "panic: test timed out\n"},
				{"output", "m/a", "TestBad", "=== RUN   TestBad\n"},
				{"output", "m/a", "TestBad", "    a_test.go:3: wrong\n"},
				{"fail", "m/a", "TestBad", ""},
				{"output", "m/a", "", "FAIL\tm/a\t0.1s\n"},
				{"fail", "m/a", "", ""},
			},
			want:  "    a_test.go:3: wrong\npanic: test timed out\nFAIL\tm/a\t0.1s\n\n0 passed, 1 failed\n",
			fails: true,
		},
		"the full tier is counted apart, and a test that ran twice counts once": {
			events: []event{
				{"output", "m/a", "TestLeft", "    a_test.go:3: left to make test-all\n"},
				{"skip", "m/a", "TestLeft", ""},
				{"output", "m/a", "TestLater", "    a_test.go:5: left to make test-all\n"},
				{"skip", "m/a", "TestLater", ""},
				{"fail", "m/a", "TestFlaky", ""},
				{"pass", "m/a", "TestLater", ""},
				{"pass", "m/a", "TestFlaky", ""},
			},
			want:  "\n1 left to make test-all\n1 passed, 1 failed\n",
			fails: true,
		},
		"a compile error is shown": {
			events: []event{{"build-output", "", "", "a.go:1: undefined: x\n"}, {"fail", "m/a", "", ""}},
			want:   "a.go:1: undefined: x\n\n0 passed, 1 failed\n",
			fails:  true,
		},
	} {
		t.Run(name, func(t *testing.T) {
			var in, out strings.Builder
			for _, e := range c.events {
				if err := json.NewEncoder(&in).Encode(e); err != nil {
					t.Fatal(err)
				}
			}
			err := run(strings.NewReader(in.String()), &out)
			if out.String() != c.want || (err != nil) != c.fails {
				t.Errorf("got %q, %v; want %q, failure %t", out.String(), err, c.want, c.fails)
			}
		})
	}
}
