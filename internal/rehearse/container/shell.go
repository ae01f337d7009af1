package container

import (
	"context"
	"io"
)

// Shell runs root's shell in the guest until its input ends, whatever its status.
// terminal is the caller's $TERM, or empty if the streams are no terminal.
func (g *Guest) Shell(ctx context.Context, terminal string, stdin io.Reader, stdout, stderr io.Writer) error {
	args := []string{"bash", "--login"}
	if terminal != "" {
		// Job control needs a terminal of the guest's own.
		args = []string{"script", "--quiet", "--command", "bash --login", "/dev/null"}
	}
	cmd, err := g.Command(ctx, args[0], args[1:]...)
	if err != nil {
		return err
	}
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = append(cmd.Env, "TERM="+terminal), stdin, stdout, stderr
	_, err = runAwake(cmd)
	return err
}
