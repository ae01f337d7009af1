package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/google/renameio/v2/maybe"
)

// writeBuildOutput replaces a file in one step, so that no reader sees half of it.
func writeBuildOutput(stdout io.Writer, name string, data []byte) error {
	if name == "-" {
		if !utf8.Valid(data) && isTerminal(stdout) {
			return errors.New("the user data is gzipped to fit, and a terminal cannot show it: use -o FILE or --format base64")
		}
		_, err := stdout.Write(data)
		return err
	}
	write, target := maybe.WriteFile, name
	if info, err := os.Stat(name); err == nil && !info.Mode().IsRegular() {
		write = os.WriteFile // A device or a pipe must not be replaced.
	} else if linked, err := filepath.EvalSymlinks(name); err == nil {
		target = linked
	}
	if err := write(target, data, 0o644); err != nil {
		return fmt.Errorf("cannot write %s: %w", name, withoutPath(err))
	}
	return nil
}

func isSameRegularFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}
