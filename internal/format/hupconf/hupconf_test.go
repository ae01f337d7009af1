package hupconf_test

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/format/hupconf"
	"github.com/liftoff/liftoff/internal/format/ref"
)

const hookHead = "[a]\ntriggers=post.update\npath=Resources.Web\n"

func file(text string) hupconf.File { return hupconf.File{Name: "f", Data: []byte(text)} }

func TestMainSettings(t *testing.T) {
	for text, want := range map[string]hupconf.Main{
		"stack=web": {Stack: "web", Interval: 15 * time.Minute, Umask: 0o022},
		"Stack : arn:aws:x\nregion = eu-west-1\nurl=https://x/?a=%%20\ninterval=1\nverbose=True\numask=0077\ncredential-file=/k\nother=1": {
			Stack: "arn:aws:x", Region: "eu-west-1", URL: "https://x/?a=%20", Interval: time.Minute, Verbose: true, Umask: 0o077, CredentialFile: "/k",
		},
		"stack=web\ncredential-file=/k\nrole=node\nverbose=on":                       {Stack: "web", Role: "node", Interval: 15 * time.Minute, Umask: 0o022},
		"stack=" + ref.Unknown + "\ninterval=" + ref.Named("N") + "\n" + ref.Unknown: {Stack: ref.Unknown, Umask: 0o022},
	} {
		if got, problems := hupconf.ReadMain(file("[main]\n" + text)); got != want || problems != nil {
			t.Errorf("%q gave %+v and %v", text, got, problems)
		}
	}
}

func TestMainProblems(t *testing.T) {
	for text, want := range map[string]string{
		"":                                   "f: the file has no section [main]",
		"stack=web":                          "f:1: this line comes before any section",
		"\n[main]\nregion=x":                 "f:2: [main] names no stack (add",
		"[main] stack=web region=x":          "f:1: [main] names no stack (text after the ]",
		"[main]\nstack=web\nhunter2":         "f:3: this line is neither",
		"[main]\nstack=web\ninterval=0":      `f:3: the interval is "0"`,
		"[main]\nstack=web\ninterval=5 # x":  `f:3: the interval is "5 # x"`,
		"[main]\nstack=w\ninterval=99999999": "f:3: the interval is",
		"[main]\nstack=web\numask=8":         `f:3: the umask is "8"`,
		"[main]\nstack=100%":                 "f:2: stack has a %",
		"[main]\nstack=%(stack)s":            "f:2: stack has a %",
		"[\x00m\x00":                         "f:1: the file is not text",
		strings.Repeat("#", 1<<20+1):         "f: the file is larger than 1 MiB",
	} {
		_, problems := hupconf.ReadMain(file(text))
		if err := problems.Err(); len(problems) != 1 || err == nil || !strings.HasPrefix(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%.40q gave %v, want %s", text, problems, want)
		}
	}
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	const clean = "[main]\nstack=wéb\ninterval=2\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(strings.ReplaceAll(clean, "\n", "\r\n"))
	want, _ := hupconf.ReadMain(file(clean))
	for _, text := range []string{
		utf16, "\ufeff" + clean, "\n\n# note\n; note\n" + clean, strings.TrimSpace(clean), strings.ReplaceAll(clean, "\n", "\r"),
		"[main]\nstack=wéb\r\ninterval=2 \r\n", "  [Main] \n\tSTACK = wéb\n\tInterval:2",
	} {
		if got, problems := hupconf.ReadMain(file(text)); got != want || got.Stack != "wéb" || problems != nil {
			t.Errorf("%q gave %+v and %v", text, got, problems)
		}
	}
}

func TestAnActionIsTakenAsItStands(t *testing.T) {
	for text, want := range map[string]string{
		"action=`which x` -v ; y # z":            "`which x` -v ; y # z",
		`action="a b" "c"`:                       `"a b" "c"`,
		"action=date +%%s":                       "date +%s",
		"action=a \\\n  b=c\n# no\n\n  [ d ]\n":  "a \\\nb=c\n\n[ d ]",
		"action=\n  a":                           "a",
		"action=%(Bin)s/x\n[DEFAULT]\nbin=/o%%t": "/o%t/x",
		"action=first\naction=last":              "last",
	} {
		if hooks, problems := hupconf.ReadHooks(file(hookHead + text)); len(hooks) != 1 || hooks[0].Action != want || problems != nil {
			t.Errorf("%q gave %+v and %v", text, hooks, problems)
		}
	}
}

func TestHooksMergeAndKeepTheirLines(t *testing.T) {
	hooks, problems := hupconf.ReadHooks(file(hookHead+"action=old\n[b]\npath=Resources.X\n"),
		hupconf.File{Name: "g", Data: []byte("[a]\nrunas=app\naction=new\ntriggers=Post.Add, on.command,post.remove,")})
	if len(hooks) != 1 {
		t.Fatal(hooks, problems)
	}
	hook := hooks[0]
	if got := fmt.Sprint(hook.Name, hook.Triggers, hook.Action, hook.PathAt, hook.ActionAt, hook.RunAs); got != "a[post.add post.remove]newf:3 g:3app" {
		t.Error(got)
	}
	if len(problems) != 2 || problems.Err() != nil || !strings.HasPrefix(problems[0].String(), `g:4: hook "a" never runs on "on.command"`) ||
		!strings.HasPrefix(problems[1].String(), `f:5: hook "b" has no triggers`) {
		t.Error(problems)
	}
}

