package cli

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"unicode/utf8"

	"github.com/google/renameio/v2/maybe"
	"golang.org/x/term"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// readBuildInputs stops reading a file just past the size that the composer refuses.
// It takes user data out of the JSON that the AWS CLI prints.
func readBuildInputs(stdin io.Reader, names []string) ([]build.File, diag.Findings) {
	var files []build.File
	var findings diag.Findings
	for _, name := range names {
		file, err := readBuildInput(stdin, name)
		if err != nil {
			findings = append(findings, rule.UnreadableFile.At(diag.Position{File: file.Name}, unreadableInputHint(name, err), "cannot read it: %v", withoutPath(err)))
		}
		if userData, wrapped, err := userdata.FromAWSJSON(file.Data); err != nil {
			findings = append(findings, rule.UnreadableFile.At(diag.Position{File: file.Name}, userdata.AWSJSONHint, "%v", err))
		} else if wrapped {
			file.Data = userData
		}
		files = append(files, file)
	}
	return files, findings
}

func unreadableInputHint(name string, err error) string {
	if errors.Is(err, fs.ErrNotExist) {
		folder, base := filepath.Split(name)
		if meant := wording.File(os.DirFS(folder+"."), base); meant != "" {
			return fmt.Sprintf("did you mean %q?", folder+meant)
		}
	}
	return "name a spec, or files such as scripts and cloud-config"
}

func readBuildInput(stdin io.Reader, name string) (build.File, error) {
	input := build.File{Name: "stdin"}
	if name != "-" {
		input.Name = name
		file, err := os.Open(name)
		if err != nil {
			return input, err
		}
		defer file.Close()
		stdin = file
	}
	var err error
	input.Data, err = io.ReadAll(io.LimitReader(stdin, mime.MaxInput+1))
	return input, err
}

func withoutPath(err error) error {
	if pathError, wraps := errors.AsType[*fs.PathError](err); wraps {
		return pathError.Err
	}
	return err
}

func isSameRegularFile(a, b string) bool {
	infoA, errA := os.Stat(a)
	infoB, errB := os.Stat(b)
	return errA == nil && errB == nil && infoA.Mode().IsRegular() && os.SameFile(infoA, infoB)
}

// writeBuildOutput replaces a file in one step, so that no reader sees half of it.
func writeBuildOutput(stdout io.Writer, name string, data []byte) error {
	if name == "-" {
		if file, isFile := stdout.(*os.File); isFile && !utf8.Valid(data) && term.IsTerminal(int(file.Fd())) {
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
