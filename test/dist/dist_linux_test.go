package dist

import (
	"debug/buildinfo"
	"debug/elf"
	"net/http/httptest"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

// TestRelease has subtests so that they can share one build.
func TestRelease(t *testing.T) {
	guesttest.Slow(t)
	need(t, "git", "make", "npm")
	r := makeRelease(t)
	for name, test := range map[string]func(*testing.T){
		"binaries":             r.testBinaries,
		"another folder":       r.testAnotherFolder,
		"cdk package":          r.testCDKPackage,
		"qemu":                 r.testOtherArchitecture,
		"contents":             r.testContents,
		"source tarball":       r.testSourceTarball,
		"go install":           r.testGoInstall,
		"running machine":      r.testRunningMachine,
		"chroot":               r.testChroot,
		"rpm beside AWS's own": r.testRPM,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t)
		})
	}
}

func (r release) testBinaries(t *testing.T) {
	want(t, "files with a right checksum", sh(t, r.file(""), "LC_ALL=C sha256sum --check SHA256SUMS | grep -c ': OK$'"), "7")
	wantVersion(t, r.file(native), r.version())
	for name, machine := range map[string]elf.Machine{"liftoff-linux-amd64": elf.EM_X86_64, "liftoff-linux-arm64": elf.EM_AARCH64} {
		binary, err := elf.Open(r.file(name))
		must(t, err)
		if binary.Machine != machine || binary.Section(".interp") != nil {
			t.Errorf("%s is not a static binary for %s", name, machine)
		}
		must(t, binary.Close())
	}
	info, err := buildinfo.ReadFile(r.file(native))
	must(t, err)
	if strings.Contains(info.String(), "md2man") {
		t.Errorf("the man page writer is linked in:\n%s", info)
	}
}

func (r release) testCDKPackage(t *testing.T) {
	dir, tarball := t.TempDir(), r.file("cdk-liftoff-"+r.version()[1:]+".tgz")
	sh(t, dir, `tar --extract --file="$1"; for arch in amd64 arm64; do cmp package/bin/liftoff-linux-$arch "$2/liftoff-linux-$arch"; done`, tarball, r.file(""))
	want(t, "packed agents", sh(t, dir, `find package/bin/packed -name '*.xz' | wc -l`), "2")
	sh(t, dir, `umask 077; cmp "$1" "$(bash "$2/scripts/pack-cdk.sh" "$2/dist" again)"`, tarball, r.repo)
}

func (r release) testAnotherFolder(t *testing.T) {
	clone := t.TempDir()
	sh(t, clone, `umask 077; git clone --quiet "$1" .
		TZ=Asia/Tokyo GOAMD64=v3 GOFLAGS=-buildvcs=false make dist PLATFORMS="$2" PROVIDER_PLATFORMS= CDK_PACKAGE=no`, r.repo, "linux/"+runtime.GOARCH)
	sums := sh(t, r.file(""), `grep -F "$1" SHA256SUMS`, native)
	want(t, "the second build's checksums", sh(t, clone, "cat dist/SHA256SUMS"), sums)

	refusal := sh(t, clone, `! make dist PLATFORMS="$1" PROVIDER_PLATFORMS= SIZE_LIMIT=1000000 2>&1`, "linux/"+runtime.GOARCH)
	if !strings.Contains(refusal, "must stay under 1000000") {
		t.Errorf("a binary past the limit:\n%s", refusal)
	}
	want(t, "the checksums after a failed build", sh(t, clone, "cat dist/SHA256SUMS"), sums)
}

// builds returns a checksum of the user data of some examples, built by a command
// in a folder outside any checkout. One of them is gzipped.
func (r release) builds(t *testing.T, liftoff ...string) string {
	t.Helper()
	dir := t.TempDir()
	sh(t, dir, `cp -R "$1"/examples/* .; { echo '#!/bin/sh'; seq -f 'echo line %g of a long script' 2000; } >long.sh`, r.repo)
	return sh(t, dir, `
		for example in web-server archive nginx; do
			"$@" build $example/liftoff.yaml --set AWS::StackId=web -o $example.out
		done
		"$@" build long.sh -o long.out
		gzip --test <long.out
		sha256sum *.out`, liftoff...)
}

func (r release) testOtherArchitecture(t *testing.T) {
	qemu, binary := "qemu-aarch64", "liftoff-linux-arm64"
	if binary == native {
		qemu, binary = "qemu-x86_64", "liftoff-linux-amd64"
	}
	need(t, qemu)
	want(t, "user data from "+binary, r.builds(t, qemu, r.file(binary)), r.builds(t, r.file(native)))
}

