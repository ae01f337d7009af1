package cli

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// maxPlan is as much as is read of Terraform's JSON, which describes far more than user data.
const maxPlan = 64 << 20

// readBuildInputs stops reading a file just past the size that its reader refuses.
func readBuildInputs(stdin io.Reader, names []string) ([]build.File, diag.Findings) {
	var files []build.File
	var findings diag.Findings
	for _, name := range names {
		file, problems := prepareInput(readBuildInput(stdin, name))
		files, findings = append(files, file), append(findings, problems...)
	}
	return files, findings
}

// prepareInput takes the outcome of [readBuildInput]. It refuses a kind of file that is of
// no use, and takes user data out of the JSON that the AWS CLI prints.
func prepareInput(file build.File, err error) (build.File, diag.Findings) {
	at := diag.Position{File: file.Name}
	if err != nil {
		return file, diag.Findings{rule.UnreadableFile.At(at, unreadableInputHint(file.Name, err), "cannot read it: %v", withoutPath(err))}
	}
	if kind, unread := filekind.UnreadKind(file.Name, file.Data); unread {
		return file, diag.Findings{unreadKind(at, kind)}
	}
	if filekind.Of(file.Data) != filekind.AWSReply {
		return file, nil
	}
	userData, _, err := userdata.FromAWSJSON(file.Data)
	if err != nil {
		return file, diag.Findings{rule.UnreadableFile.At(at, userdata.AWSJSONHint, "%v", err)}
	}
	return build.File{Name: file.Name, Data: userData}, nil
}

func unreadKind(at diag.Position, kind filekind.Unread) diag.Finding {
	return rule.UnreadKind.At(at, kind.Instead, "this is %s, which liftoff does not read", kind.What)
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
	if err == nil && len(input.Data) > mime.MaxInput && filekind.Of(input.Data) == filekind.TerraformJSON {
		input.Data, err = io.ReadAll(io.LimitReader(io.MultiReader(bytes.NewReader(input.Data), stdin), maxPlan+1))
	}
	return input, err
}

func withoutPath(err error) error {
	if pathError, wraps := errors.AsType[*fs.PathError](err); wraps {
		return pathError.Err
	}
	return err
}
