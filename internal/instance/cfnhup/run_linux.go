package cfnhup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/hupconf"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// logMode lets only root read what hooks print.
const logMode = 0o600

// Stage is the job of a process that cfn-hup has started from its own program.
type Stage string

// The stages.
const (
	detached Stage = "daemon"
	polling  Stage = "poll"
)

// Options are cfn-hup's command line.
type Options struct {
	// Root, if set, is a folder that stands for the machine's /.
	Root string
	// ConfigDir defaults to the machine's /etc/cfn.
	ConfigDir         string
	NoDaemon, Verbose bool
	// Stage is empty for the process that the user has started.
	Stage Stage
	// ReadCredentials reads a credential-file.
	ReadCredentials func(name string) (aws.CredentialsProvider, error)
	Stderr          io.Writer
}

// program is cfn-hup with its configuration read.
type program struct {
	Options
	config

	host host.Host
	log  *cfnlog.Log
}

// Run is cfn-hup. Its errors are in the log too. A hook that fails is not one of them.
func Run(ctx context.Context, options Options) (err error) {
	p := &program{Options: options}
	if p.host, err = host.At(options.Root); err != nil {
		return err
	}
	if p.Stage == polling {
		return p.serveOrder(ctx, os.Stdin, os.Stdout)
	}
	warnings, err := p.configure()
	p.openLog()
	defer p.log.Close()
	// The process that started a detached one has told of them.
	if p.Stage != detached {
		for _, warning := range warnings {
			p.log.Warn(warning.String())
			p.tell(warning.String())
		}
	}
	if err == nil {
		err = p.start(ctx)
	}
	if err != nil {
		p.log.Error(err.Error())
	}
	return err
}

func (p *program) configure() (warnings hupconf.Problems, err error) {
	if p.ConfigDir == "" {
		p.ConfigDir = p.host.Path(hupconf.Dir)
	}
	if p.ConfigDir, err = filepath.Abs(p.ConfigDir); err != nil {
		return nil, err
	}
	p.config, warnings, err = readConfig(p.ConfigDir)
	p.Main.Verbose = p.Main.Verbose || p.Verbose
	if err != nil || p.Main.CredentialFile == "" {
		return warnings, err
	}
	if p.Main.CredentialFile, err = filepath.Abs(p.Main.CredentialFile); err == nil {
		_, err = p.ReadCredentials(p.Main.CredentialFile)
	}
	return warnings, err
}

func (p *program) openLog() {
	p.log = cfnlog.Open(p.host.Path(cfnlog.Hup), logMode, cfnlog.Level(p.Main.Verbose))
}

func (p *program) tell(text string) { fmt.Fprintln(p.Stderr, "cfn-hup:", printable.Line(text)) }

func (p *program) start(ctx context.Context) error {
	switch {
	case p.NoDaemon:
		troubles, err := p.orderPoll(ctx, order{config: p.config, Awaited: true})
		for _, trouble := range troubles {
			p.tell(trouble)
		}
		return err
	case p.Stage == detached || p.isWatched(ctx):
		return p.serve(ctx)
	}
	return p.detach()
}

// again is this program at another stage, in a session of its own.
func (p *program) again(stage Stage, flags ...string) *exec.Cmd {
	args := []string{"liftoff", "cfn-hup", "--stage=" + string(stage)}
	if !p.host.IsLive() {
		args = append(args, "--root="+p.host.Root)
	}
	return &exec.Cmd{Path: "/proc/self/exe", Args: append(args, flags...), SysProcAttr: &syscall.SysProcAttr{Setsid: true}}
}

// startWithAnswer returns the process's standard output. The process is reaped
// whenever it ends, which may be long after it has answered.
func startWithAnswer(cmd *exec.Cmd) (*os.File, error) {
	answer, answerer, err := os.Pipe()
	if err != nil {
		return nil, err
	}
	defer answerer.Close()
	cmd.Stdout = answerer
	if err := cmd.Start(); err != nil {
		return nil, errors.Join(err, answer.Close())
	}
	go cmd.Wait() //nolint:errcheck // The outcome comes through the pipe.
	return answer, nil
}
