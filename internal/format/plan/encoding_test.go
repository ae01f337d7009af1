package plan

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func TestAnyTextSurvivesTheBoothook(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringN(1, 40, -1).Filter(func(s string) bool { return !strings.Contains(s, "\x00") })
		want := Plan{
			Version: 1,
			Signal:  Signal{Stack: Value{Text: "web"}, Resource: Value{Text: "Group"}},
			Env:     map[string]Value{"NAME": {Text: text.Draw(t, "env")}},
			Steps:   []Step{{Name: "step", Run: text.Draw(t, "run") + "\n" + marker + "{}"}},
		}
		body, err := want.Boothook()
		if err != nil {
			t.Fatal(err)
		}
		if i := strings.IndexFunc(string(body), func(r rune) bool { return r > '~' || r == '\r' }); i >= 0 {
			t.Fatalf("byte %d would not survive every consumer", i)
		}
		if got, err := FromBoothook(body); err != nil || !reflect.DeepEqual(got, want) {
			t.Fatalf("read back %+v, %v", got, err)
		}
	})
}

func TestUnreadablePlanKeepsItsSignal(t *testing.T) {
	const signal = `"signal":{"stack":{"base64":"d2Vi"},"resource":"Group"}`
	for line, cause := range map[string]string{
		`{"version":99,` + signal + `,"steps":{"new":"shape"}}`:               "format version 99",
		`{"version":1,` + signal + `,"stepz":[]}`:                             "damaged",
		`{"version":1,` + signal + `,"steps":[{"name":"../x","run":"true"}]}`: "not a step name",
		`{` + signal + `}`: "no format version",
	} {
		p, err := FromBoothook([]byte("#!/bin/sh\n" + marker + line + "\n"))
		if err == nil || !strings.Contains(err.Error(), cause) || p.Signal.Stack.Text != "web" || len(p.Steps) > 0 {
			t.Errorf("%s: got %+v, %v", line, p, err)
		}
	}
}

func TestDurationsAreWrittenShortAndReadBack(t *testing.T) {
	for text, d := range map[string]time.Duration{"10s": 10 * time.Second, "30m": 30 * time.Minute, "1h": time.Hour, "1h0m10s": 3610 * time.Second, "1h30m": 90 * time.Minute} {
		var read Duration
		if err := read.UnmarshalText([]byte(text)); err != nil || read != Duration(d) || read.String() != text {
			t.Errorf("%s: read %v, %v", text, read, err)
		}
	}
	for _, text := range []string{"15", "0s", "-1m", ""} {
		if new(Duration).UnmarshalText([]byte(text)) == nil {
			t.Errorf("%q was accepted", text)
		}
	}
}

func FuzzFromBoothook(f *testing.F) {
	f.Add(`{"version":1,"signal":{"stack":"s","resource":{"base64":"cg=="},"timeout":"5m"},"steps":[{"name":"a","run":"true"}]}`)
	f.Fuzz(func(t *testing.T, line string) {
		p, err := FromBoothook([]byte("\n" + marker + line))
		if err != nil {
			return
		}
		body, err := p.Boothook()
		if err == nil {
			_, err = FromBoothook(body)
		}
		if err != nil {
			t.Fatalf("a plan that was read cannot be written and read again: %v", err)
		}
	})
}

func TestTargetsThatCannotWorkAreRefused(t *testing.T) {
	for path, signal := range map[string]Signal{
		"signal.stack":    {Stack: Value{Text: "${AWS::StackName}"}, Resource: Value{Text: "Group"}},
		"signal.resource": {Stack: Value{Text: "web"}, Resource: Value{Ref: "Resource"}},
		"signal":          {Stack: Value{Text: "web"}},
	} {
		if problems := (Defaults{Signal: signal}).Validate(); len(problems) != 1 || problems[0].Path != path {
			t.Errorf("%+v: %+v", signal, problems)
		}
	}
}
