package initmachine

import (
	"fmt"
	"io"
	"net/http"
	"path/filepath"
	"sync/atomic"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

const (
	rpms = "rpm --query --all --queryformat '%{NAME}-%{VERSION}\n' | sort | xargs"
	debs = "dpkg-query --show --showformat '${Package}-${Version}\n' 'test-*' | xargs"
)

// packages is a config that has the witness reloaded if the watched package changes.
func packages(manager, list, watched string) string {
	return fmt.Sprintf(`"packages": {%q: {%s}}, "services": {"systemd": {"witness": {"packages": {%[1]q: [%[3]q]}}}}`, manager, list, watched)
}

// holding is a script that has a lock held until cfn-init has logged that it waits.
func holding(lock string) string {
	return `: >/var/log/cfn-init.log; rm -f /srv/held
python3 -c '
import fcntl, os, sys, time
lock = open(sys.argv[1], "w")
fcntl.lockf(lock, fcntl.LOCK_EX)
print(os.getpid(), file=lock, flush=True)
open("/srv/held", "w")
while "waited for" not in open("/var/log/cfn-init.log").read(): time.sleep(0.05)
os.remove(sys.argv[1])
' ` + lock + ` >/dev/null 2>&1 &
until [ -e /srv/held ]; do sleep 0.05; done`
}

func TestPackages(t *testing.T) {
	guesttest.Require(t)
	image, err := container.LoadImageWith(t.Context(), container.Debian12, io.Discard, "dnf", "rpm", "createrepo-c", "zypper", "python3-pip", "ruby")
	if err != nil {
		t.Fatal(err)
	}
	var booted atomic.Pointer[container.Guest]
	guest := boot(t, image, container.Config{Handlers: map[int]http.Handler{8080: http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		http.ServeFile(w, r, filepath.Join(booted.Load().Root(), "srv", r.URL.Path))
	})}})
	booted.Store(guest)
	guesttest.Shell(t, guest, "/srv/repositories.sh; systemctl start witness")

	for _, manager := range []struct {
		name  string
		steps []step
	}{
		{"yum", append(repositorySteps("yum", "/var/cache/dnf/metadata_lock.pid"), yumSteps()...)},
		{"zypper", repositorySteps("zypper", "/run/zypp.pid")},
		{"rpm", rpmSteps()},
		{"apt", aptSteps()},
		{"python", pythonSteps()},
		{"rubygems", gemSteps()},
		{"together", togetherSteps()},
	} {
		t.Run(manager.name, func(t *testing.T) {
			guesttest.Shell(t, guest, "rpm --query --all | xargs -r rpm --erase")
			run(t, guest, manager.steps...)
		})
	}

	t.Run("AWS's package takes the links over", func(t *testing.T) {
		const script = `dnf -y install aws-cfn-bootstrap >&2; cmp /srv/liftoff /usr/bin/liftoff; liftoff install before-removal
			cat /opt/aws/bin/* /usr/bin/cfn-* /usr/lib/systemd/system/cfn-hup.service | xargs`
		if got := guesttest.Shell(t, guest, script); got != "packaged packaged packaged" {
			t.Errorf("liftoff's removal leaves %q", got)
		}
	})
}

func repositorySteps(manager, lock string) []step {
	config := func(list string) string { return packages(manager, list, "web") }
	return []step{
		{name: "a version, and any", config: config(`"web": "1.2", "tool": []`), events: "reload", after: rpms, want: "tool-1 web-1.2"},
		{name: "any leaves it alone", config: config(`"web": "", "tool": "1-1"`), after: rpms, want: "tool-1 web-1.2"},
		{name: "the highest of a list", config: config(`"web": ["1.9", "1.10", "1.2"]`), events: "reload", after: rpms, want: "tool-1 web-1.10"},
		{name: "a downgrade", config: config(`"web": "1.9"`), events: "reload", after: rpms, want: "tool-1 web-1.9"},
		{name: "a provided name", config: packages(manager, `"virtual-tool": []`, "virtual-tool")},
		{name: "no such package", config: config(`"absent": []`), fails: "could not find absent"},
		{name: "no such older version", config: config(`"web": "0.1"`), fails: "could not find web", after: rpms, want: "tool-1 web-1.9"},
		{
			name: "a held lock, and a change to another package", before: holding(lock), config: config(`"web": [], "extra": []`),
			warns: lock + ", held by python3", after: rpms, want: "extra-1 tool-1 web-1.9",
		},
	}
}

func yumSteps() []step {
	const recordingYum = `printf '#!/bin/sh\necho "$*" >>/srv/calls; exec dnf "$@"\n' | install /dev/stdin /usr/bin/yum`
	return []step{
		{name: "a wildcard", config: packages("yum", `"web": "1.*", "too*": []`, "web"), after: rpms, want: "extra-1 tool-1 web-1.9"},
		{
			name: "the calls, under the name yum", before: recordingYum + "; rpm --erase tool extra",
			config: packages("yum", `"tool": [], "web": "1.2", "extra": []`, "web"), events: "reload",
			after: "cat /srv/calls; rm /usr/bin/yum", want: "-y clean metadata\n-y makecache\n-y install tool extra\n-y downgrade web-1.2",
		},
		{
			name: "a repository that may be skipped", before: `printf '[gone]\nbaseurl=file:///gone\ngpgcheck=0\n' >/etc/yum.repos.d/gone.repo; rpm --erase tool`,
			config: packages("yum", `"tool": []`, "tool"), warns: "could not read the repositories gone", events: "reload",
		},
		{
			name: "one that may not", before: "echo skip_if_unavailable=0 >>/etc/yum.repos.d/gone.repo",
			config: packages("yum", `"web": "1.9"`, "web"), fails: "could not be updated", after: "rm /etc/yum.repos.d/gone.repo",
		},
		{name: "an option for a name", config: packages("yum", `"--version": []`, "web"), fails: "is not the name of a package"},
	}
}

