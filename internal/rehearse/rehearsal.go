// Package rehearse boots one user data in a guest, against a stack that is made
// to fit it, and tells what CloudFormation would see.
package rehearse

import (
	"cmp"
	"context"
	"io"
	"maps"
	"net/http"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/format/assets"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/s3url"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/install"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// Config describes a rehearsal.
type Config struct {
	UserData []byte
	// Template is set if the user data comes from one.
	Template *Template
	// Update, if set, is what the template becomes after the boot.
	Update *Template
	// Stubs are programs, by name or path, and services, that only record their calls.
	Stubs []string
	// SkipSteps names steps of the plan, and commands of Init as NAME or CONFIG/NAME.
	SkipSteps []string
	// Secrets has a value for each of the plan's, by its name there or in its store.
	Secrets map[string]string
	// Timeout replaces the plan's deadline.
	Timeout time.Duration

	// Objects are put in the stand-in for S3, and Assets serves those below the plan's assets.
	Objects map[s3url.Object][]byte
	Assets  assets.Source
	// Published, which may be nil, is served too.
	Published *Published
	// Agents is the folder to look in for the agent that the user data names. See [agentfile.Find].
	Agents string
	Baking Baking
	// Progress hears of slow work before the boot.
	Progress io.Writer

	Standalone, Online bool
	WhatIf
}

// WhatIf is the mishaps to rehearse. The first three name a step.
type WhatIf struct {
	FailStep, RebootDuring, CutPowerDuring string
	// Throttle is how many calls CloudFormation refuses at first.
	Throttle int
	// StackComplete has the stack wait no longer, as on a scale-out.
	StackComplete bool
}

// Rehearsal is a boot that is ready to run.
type Rehearsal struct {
	config Config
	// plan is the zero value if the user data has none.
	plan     plan.Plan
	userData []byte
	// signalsItself is whether a script sends the signal, so that the agent only watches.
	signalsItself bool
	// callsSignal is whether a script has a call at all, if only for FAILURE.
	callsSignal  bool
	callsCFNInit bool
	// installsHelpers is whether a script gets AWS's helpers itself, and so may call them where pip puts them.
	installsHelpers bool
	startsAfterJoin bool
	builtInImage    bool
	imds            imdsRedirect
	notes           []string
	// secretARNs has, by the name under which a secret is filed, its real ARN.
	secretARNs map[string]string
	// bodyURLs has that of a stub's body as it was built, and as it is served.
	bodyURLs         struct{ built, served string }
	download         download
	boothookFailedAt time.Time

	cloud    *fakeaws.Cloud
	stack    *fakeaws.Stack
	instance *fakeaws.Instance
	handle   *fakeaws.Handle
	// waiter is the resource that waits for a signal, if any does.
	waiter string

	// Guest is set once Start has succeeded.
	Guest *container.Guest
	// builderLastLine ends the output that the image holds of earlier boots.
	builderLastLine string
	// hold keeps the step that is to be interrupted from starting unseen.
	hold *os.File
}

// New changes nothing on this machine but the cache. Its error is a mistake in the config.
func New(config Config) (*Rehearsal, error) {
	r := &Rehearsal{config: config, secretARNs: map[string]string{}}
	r.config.Progress, r.config.Objects = cmp.Or(config.Progress, io.Discard), map[s3url.Object][]byte{}
	maps.Copy(r.config.Objects, config.Objects)
	r.config.Stubs, r.config.SkipSteps = withoutRepeats(config.Stubs), withoutRepeats(config.SkipSteps)
	for _, command := range r.config.Stubs {
		if err := checkStub(command); err != nil {
			return nil, err
		}
	}
	if err := r.readUserData(); err != nil {
		return nil, err
	}
	r.makeAccount()
	return r, nil
}

func withoutRepeats(names []string) (once []string) {
	for _, name := range names {
		if !slices.Contains(once, name) {
			once = append(once, name)
		}
	}
	return once
}

// Start boots the guest, with this very program as its agent unless it is to download one.
func (r *Rehearsal) Start(ctx context.Context, image container.Image) (err error) {
	r.config.Standalone = r.config.Standalone || !image.HasCloudInit()
	if image.ImitatesAmazonLinux() {
		r.notes = append(r.notes, image.Name+" is not Amazon Linux: it is Debian 12 with cloud-init set up as it is there, and has no dnf, SELinux or real nodeadm")
	}
	r.builtInImage = image.ImitatesAmazonLinux() || slices.Contains(container.ImageNames(), image.Name)
	r.imds.needsToken = image.ImitatesAmazonLinux()
	if template := r.config.Template; template != nil && template.HTTPTokens != "" {
		r.imds.needsToken = template.HTTPTokens == "required"
	}
	r.Guest, err = container.Boot(ctx, container.Config{
		Image: image, Instance: r.instance, NoCloudInit: r.config.Standalone, Online: r.config.Online,
		Handlers: map[int]http.Handler{
			handlePort: http.HandlerFunc(r.serveHandle), mirrorPort: http.HandlerFunc(r.serveMirror), imdsPort: http.HandlerFunc(r.serveIMDS),
		},
		Prepare: func(root string) error { return r.bake(ctx, root) },
	})
	if err == nil {
		output := strings.TrimSpace(r.Guest.LogEnd(cloudInitOutput))
		r.builderLastLine = output[strings.LastIndexByte(output, '\n')+1:]
	}
	return err
}

// Manner completes a sentence about the image that has been started.
func (r *Rehearsal) Manner() string {
	manner := " with cloud-init"
	if r.config.Standalone {
		manner = " without cloud-init"
	}
	if r.download.wanted {
		manner += " and no agent"
	}
	if r.config.Online {
		manner += ", online"
	}
	return manner
}

// bake does to the guest's disk what a user does to an image.
func (r *Rehearsal) bake(ctx context.Context, root string) error {
	const defaultsFile = "/etc/liftoff/agent.yaml"
	disk := host.Host{Root: root}
	if err := r.checkImage(disk); err != nil {
		return err
	}
	if err := r.requireKubelet(disk); err != nil {
		return err
	}
	if !r.download.wanted {
		if err := install.Agent(disk); err != nil {
			return err
		}
	}
	// AWS's own would call the real addresses.
	if _, err := install.LinkHelpers(disk, install.Helpers...); err != nil {
		return err
	}
	if r.installsHelpers {
		if err := install.StandInForPip(disk); err != nil {
			return err
		}
	}
	if err := r.layStubs(disk); err != nil {
		return err
	}
	if !disk.Exists(defaultsFile) {
		if err := disk.WriteFile(defaultsFile, r.imageDefaults(), 0o644); err != nil {
			return err
		}
	}
	return r.holdStep(ctx, disk)
}

// templates lists the template and its update, as far as there are any.
func (r *Rehearsal) templates() []*Template {
	return slices.DeleteFunc([]*Template{r.config.Template, r.config.Update}, func(t *Template) bool { return t == nil })
}

// deadline is short where no plan gives one, since someone is watching.
func (r *Rehearsal) deadline() time.Duration {
	return cmp.Or(r.config.Timeout, time.Duration(r.plan.Signal.Timeout), 10*time.Minute)
}

// Close removes the guest from this machine.
func (r *Rehearsal) Close() error {
	r.hold.Close()
	if r.Guest == nil {
		return nil
	}
	return r.Guest.Close()
}
