package scripts_test

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/author/importer/scripts"
	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/shell"
)

const (
	bash   = "#!/bin/bash\n"
	source = ". /etc/liftoff/env\n"
)

var (
	word  = ref.Named("Value")
	names = scripts.Names{word: "V"}
)

// given writes out a test's shorthand: § is a stack value, and ´ a backquote.
func given(text string) string {
	return strings.NewReplacer("§", word, "´", "`", "SIGNAL", "/opt/aws/bin/cfn-signal --stack "+word+" --resource Web",
		"INIT", "/opt/aws/bin/cfn-init --stack "+word+" --resource Web").Replace(text)
}

func convert(t *testing.T, text string, split bool) scripts.Result {
	t.Helper()
	r, err := scripts.Convert(given(text), scripts.Options{Names: names, Split: split})
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return r
}

func TestFill(t *testing.T) {
	for _, c := range [][2]string{
		{`echo A=§ >> /etc/§.conf`, `echo A="${V}" >> /etc/"${V}".conf`},
		{`echo "a § b"`, `echo "a ${V} b"`},
		{`echo 'a § b'`, `echo "a ${V} b"`},
		{`echo '{"a": "§"}' '§$'`, `echo '{"a": "'"${V}"'"}' "${V}"'$'`},
		{"cat <<'E'\n$a \\ §\nE\n", "cat <<E\n\\$a \\\\ ${V}\nE\n"},
		{"cat <<'E' # §\n$a\nE\n", "cat <<'E' # ${V}\n$a\nE\n"},
		{`echo $((§ + 1)) ${a:§:§} ${b[§]}`, `echo $((${V} + 1)) ${a:${V}:${V}} ${b[${V}]}`},
		{`[[ § =~ § ]]`, `[[ "${V}" =~ ${V} ]]`},
		{`for a in § {1..§}; do :; done`, `for a in ${V} $(seq 1 "${V}"); do :; done`},
		{`sudo yum install -y §`, `sudo yum install -y ${V}`},
		{`§`, `eval "${V}"`},
		{`export §=1`, `export "${V}"=1`},
		{`ls ~§/.ssh`, `ls "$(getent passwd "${V}" | cut -d: -f6)"/.ssh`},
	} {
		if got, _, err := scripts.Fill(given(c[0]), names); err != nil || got.Text != c[1] {
			t.Errorf("%s\n got %s (%v)\nwant %s", c[0], got.Text, err, c[1])
		}
	}
}

func TestListsAreNotQuoted(t *testing.T) {
	r, err := scripts.Convert(given(bash+"run § a§\n"), scripts.Options{Names: names, Lists: map[string]bool{word: true}})
	if want := bash + source + "run ${V} a\"${V}\"\n"; err != nil || r.Before.Text != want || len(r.Notes) != 1 {
		t.Errorf("got %+v, %v", r, err)
	}
}

func TestRefusalsGiveTheOriginalLine(t *testing.T) {
	for _, text := range []string{
		"§=1", "echo $§", "§() { :; }; a", "cat <<§\n§", "cat <<'a b'\n§\na b", "echo a{1..§}", "exit; §", `f() { echo §; }; su app -c "$(declare -f f); f"`, "echo 'open", "echo " + ref.Named("other"),
	} {
		_, err := scripts.Convert(given(bash+"yum install aws-cfn-bootstrap\n"+text+"\n"), scripts.Options{Names: names})
		if refusal, is := errors.AsType[*scripts.Error](err); !is || refusal.Line != 3 {
			t.Errorf("%q: got %#v", text, err)
		}
	}
}

