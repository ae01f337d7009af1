package partenc

import (
	"bytes"
	"strings"
	"testing"
)

func FuzzUnwrapUndoesWrap(f *testing.F) {
	for _, seed := range []string{"#!/bin/sh\n한", "#!/bin/sh\n--//\n'%s\\101\\\\'\r\x00", "#!x\n" + strings.Repeat("글", 99), head + `printf '#!\'` + tail, ""} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, script []byte) {
		Unwrap(script)
		wrapper, ok := Wrap(script)
		if got, _ := Unwrap(wrapper); ok && (!bytes.Equal(got, script) || FirstUnsafe(wrapper) >= 0) {
			t.Errorf("%q travels as %q and comes back as %q", script, wrapper, got)
		}
	})
}

func TestTheWrapperKeepsItsBytes(t *testing.T) {
	const want = `#!/bin/sh
#liftoff-wrapped: decodes itself in place, then runs
grep -q ^#liftoff-wrapped "$0" && (umask 77; printf '#!/bin/sh
echo \303\251
' >"$0~" && chmod 700 "$0~" && mv -f "$0~" "$0" || { rm -f "$0~"; exit 1; }) && exec "$0" "$@"
echo "$0: cannot decode itself" >&2; exit 1
`
	if got, _ := Wrap([]byte("#!/bin/sh\necho é\n")); string(got) != want {
		t.Errorf("got\n%s", got)
	}
}

func TestAWrapperWithOtherCommandsIsAScriptOfItsOwn(t *testing.T) {
	for _, text := range []string{"é", strings.Repeat("한", 99)} {
		wrapper, _ := Wrap([]byte("#!/bin/sh\necho " + text))
		for old, edit := range map[string]string{`77; `: `77; date; `, ` >"$0~"`: ` | tee log >"$0~"`, "exit 1\n": "exit 1\ndate\n"} {
			if _, ok := Unwrap([]byte(strings.Replace(string(wrapper), old, edit, 1))); ok {
				t.Errorf("%q would be hidden from every reader", edit)
			}
		}
	}
}
