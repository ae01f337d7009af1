package container

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"time"

	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// BuilderID is the instance whose boot a BootedBefore image holds.
const BuilderID = "i-0b011de2b011de2b0"

// BootedBefore returns one of LoadImage's images as if it had been made from a running
// instance, as nearly every AMI is: with the state and logs that cloud-init left there.
// They come from a real boot with no user data, which is done once and cached.
func (i Image) BootedBefore(ctx context.Context, progress io.Writer) (Image, error) {
	state, err := cached(fmt.Sprintf("%s-builder-%x", i.Name, i.setUpDigest()[:6]))
	if err != nil {
		return Image{}, err
	}
	err = buildOnce(ctx, state, func(dir string, _ *os.File) error {
		fmt.Fprintf(progress, "Booting %s as the instance that it is made from. That is done once.\n", i.Name)
		return i.saveBuilderState(ctx, dir)
	})
	if err != nil {
		return Image{}, fmt.Errorf("booting the builder of %s: %w", i.Name, err)
	}
	i.builderState = state
	return i, nil
}

// setUpDigest covers what decides the course of cloud-init's boot.
func (i Image) setUpDigest() []byte {
	digest := sha256.New()
	fmt.Fprint(digest, i.Root, kernelArgument(false), cloudInitBaseline)
	_ = fs.WalkDir(differences, ".", func(name string, _ fs.DirEntry, _ error) error {
		data, _ := differences.ReadFile(name) // A folder has only its name.
		fmt.Fprintf(digest, "%s %q\n", name, data)
		return nil
	})
	return digest.Sum(nil)
}

func (i Image) saveBuilderState(ctx context.Context, dir string) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Minute)
	defer cancel()
	builder, err := Boot(ctx, Config{Image: i, Instance: fakeaws.New(fakeaws.Config{}).Launch(fakeaws.InstanceConfig{ID: BuilderID})})
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, builder.Close()) }()
	if _, err := builder.Exec(ctx, "systemctl", "is-system-running", "--wait"); err != nil {
		return err
	}
	if err := errors.Join(builder.WaitCloudInit(ctx), builder.Shutdown(ctx), os.Mkdir(dir, 0o755)); err != nil {
		return err
	}
	return copyBuilderState(ctx, builder.Root(), dir)
}

// copyBuilderState copies from one root folder to another, and keeps times and links.
func copyBuilderState(ctx context.Context, from, to string) error {
	cmd := exec.CommandContext(ctx, "cp", "--archive", "--parents", "--target-directory", to+"/",
		"var/lib/cloud", "var/log/cloud-init.log", "var/log/cloud-init-output.log")
	cmd.Dir = from
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("copying cloud-init's state: %w: %s", err, lastLines(string(out), 3))
	}
	return nil
}