func TestRemoval(t *testing.T) {
	for _, c := range [][2]string{
		{"a\n\n# Tell the stack\nSIGNAL -e $? \\\n --region x\n", "a\n"},
		{"a\nSIGNAL -e $?\nb\n", "a || exit\nb\n"},
		{"a | c\nSIGNAL -e $?\nb\n", "a | c\nexit_status=$?; [ \"$exit_status\" -eq 0 ] || exit \"$exit_status\"\nb\n"},
		{"set -e\na\nSIGNAL -e $?\nb\n", "set -e\na\nb\n"},
		{"a; rc=$?\nb\nSIGNAL --exit-code=$rc\n", "a; rc=$?\nb\nexit \"$rc\"\n"},
		{"a; SIGNAL; b\n", "a; b\n"},
		{"a && SIGNAL -e 0 || SIGNAL -e 1\n", "a || exit 1\n"},
		{"[ -f x ] && a\nSIGNAL\n", "[ -f x ] && a\ntrue\n"},
		{"if a; then\n  SIGNAL\nelse\n  SIGNAL -s false\nfi\n", "if a; then\n  true\nelse\n  exit 1\nfi\n"},
		{"die() {\n  SIGNAL -e 1 -r \"$1\"\n  exit 2\n}\na || die no\n", "die() {\n  echo \"$1\" >&2\n  exit 2\n}\na || die no\n"},
		{"trap 'SIGNAL -e $?' EXIT\na\n", "a\n"},
		{"trap \"SIGNAL -e \\$?\" EXIT\na\n", "a\n"},
		{"trap 'SIGNAL -e $?; rm \"$f\"' EXIT\na\n", "trap 'rm \"$f\"' EXIT\na\n"},
		{"trap 'SIGNAL -e 1' ERR\na\n", "trap 'exit 1' ERR\na\n"},
		{"set -e\ntrap 'SIGNAL -e 1' ERR\na\n", "set -e\na\n"},
		{"trap 'rc=$?; SIGNAL -e $rc' EXIT\na\n", "a\n"},
		{"finish() {\n  local rc=$?\n  SIGNAL -e ${rc}\n}\ntrap finish EXIT\na\n", "a\n"},
		{"function exitTrap(){\nexitCode=$?\nSIGNAL -e $exitCode || echo 'Failed to send'\n}\ntrap exitTrap EXIT\na\n", "a\n"},
		{"a\nSIGNAL -e $? || true\n", "a\n"},
		{"a && SIGNAL\n", "a\n"},
		{"for i in 1 2; do\n  if a; then SIGNAL; exit 0; fi\ndone\nexit 1\n", "for i in 1 2; do\n  if a; then exit 0; fi\ndone\nexit 1\n"},
		{"ok() { SIGNAL; }\na\nok\n", "a\n"},
		{"a\nSIGNAL -e $? 2>&1 | tee log\n", "a\n"},
		{"yum install -y jq aws-cfn-bootstrap git\n", "yum install -y jq git\n"},
		{"# Packages\nyum update -y aws-cfn-bootstrap # new\nyum install jq\n", "# Packages\nyum install jq\n"},
		{"apt-get update && pip3 install https://x/aws-cfn-bootstrap.tar.gz && a\n", "apt-get update && a\n"},
		{"if ! which cfn-init; then\n  yum install aws-cfn-bootstrap\nfi\nrpm -q x || yum install aws-cfn-bootstrap\na\n", "a\n"},
		{"rpm -q aws-cfn-bootstrap || yum install aws-cfn-bootstrap\na\n", "a\n"},
		{"until pip install aws-cfn-bootstrap; do sleep 1; done\nln -s /usr/local/bin/cfn-* /opt/aws/bin/\n/usr/local/bin/cfn-hup\n", "/opt/aws/bin/cfn-hup\n"},
		{"mkdir aws-cfn-bootstrap\ncurl https://x/aws-cfn-bootstrap.tgz | tar xz -C aws-cfn-bootstrap\neasy_install aws-cfn-bootstrap\na\n", "a\n"},
	} {
		if r := convert(t, bash+c[0], false); r.Before.Text != bash+c[1] || r.KeepsSignal || len(r.Removed) == 0 {
			t.Errorf("%s got\n%s want\n%s%+v", c[0], r.Before.Text, c[1], r.Notes)
		}
	}
}

func TestWhatStaysIsNoted(t *testing.T) {
	for _, text := range []string{
		"cfn-signal --data x https://handle\n",
		"(a; cfn-signal -e $? https://handle) &\n",
		"if curl -f localhost; then cfn-signal https://handle; fi\n",
		"if a; then cfn-signal https://handle; else echo failed; fi\n",
		"[ -f ready ] && cfn-signal https://handle\n",
		"a && cfn-signal https://handle\necho done\n",
		"for i in 1 2; do if a; then cfn-signal https://handle; exit 0; fi; done\n",
		"bash -c 'cfn-signal https://handle'\n",
		"cd aws-cfn-bootstrap-1.4\npip install aws-cfn-bootstrap\n",
	} {
		if r := convert(t, bash+text, false); r.Before.Text != bash+text || len(r.Notes) != 1 || r.Notes[0].Line != 2 {
			t.Errorf("%s got %+v", text, r)
		}
	}
}

func TestSplit(t *testing.T) {
	for _, c := range [][3]string{
		{"set -e\nyum install aws-cfn-bootstrap\nINIT\nSIGNAL -e $?\n", "", ""},
		{"a\n(\n  set +e\n  INIT\n  SIGNAL -e $?\n  cat /var/log/cfn-init.log >&2\n)", bash + "a\n", ""},
		{"(\n  set +e\n  INIT\n  SIGNAL -e $?\n)\nb\n", "", bash + "b\n"},
		{"INIT\nrc=$?\nSIGNAL -e $rc\nexit $rc\n", "", ""},
		{"a\n# Helper\nfunction die\n{\n  SIGNAL -e 1 -r \"$1\"\n  exit 1\n}\n# Set up\nINIT || die 'no'\nSIGNAL\n", bash + "a\n", ""},
		{"set -u\nf() { g; }\ng() { a; }\nx=1\nINIT > log 2>&1\nf §\n", bash + "set -u\nf() { g; }\ng() { a; }\nx=1\n", bash + source + "set -u\nf() { g; }\ng() { a; }\nf \"${V}\"\n"},
	} {
		r := convert(t, bash+c[0], true)
		if r.Init == nil || r.Before.Text != c[1] || r.After.Text != c[2] {
			t.Errorf("%s got %+v %+v", c[0], r, r.Unsplit)
		} else if r.Init.Resource != "Web" || !slices.Equal(r.Init.Words, []string{"liftoff", "cfn-init", "--stack", r.Init.Stack, "--resource", "Web"}) {
			t.Errorf("%s got %+v", c[0], r.Init)
		}
	}
}

