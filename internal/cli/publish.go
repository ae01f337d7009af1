package cli

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/agentfile"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/lock"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

type publishFlags struct{ agents, lock string }

func newPublishCommand() *cobra.Command {
	var flags publishFlags
	cmd := &cobra.Command{
		Use:   "publish s3://BUCKET/PREFIX",
		Short: "Upload the agent for stock images to download, and write liftoff.lock",
		Long: `Packs the agent for each architecture, uploads it under a name made from its digest,
and writes liftoff.lock. A spec with "agent: locked" then boots on a stock image.

It uses your AWS credentials as the AWS CLI does, and skips what is there already.`,
		Example: `  liftoff publish s3://acme-tools/liftoff
  liftoff publish s3://acme-tools/liftoff --agents dist --lock deploy/liftoff.lock`,
		Args: cobra.ExactArgs(1),
		RunE: action(flags.run),
	}
	agentsFlag(cmd, &flags.agents)
	cmd.Flags().StringVar(&flags.lock, "lock", lock.Name, "write the lock to `FILE`")
	return cmd
}

func agentsFlag(cmd *cobra.Command, folder *string) {
	cmd.Flags().Func("agents", "the `DIR` with liftoff-linux-amd64 and liftoff-linux-arm64 (default: this program's, or else this program)", func(value string) error {
		if *folder = value; value == "" {
			return errors.New("it is empty")
		}
		return nil
	})
}

// lockedAgentFlags adds --agent and --lock to a command that has --agent-url.
func lockedAgentFlags(cmd *cobra.Command, options *build.Options) {
	cmd.Flags().Func("agent", "with `locked`, an image without the agent gets it from where liftoff.lock says", func(value string) error {
		if options.LockedAgent = strings.EqualFold(value, "locked"); !options.LockedAgent {
			return errors.New("it takes the word locked; a URL goes in --agent-url")
		}
		return nil
	})
	cmd.Flags().Func("lock", "read a locked agent from `FILE` (default: the nearest liftoff.lock)", func(value string) error {
		if options.Lock = value; value == "" {
			return errors.New("it is empty")
		}
		return nil
	})
	cmd.MarkFlagsMutuallyExclusive("agent", "agent-url")
}

func (f *publishFlags) run(cmd *cobra.Command, args []string) error {
	prefix, err := s3url.Parse(args[0])
	if err != nil || !utf8.ValidString(prefix.Key) || strings.ContainsFunc(prefix.Key, func(r rune) bool { return !unicode.IsPrint(r) }) {
		return usageErrorf("%q is not of the form s3://BUCKET/PREFIX", args[0])
	}
	old, err := f.oldLock()
	if err != nil {
		return err
	}
	programs, notes, err := f.findAgents(old)
	if err != nil {
		return err
	}
	store, err := newUploader(cmd)
	if err != nil {
		return err
	}
	var locked lock.Lock
	for _, program := range programs {
		packed := program.Pack(func() { cmd.PrintErrln("packing", printable.Line(program.Path)) })
		digest := plan.Digest(packed)
		object := s3url.Object{Bucket: prefix.Bucket, Key: prefix.Folder() + "liftoff-" + program.Arch + "-" + digest + plan.PackedSuffix}
		if err := store.upload(object, int64(len(packed)), func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(packed)), nil }); err != nil {
			return err
		}
		*locked.For(program.Arch) = lock.Agent{URL: object.String(), SHA256: digest, Liftoff: program.Version}
		if len(packed) > agentfile.SizeGoal {
			notes = append(notes, program.Path+" is a larger download than it need be: make build and make dist leave out the symbols")
		}
	}
	if err := writeBuildOutput(cmd.OutOrStdout(), f.lock, locked.Bytes()); err != nil {
		return err
	}
	if old != nil && old.Plan() != locked.Plan() {
		notes = append(notes, "the agents have changed, so the next build changes the user data")
	}
	if f.lock != "-" {
		cmd.PrintErrln("wrote", printable.Line(f.lock))
	}
	printNotes(cmd, notes)
	return nil
}

// oldLock is nil if there is none that can be read. It refuses what must not or cannot be replaced.
func (f *publishFlags) oldLock() (*lock.Lock, error) {
	if info, err := os.Stat(filepath.Dir(f.lock)); f.lock == "" || err != nil || !info.IsDir() {
		return nil, usageErrorf("--lock takes a file in a folder that exists")
	}
	info, err := os.Stat(f.lock)
	if err == nil && info.IsDir() {
		return nil, usageErrorf("--lock takes a file, and %s is a folder", f.lock)
	}
	var old *lock.Lock
	if f.lock != "-" && err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		file, err := readBuildInput(nil, f.lock)
		if err != nil {
			return nil, err
		}
		// Under its usual name, a damaged one is there to be mended.
		if old, _ = lock.Parse(f.lock, file.Data); old == nil && filepath.Base(f.lock) != lock.Name {
			return nil, usageErrorf("--lock %s would overwrite a file that is not a lock", f.lock)
		}
	}
	return old, nil
}

func (f *publishFlags) findAgents(old *lock.Lock) (programs []*agentfile.Program, notes []string, err error) {
	const hint = "make dist builds both, and --agents DIR says where they are"
	where := "in " + cmp.Or(f.agents, "this program's folder")
	for _, arch := range lock.Architectures() {
		program, err := agentfile.Find(f.agents, arch)
		switch missing := errors.Is(err, fs.ErrNotExist); {
		case missing && old != nil && old.For(arch).URL != "":
			return nil, nil, fmt.Errorf("%s has an agent for %s, and there is no %s %s: %s; to drop that architecture, delete the lock", f.lock, arch, agentfile.Name(arch), where, hint)
		case missing:
			notes = append(notes, fmt.Sprintf("there is no %s %s, so an %s instance would fail: %s", agentfile.Name(arch), where, arch, hint))
		case err != nil:
			return nil, nil, err
		default:
			programs = append(programs, program)
			if strings.HasPrefix(version(), "v") && program.Version != version() {
				notes = append(notes, fmt.Sprintf("%s is liftoff %s, and this is %s: an older agent refuses a spec's newer keys", program.Path, program.Version, version()))
			}
		}
	}
	if len(programs) == 0 {
		return nil, nil, fmt.Errorf("there is no %s or %s %s: %s", agentfile.Name("amd64"), agentfile.Name("arm64"), where, hint)
	}
	return programs, notes, nil
}
