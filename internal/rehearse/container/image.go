package container

import (
	"bytes"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
)

// The images that LoadImage can build.
const (
	Debian12 = "debian:12" // cloud-init 22.4
	Debian13 = "debian:13" // cloud-init 25.1

	// These two are not Amazon Linux. They are Debian 12, set up as it is known to be.
	AL2023Like = "al2023-like"
	EKSLike    = "eks-like"
)

// Image is a root file system with systemd and cloud-init. Guests never change it.
type Image struct {
	Name string
	Root string // the folder that holds it; for AL2023Like and EKSLike, plain Debian 12

	builderState string // see BootedBefore
}

// ImageNames lists the plain Debians.
func ImageNames() []string { return []string{Debian12, Debian13} }

// builtIn lists the images that LoadImage can build.
var builtIn = []string{Debian12, Debian13, AL2023Like, EKSLike}

// recipe returns the arguments of mmdebstrap that decide what is in an image.
func recipe(name string) ([]string, error) {
	suite, ok := map[string]string{Debian12: "bookworm", Debian13: "trixie"}[name]
	if !ok {
		return nil, fmt.Errorf("no image is named %q: choose one of %s", name, strings.Join(builtIn, ", "))
	}
	return []string{
		"--variant=apt",
		"--include=systemd,systemd-sysv,dbus,cloud-init,ca-certificates,curl,iproute2,sudo,openssh-server,procps",
		"--dpkgopt=force-unsafe-io",
		"--dpkgopt=path-exclude=/usr/share/man/*",
		"--dpkgopt=path-exclude=/usr/share/locale/*",
		// These would otherwise be the host's.
		`--customize-hook=rm -f "$1/etc/resolv.conf" "$1/etc/hostname" "$1/dev/console"`,
		suite,
	}, nil
}

// LoadImage returns the named image from the user's cache folder. If it is not
// there it is built first, which takes about a minute and writes to progress.
// Concurrent callers, in any process, share one build.
func LoadImage(ctx context.Context, name string, progress io.Writer) (Image, error) {
	if image := (Image{Name: name}); image.ImitatesAmazonLinux() {
		debian, err := LoadImage(ctx, Debian12, progress)
		image.Root = debian.Root
		return image, err
	}
	return LoadImageWith(ctx, name, progress)
}

// LoadImageWith is LoadImage for a plain Debian with more packages, which is built and cached apart.
func LoadImageWith(ctx context.Context, name string, progress io.Writer, packages ...string) (Image, error) {
	args, err := recipe(name)
	if err != nil {
		return Image{}, err
	}
	if len(packages) > 0 {
		args = append([]string{"--include=" + strings.Join(packages, ",")}, args...)
	}
	if err := Available(); err != nil {
		return Image{}, err
	}
	key := sha256.Sum256(fmt.Append(nil, runtime.GOARCH, args))
	root, err := cached(fmt.Sprintf("%s-%x", strings.ReplaceAll(name, ":", "-"), key[:6]))
	if err != nil {
		return Image{}, err
	}
	err = buildOnce(ctx, root, func(dir string, lock *os.File) error {
		fmt.Fprintf(progress, "Building the image %s. That takes about a minute, and is done once.\n", name)
		return bootstrap(ctx, append(args, dir), lock, progress)
	})
	if err != nil {
		return Image{}, fmt.Errorf("building %s: %w", name, err)
	}
	return Image{Name: name, Root: root}, nil
}

func cached(name string) (string, error) {
	cache, err := os.UserCacheDir()
	return filepath.Join(cache, "liftoff", "images", name), err
}

// buildOnce has build fill a folder that becomes dir only when it is complete.
func buildOnce(ctx context.Context, dir string, build func(dir string, lock *os.File) error) error {
	if exists(dir) {
		return nil
	}
	// Images hold setuid programs that get no updates, so other users are kept out.
	if err := os.MkdirAll(filepath.Dir(dir), 0o700); err != nil {
		return err
	}
	lock, err := LockFile(ctx, dir+".lock")
	if err != nil {
		return err
	}
	defer lock.Close()
	if exists(dir) {
		return nil
	}
	partial := dir + ".partial"
	if err := os.RemoveAll(partial); err != nil {
		return err
	}
	defer os.RemoveAll(partial)
	if err := build(partial, lock); err != nil {
		return err
	}
	return os.Rename(partial, dir)
}

// bootstrap runs mmdebstrap in namespaces of its own, so that its mounts and
// children end with it however it is interrupted.
func bootstrap(ctx context.Context, args []string, lock *os.File, progress io.Writer) error {
	if _, err := exec.LookPath("mmdebstrap"); err != nil {
		return errors.New("that needs the packages mmdebstrap and debian-archive-keyring")
	}
	command := []string{"--mount", "--pid", "--fork", "--kill-child", "--mount-proc", "mmdebstrap", "--mode=root"}
	options, mirrors := hostApt(ctx)
	command = append(append(append(command, options...), args...), mirrors...)

	var output bytes.Buffer
	cmd := exec.CommandContext(ctx, "unshare", command...)
	cmd.Stdout = io.MultiWriter(&output, progress)
	cmd.Stderr = cmd.Stdout
	cmd.ExtraFiles = []*os.File{lock} // held until the last writer is gone
	cmd.SysProcAttr = diesWithCaller()
	if err := cmd.Run(); err != nil {
		return fmt.Errorf("mmdebstrap: %w\n%s", err, lastLines(output.String(), 15))
	}
	return nil
}

// hostApt returns the host's Debian mirror, and whether it tolerates one that
// lags. Where the host has no such settings, mmdebstrap's defaults apply.
func hostApt(ctx context.Context) (options, mirrors []string) {
	out, _ := exec.CommandContext(ctx, "apt-config", "shell", "CHECK", "Acquire::Check-Valid-Until/b").Output()
	if bytes.Contains(out, []byte("false")) {
		options = []string{`--aptopt=Acquire::Check-Valid-Until "false"`}
	}
	out, _ = exec.CommandContext(ctx, "apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian").Output()
	for uri := range strings.FieldsSeq(string(out)) {
		if strings.HasPrefix(uri, "http") {
			return options, []string{uri}
		}
	}
	return options, nil
}

// Command returns a command that runs a program as root in a throwaway view of
// Root, without booting it. The view has no network, and what the program
// writes there is discarded.
func (i Image) Command(ctx context.Context, name string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", diskScript + viewScript, "liftoff-view", name}, args...)...)
	cmd.Dir = i.Root
	cmd.Env = []string{systemPath, "HOME=/root", "LANG=C.UTF-8"}
	cmd.SysProcAttr = viewAttributes()
	if err := Available(); err != nil {
		cmd.Err = err
	}
	return cmd
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