func rpmSteps() []step {
	const both = `"first": "loose/one-1.rpm", "second": ["http://127.0.0.1:8080/loose/two-1.rpm"]`
	return []step{
		{name: "a path and a URL", config: packages("rpm", both, "second"), events: "reload", after: rpms, want: "one-1 two-1"},
		{name: "again", config: packages("rpm", both, "second")},
		{
			name: "a bad URL is skipped", config: packages("rpm", `"gone": "http://127.0.0.1:8080/gone.rpm?token=hunter2", "first": "/srv/loose/one-2.rpm"`, "gone"),
			warns: "the rpm gone was skipped", after: rpms + "; cat /var/log/cfn-init.log | grep hunter2 || true", want: "one-2 two-1",
		},
		{name: "no downgrade", config: packages("rpm", both, "first"), fails: "could not install first"},
		{
			name: "a held lock", before: holding("/var/lib/rpm/.rpm.lock"), config: packages("rpm", `"tool": "/srv/rpms/tool-1.rpm"`, "tool"),
			warns: "held by python3", events: "reload",
		},
	}
}

func aptSteps() []step {
	config := func(list string) string { return packages("apt", list, "test-web") }
	return []step{
		{name: "the lists are not updated", config: config(`"test-web": []`), fails: "could not find test-web"},
		{
			name: "a version, and any", before: "apt-get update", config: config(`"test-web": "1", "test-tool": []`),
			events: "reload", after: debs, want: "test-tool-1 test-web-1",
		},
		{name: "any leaves it alone", config: config(`"test-web": ""`), after: debs, want: "test-tool-1 test-web-1"},
		{name: "each of a list", config: config(`"test-web": ["1", "2"]`), events: "reload", after: debs, want: "test-tool-1 test-web-2"},
		{name: "no downgrade", config: config(`"test-web": "1"`), fails: "could not install test-web=1"},
		{name: "no such version", config: config(`"test-web": "3"`), fails: "could not find test-web 3"},
		{name: "no removal", config: config(`"test-web-": []`), fails: "is not the name of a package"},
		{
			name: "a held lock", before: holding("/var/lib/dpkg/lock-frontend"), config: config(`"test-extra": []`),
			warns: "held by python3", after: debs, want: "test-extra-1 test-tool-1 test-web-2",
		},
	}
}

func pythonSteps() []step {
	const installed = "cd /usr/local/lib/python3*/dist-packages; echo *"
	const list = `"web": "1", "tool": "http://127.0.0.1:8080/wheels/tool-1-py3-none-any.whl"`
	return []step{
		{name: "a version and a URL", config: packages("python", list, "web"), events: "reload", after: installed, want: "tool-1.dist-info web-1.dist-info"},
		{name: "always a change", config: packages("python", `"web": []`, "web"), events: "reload", after: installed, want: "tool-1.dist-info web-1.dist-info"},
		{name: "a list in turn", config: packages("python", `"web": ["1", "2"]`, "web"), events: "reload", after: installed, want: "tool-1.dist-info web-2.dist-info"},
		{name: "no such package", config: packages("python", `"absent": []`, "web"), fails: "could not find absent"},
	}
}

func gemSteps() []step {
	const installed = "cd /var/lib/gems/*/gems; echo *"
	return []step{
		{name: "a version, and any", config: packages("rubygems", `"web": "1", "tool": []`, "web"), events: "reload", after: installed, want: "tool-1 web-1"},
		{name: "any leaves it alone", config: packages("rubygems", `"web": []`, "web"), after: installed, want: "tool-1 web-1"},
		{name: "each of a list", config: packages("rubygems", `"web": ["1", "2"]`, "web"), events: "reload", after: installed, want: "tool-1 web-1 web-2"},
		{name: "no such gem", config: packages("rubygems", `"absent": []`, "web"), fails: "could not install absent"},
	}
}

func togetherSteps() []step {
	return []step{
		{
			name: "rpm comes before yum", config: `"packages": {"yum": {"web": []}, "rpm": {"web": "/srv/rpms/web-1.2.rpm"}}`,
			after: rpms, want: "web-1.2",
		},
		{name: "an unknown manager", config: `"packages": {"dnf": {"tool": []}}`, warns: "write yum", after: rpms, want: "web-1.2"},
		{
			name:   "a trigger names its manager",
			config: `"packages": {"rpm": {"tool": "/srv/rpms/tool-1.rpm"}, "yum": {"tool": []}}, "services": {"systemd": {"witness": {"packages": {"yum": ["tool"]}}}}`,
			after:  rpms, want: "tool-1 web-1.2",
		},
	}
}