func TestUnsplit(t *testing.T) {
	for _, c := range [][2]string{
		{"INIT; INIT", "more than once"},
		{"if a; then INIT; fi", "within another"},
		{"INIT || true", "handles its failure"},
		{"INIT; [ $? = 0 ] || undo", "handles its failure"},
		{"INIT -c $sets", "worked out"},
		{"A=1 INIT", "settings"},
		{"x=1; INIT; echo $x", "variable x"},
		{"export A=1; INIT", "exports"},
		{"cd /srv; INIT", "cd"},
		{"[ -f done ] && exit 0; INIT", "without running"},
		{"a & INIT; wait", "waits"},
	} {
		r := convert(t, bash+c[0]+"\n", true)
		if r.Init != nil || r.Unsplit == nil || r.Unsplit.Line != 2 || !strings.Contains(r.Unsplit.Message, c[1]) || !strings.Contains(r.Before.Text, "liftoff cfn-init") {
			t.Errorf("%s got %+v %+v", c[0], r, r.Unsplit)
		}
	}
}

func TestSavedAnyWay(t *testing.T) {
	if r := convert(t, "\ufeff\r\n#!/bin/bash -e  \r\necho §\r\nSIGNAL", false); r.Before.Text != "#!/bin/bash -e\n"+source+"echo \"${V}\"\n" || r.Removed[0].Line != 4 {
		t.Errorf("got %+v", r)
	}
}

func TestMentions(t *testing.T) {
	for text, want := range map[string]bool{"A=1": true, "echo ${A:-x}": true, "read -r A": true, "$((A+1))": true, "echo A $AB BA=1": false} {
		if scripts.Mentions(text, "A") != want {
			t.Errorf("%s: want %v", text, want)
		}
	}
}

// However the lines that go are nested, the rest is a script, and has all the other work.
func TestRemovalKeepsTheWork(t *testing.T) {
	leaves := []string{"work", "work", "SIGNAL", "SIGNAL -e $?", "SIGNAL -e 1 -r why", "SIGNAL -e $rc >log", "yum install aws-cfn-bootstrap", "INIT"}
	frames := []string{
		"X; X", "X\n\n# note\nX", "{ X; }", "( X )", "{ X; } && { X; }", "if test -f a; then X; else X; fi", "if X; then\n  X\nfi",
		"for a in b; do X; done", "case a in b) X;; esac", "L && L", "{ X; } && L", "L && { X; }", "cat <<E\n# text\nE\nX", "work || L",
	}
	for seed := range 1500 {
		text := rapid.Custom(func(r *rapid.T) string {
			text := "X"
			for _, frame := range rapid.SliceOfN(rapid.SampledFrom(frames), 1, 5).Draw(r, "frames") {
				text = strings.Replace(text, "X", frame, 1)
			}
			return regexp.MustCompile(`\b[XL]\b`).ReplaceAllStringFunc(text, func(string) string { return rapid.SampledFrom(leaves).Draw(r, "leaf") })
		}).Example(seed)
		r := convert(t, bash+text+"\n", true)
		got := r.Before.Text + r.After.Text
		if strings.Count(got, "work") != strings.Count(text, "work") || strings.Contains(got, "removed") || strings.Contains(got, "bootstrap") ||
			strings.Contains(got, "cfn-signal") != r.KeepsSignal {
			t.Fatalf("%s\nbecame\n%s", text, got)
		}
	}
}

func FuzzConvert(f *testing.F) {
	for _, seed := range slices.Concat(places, []string{"trap 'SIGNAL -e $?' EXIT\nf() { SIGNAL; }\nINIT || exit 1\na && f"}) {
		f.Add(given(seed))
	}
	f.Fuzz(func(t *testing.T, text string) {
		r, err := scripts.Convert(text, scripts.Options{Names: names, Split: true})
		if err != nil {
			return
		}
		for _, script := range []string{r.Before.Text, r.After.Text} {
			if _, err := shell.ParseUntilExit(script); err != nil || strings.Contains(script, word) {
				t.Errorf("%q became %q: %v", text, script, err)
			}
		}
	})
}
