package manifests_test

import (
	"strconv"
	"strings"
	"testing"
)

func TestSetNamesWhatIsLost(t *testing.T) {
	archive := func(scripts ...string) string {
		text := "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=\"BOUNDARY\"\n\n"
		for _, script := range scripts {
			text += "--BOUNDARY\nContent-Type: text/x-shellscript\n\n#!/bin/sh\n" + script + "\n"
		}
		return text + "--BOUNDARY--\n"
	}
	const sysctl, pods = "[settings.kernel.sysctl]\na = \"1\"\n", "[settings.kubernetes]\nmax-pods = 9\n"
	for name, c := range map[string]struct{ old, now, want string }{
		"an archive":        {strconv.Quote(archive("mount /data")), archive("true"), "warning: the user data that web had is left out"},
		"one of its parts":  {strconv.Quote(archive("true", "mount /data")), archive("true"), "part 2 of the user data"},
		"a setting":         {strconv.Quote(sysctl + pods), pods, "settings.kernel.sysctl.a"},
		"a mapping":         {"{runcmd: [a]}", archive("true"), "left out"},
		"plain words":       {"old", archive("true"), "left out"},
		"an edited script":  {strconv.Quote(archive("a\nb\nc")), archive("a\nb\nd"), ""},
		"a script, moved":   {strconv.Quote("#!/bin/sh\nmount /data\n"), archive("true", "mount /data"), ""},
		"an edited setting": {strconv.Quote(pods), sysctl + strings.Replace(pods, "9", "8", 1), ""},
		"nothing":           {"null", archive("true"), ""},
	} {
		_, findings := written(classHead+"spec:\n  userData: "+c.old+"\n", "", c.now)
		if got := findings.String(); !strings.Contains(got, c.want) || c.want == "" && len(findings) > 0 {
			t.Errorf("%s: want %q, got %s", name, c.want, got)
		}
	}
}