func TestHooksThatStopTheDaemon(t *testing.T) {
	multiplying := hookHead + "action=%(k0)s\nk9=x\n"
	for i := range 9 {
		multiplying += fmt.Sprintf("k%d=%s\n", i, strings.Repeat(fmt.Sprintf("%%(k%d)s", i+1), 50))
	}
	for text, want := range map[string]string{
		"":                                    "there is no valid hook",
		hookHead:                              "there is no valid hook",
		hookHead + "action=date +%s":          "f:4: action has a %",
		hookHead + "action=x\npath=Outputs.A": `f:5: hook "a" cannot watch "Outputs.A"`,
		multiplying:                           "f:4: action has a %",
	} {
		if _, problems := hupconf.ReadHooks(file(text)); !strings.Contains(fmt.Sprint(problems.Err()), want) {
			t.Errorf("%.80q gave %v", text, problems)
		}
	}
}

func TestWhatIsNotKnownYetIsNoProblem(t *testing.T) {
	for _, text := range []string{ref.Unknown, hookHead + ref.Unknown, hookHead + "action=x\npath=" + ref.Unknown, hookHead + "action=x\ntriggers=" + ref.Unknown} {
		if _, problems := hupconf.ReadHooks(file(text)); problems != nil {
			t.Errorf("%q gave %v", text, problems)
		}
	}
}

func TestPaths(t *testing.T) {
	for text, want := range map[string]string{
		"Resources.Web":                       "Web LAST_UPDATED []",
		"Resources.Web.PhysicalResourceId":    "Web PHYSICAL_RESOURCE_ID []",
		"Resources.Web.Metadata":              "Web METADATA []",
		`Resources.Web.Metadata.A::B./a\.b.c`: "Web METADATA [A::B /a.b c]",
	} {
		if path, ok := hupconf.ParsePath(text); !ok || fmt.Sprintf("%s %s %s", path.Resource, path.Part, path.Keys) != want {
			t.Errorf("%s gave %+v", text, path)
		}
	}
	for _, text := range []string{"", "Resources", "Resources.", "resources.Web", "Resources.Web.Properties", "Resources.Web.PhysicalResourceId.x", "Resources.Web.Metadata.", "Resources.Web # x"} {
		if path, ok := hupconf.ParsePath(text); ok {
			t.Errorf("%q gave %+v", text, path)
		}
	}
}

func TestWhichFilesHoldHooks(t *testing.T) {
	want := []string{"hooks.conf", "hooks.d/a", "hooks.d/a.conf"}
	for _, name := range append(want, "cfn-hup.conf", "hooks.d/a.conf.bak", "hooks.d/a~", "hooks.d/.a.swp", "hooks.d/x/a") {
		if hupconf.IsHookFile("/etc/cfn/", "/etc/cfn/"+name) != slices.Contains(want, name) {
			t.Error(name)
		}
	}
}

func TestAnyActionCanBeWritten(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		lines := rapid.SliceOfN(rapid.StringMatching("[a-z%\\[\"'`=:][ -~]{0,12}[!-~]"), 1, 4).Draw(t, "lines")
		text := hookHead + "action=" + strings.ReplaceAll(strings.Join(lines, "\n  "), "%", "%%")
		text = strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "ending"))
		if hooks, problems := hupconf.ReadHooks(file(text)); problems != nil || hooks[0].Action != strings.Join(lines, "\n") {
			t.Fatal(hooks, problems)
		}
	})
}

func FuzzRead(f *testing.F) {
	f.Add("[main]\nstack=web\ninterval=1\numask=022\n")
	f.Add(hookHead + "action=a %% %(b)s\n c\n[DEFAULT]\nb=1\npath=Resources.A.Metadata.b\\.c")
	f.Fuzz(func(t *testing.T, text string) {
		main, ofMain := hupconf.ReadMain(file(text))
		hooks, ofHooks := hupconf.ReadHooks(file(text))
		if !ref.In(text) && (ofMain.Err() == nil && (main.Stack == "" || main.Interval < time.Minute) || ofHooks.Err() == nil && len(hooks) == 0) {
			t.Errorf("%+v and %+v were accepted", main, hooks)
		}
		for _, problem := range append(ofMain, ofHooks...) {
			if problem.At.File != "f" || problem.At.Line > len(text) || problem.Hint == "" {
				t.Errorf("%+v", problem)
			}
		}
		// A file that is read twice says nothing new.
		if twice, _ := hupconf.ReadHooks(file(text), file(text)); !reflect.DeepEqual(twice, hooks) {
			t.Errorf("%+v became %+v", hooks, twice)
		}
	})
}