func (r release) testContents(t *testing.T) {
	need(t, "dpkg-deb", "rpm")
	version := "0.0.0~20260102030405." + r.commit[:12] + "-1"
	for arch, rpmArch := range map[string]string{"amd64": "x86_64", "arm64": "aarch64"} {
		name, root, db := r.file("liftoff-linux-"+arch), t.TempDir(), t.TempDir()
		want(t, "the .deb", sh(t, root, `dpkg-deb --show --showformat='${Version} ${Architecture}' "$1.deb"`, name), version+" "+arch)
		want(t, "the .rpm", sh(t, root, `rpm --dbpath "$2" -qp --qf '%{VERSION}-%{RELEASE} %{ARCH}' "$1.rpm"`, name, db), version+" "+rpmArch)

		// A line has a file's name, time, checksum and mode.
		inDeb := sh(t, root, `dpkg-deb --extract "$1.deb" .; cmp "$1" usr/bin/liftoff
			find . ! -type d -printf '/%P %Ts ' -exec sh -c 'sha256sum <"$0" | head -c 64' {} ';' -printf ' %M\n' | sort`, name)
		inRPM := sh(t, root, `rpm --dbpath "$2" -qp --qf '[%{FILENAMES} %{FILEMTIMES} %{FILEDIGESTS} %{FILEMODES:perms}\n]' "$1.rpm" | sort`, name, db)
		want(t, "the files of the .rpm", inRPM, inDeb)
		want(t, "the files' times", sh(t, root, `TZ=UTC find . -type f -printf '%TFT%.8TTZ\n' | sort -u`), commitTime)
		want(t, "paths of aws-cfn-bootstrap", sh(t, root, `find . -name 'cfn-*' -o -path ./opt`), "")

		if arch == runtime.GOARCH {
			want(t, "user data from the package", r.builds(t, filepath.Join(root, "usr/bin/liftoff")), r.builds(t, name))
			want(t, "commands without a man page", sh(t, root, `
				usr/bin/liftoff __complete '' 2>/dev/null | cut -sf1 | grep -vx help >commands
				for command in $(cat commands); do
					zgrep -q SYNOPSIS usr/share/man/man1/liftoff-$command.1.gz || echo $command
				done`), "")
			sh(t, root, "bash -c '. usr/share/bash-completion/completions/liftoff; complete -p liftoff'")
		}
	}
}

func (r release) testSourceTarball(t *testing.T) {
	// The repository around it is another project's, whose commit is not liftoff's version.
	dir := t.TempDir()
	sh(t, dir, `export GIT_CONFIG_GLOBAL=/dev/null
		git init --quiet && go mod init example.com/other && git add go.mod
		git -c user.name=test -c user.email=test@liftoff.invalid commit --quiet --message=Other
		git tag v1.2.3
		git -C "$1" archive --prefix=liftoff/ HEAD | tar --extract`, r.repo)
	sh(t, dir, "make -C liftoff build")
	wantVersion(t, filepath.Join(dir, "liftoff/bin/liftoff"), "unknown (built without version control information)")
	if refusal := sh(t, dir, "! make -C liftoff dist 2>&1"); !strings.Contains(refusal, "needs a git clone") {
		t.Errorf("make dist in a tarball:\n%s", refusal)
	}
}

// fromLocalGit makes the go command take this module from the repository in $1,
// and every other from those already downloaded. It can reach no host.
const fromLocalGit = `
	export GOPROXY="file://$(go env GOMODCACHE)/cache/download" GOSUMDB=off GOPRIVATE=` + module + ` GONOPROXY=` + module + `
	export GIT_ALLOW_PROTOCOL=file GIT_CONFIG_COUNT=1
	export GIT_CONFIG_KEY_0="url.file://$1.insteadOf" GIT_CONFIG_VALUE_0=https://` + module + `
	export GOMODCACHE="$PWD/modules" GOBIN="$PWD" CGO_ENABLED=0 GOFLAGS='-trimpath -modcacherw -ldflags=-s'
`

func (r release) testGoInstall(t *testing.T) {
	dir := t.TempDir()
	sh(t, dir, fromLocalGit+`go install "$2/cmd/liftoff@latest"`, r.repo, module)
	wantVersion(t, filepath.Join(dir, "liftoff"), r.version())
	want(t, "user data from go install", r.builds(t, filepath.Join(dir, "liftoff")), r.builds(t, r.file(native)))

	sh(t, dir, fromLocalGit+`
		cp -R "$1/test/dist/testdata/program" source && cd source
		go mod init example.com/program
		go get "$2/compose@latest" "$2/signal@latest"
		go install`, r.repo, module)
	cloud, stack := newStack()
	aws := httptest.NewServer(cloud.Launch(fakeaws.InstanceConfig{Stack: stack}))
	defer aws.Close()
	userData := sh(t, dir, `AWS_EC2_METADATA_SERVICE_ENDPOINT=$1 AWS_ENDPOINT_URL=$1 ./program`, aws.URL)
	want(t, "the program's user data", userData, sh(t, dir, `printf '#!/bin/sh\necho hello\n' >hello.sh; ./liftoff build hello.sh`))
	want(t, "the program's signals", signals(stack), "SUCCESS")
}
