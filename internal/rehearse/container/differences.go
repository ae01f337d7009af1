package container

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// differences has a folder for each imitation, with the files that it lays over Debian 12.
//
//go:embed differences
var differences embed.FS

const (
	unitDir    = "usr/lib/systemd/system/"
	enabledDir = "etc/systemd/system/multi-user.target.wants/"
)

// ImitatesAmazonLinux reports whether the image is AL2023Like or EKSLike.
func (i Image) ImitatesAmazonLinux() bool { return i.Name == AL2023Like || i.Name == EKSLike }

// layDifferences turns a fresh disk of Root into one of the image.
func (i Image) layDifferences(root *os.Root) error {
	switch i.Name {
	case AL2023Like:
		return imitateAmazonLinux(root)
	case EKSLike:
		return errors.Join(imitateAmazonLinux(root), imitateEKS(root))
	}
	return nil
}

func imitateAmazonLinux(root *os.Root) error {
	return errors.Join(
		layFiles(root, AL2023Like),
		// A drop-in cannot take an ordering away.
		replaceLine(root, unitDir+"cloud-final.service", "After=multi-user.target"),
		replaceLine(root, "etc/group", "uucp:x:10:", "uucp:x:10:", "wheel:x:11:"),
		replaceLine(root, "etc/gshadow", "uucp:*::", "uucp:*::", "wheel:*::"),

		root.Remove("usr/bin/sh"),
		root.Symlink("bash", "usr/bin/sh"),

		replaceLine(root, unitDir+"ssh.service", "Alias=sshd.service"),
		root.Rename(unitDir+"ssh.service", unitDir+"sshd.service"),
		root.Remove("etc/systemd/system/sshd.service"),
		root.Remove(enabledDir+"ssh.service"),
		root.Remove("etc/init.d/ssh"),
		enable(root, "sshd.service"),
	)
}

func imitateEKS(root *os.Root) error {
	return errors.Join(
		layFiles(root, EKSLike),
		replaceLine(root, "etc/cloud/cloud.cfg", "  - package-update-upgrade-install"),
		enable(root, "nodeadm-config.service"),
		enable(root, "nodeadm-run.service"),
	)
}

func layFiles(root *os.Root, image string) error {
	dir := path.Join("differences", image)
	return fs.WalkDir(differences, dir, func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := differences.ReadFile(name)
		if err != nil {
			return err
		}
		return writeFiles(root, map[string]File{strings.TrimPrefix(name, dir): {Data: data}})
	})
}

// replaceLine fails if the line is missing, so that a change in Debian is noticed.
func replaceLine(root *os.Root, name, line string, with ...string) error {
	data, err := root.ReadFile(name)
	if err != nil {
		return err
	}
	before, after, found := strings.Cut(string(data), "\n"+line+"\n")
	if !found {
		return fmt.Errorf("/%s has no line %q", name, line)
	}
	lines := slices.Concat([]string{before}, with, []string{after})
	return root.WriteFile(name, []byte(strings.Join(lines, "\n")), 0o644)
}

func enable(root *os.Root, unit string) error {
	return root.Symlink("/"+unitDir+unit, enabledDir+unit)
}
