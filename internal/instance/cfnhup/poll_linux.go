package cfnhup

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/hupconf"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/drift"
	"github.com/liftoff/liftoff/internal/instance/host"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
)

const (
	// describeLimit ends the retries to which AWS's helpers set no limit. The next poll tries again.
	describeLimit = 5 * time.Minute
	// maxUnfinished stops a hook that always takes its poller with it, as by rebooting.
	maxUnfinished = 3
)

// poll is one pass over all hooks.
type poll struct {
	*program

	spareFailedSince time.Time
	awaited          bool
	aws              *awsapi.Client
	state            state
	// resources has each one that has been asked about, and nil for one that could not be described.
	resources map[string]*awsapi.StackResource
	troubles  []string
}

// run starts no hook after ctx has ended, but sees a running one through.
func (p *poll) run(ctx context.Context) error {
	held, err := p.takeTurn(ctx)
	if err != nil {
		return err
	}
	defer held.Close()
	wire := cfnlog.Open(p.host.Path(cfnlog.Wire), 0o644, awsapi.LevelTrace)
	defer wire.Close()
	if err := p.connect(ctx, wire); err != nil {
		return err
	}
	if err := p.recall(ctx); err != nil {
		return err
	}
	p.resources = map[string]*awsapi.StackResource{}
	for _, hook := range p.Hooks {
		if resource := p.describe(ctx, hook.Path.Resource); resource != nil && ctx.Err() == nil {
			if err := p.consider(context.WithoutCancel(ctx), hook, *resource); err != nil {
				p.trouble("Hook %s: %v", hook.Name, err)
			}
		}
	}
	if err := (initrecord.Hooks{Host: p.host}).Send(ctx); err != nil && ctx.Err() == nil {
		p.log.Warn("The hooks' results did not reach the report store: " + err.Error())
	}
	p.log.Info("Poll finished")
	return nil
}

// takeTurn waits for any other poll, so that no change has its hook run twice.
func (p *poll) takeTurn(ctx context.Context) (*os.File, error) {
	dir := p.host.Path(StateDir)
	if err := errors.Join(os.MkdirAll(filepath.Dir(dir), 0o755), os.MkdirAll(dir, 0o700)); err != nil {
		return nil, fmt.Errorf("%w (run cfn-hup as root)", err)
	}
	return lock(ctx, p.host.Path(PollLock), func(holder int) error {
		if p.awaited && isAncestor(holder) {
			return errors.New("a hook cannot run cfn-hup --no-daemon, which would wait for that hook to end")
		}
		p.log.Info(fmt.Sprintf("Waiting for the poll of process %d to finish", holder))
		return nil
	})
}

func (p *poll) connect(ctx context.Context, wire *cfnlog.Log) (err error) {
	config := awsapi.Config{
		Region: p.Main.Region, Endpoint: p.Main.URL, Logger: wire.Logger,
		HTTPClient: &http.Client{Transport: awsapi.Transport{Proxy: http.ProxyFromEnvironment, Patience: awsapi.HelperPatience}},
	}
	switch {
	case p.Main.Role != "":
		config.Credentials = awsapi.New(config).RoleCredentials(p.Main.Role)
	case p.Main.CredentialFile != "":
		if config.Credentials, err = p.ReadCredentials(p.Main.CredentialFile); err != nil {
			return err
		}
		keys, err := config.Credentials.Retrieve(ctx)
		if err != nil {
			return err
		}
		p.log.Hide(keys.SecretAccessKey)
	}
	p.aws = awsapi.New(config)
	return nil
}

// recall loads the state, if it is this instance's.
func (p *poll) recall(ctx context.Context) error {
	id, err := p.instanceID(ctx)
	if err != nil {
		return err
	}
	var whyFresh string
	if p.state, whyFresh, err = loadState(p.host, id); whyFresh != "" {
		p.log.Info("Starting afresh, since " + stateFile + " " + whyFresh)
		return p.state.save(p.host)
	}
	return err
}

// instanceID may be empty with a credential file, which works off EC2 too.
func (p *poll) instanceID(ctx context.Context) (string, error) {
	if p.Main.CredentialFile != "" {
		return awsapi.RunningInstance(ctx), nil
	}
	ctx, cancel := context.WithTimeout(ctx, awsapi.HelperMetadataWait)
	defer cancel()
	instance, err := p.aws.Instance(ctx)
	return instance.ID, err
}

func (p *poll) describe(ctx context.Context, logicalID string) *awsapi.StackResource {
	if resource, asked := p.resources[logicalID]; asked {
		return resource
	}
	limited, cancel := context.WithTimeout(ctx, describeLimit)
	defer cancel()
	p.resources[logicalID] = nil
	if resource, err := p.aws.DescribeStackResource(limited, p.Main.Stack, logicalID); err == nil {
		p.log.Debug(fmt.Sprintf("Resource %s is %s", logicalID, resource.Status))
		p.resources[logicalID] = &resource
	} else if ctx.Err() == nil {
		p.trouble("Cannot describe resource %s: %v", logicalID, err)
	}
	return p.resources[logicalID]
}

// consider runs a hook if that is due.
func (p *poll) consider(ctx context.Context, hook hupconf.Hook, resource awsapi.StackResource) error {
	now, err := watched(resource, hook.Path)
	if err != nil {
		return fmt.Errorf("resource %s: %w", resource.LogicalID, err)
	}
	last, known := p.state.Hooks[keyOf(hook)]
	trigger := change(last.Value, now)
	// cfn-hup mostly starts while its resource is being created. Without a first value
	// from then, it would miss an update that comes before its second poll.
	isBaseline := !known && hook.Path.Part == hupconf.Metadata && !hook.Has(hupconf.PostAdd)
	switch {
	case resource.InProgress() && !isBaseline:
		p.log.Info(fmt.Sprintf("Hook %s waits, since resource %s is %s", hook.Name, resource.LogicalID, resource.Status))
		return nil
	case !hook.Has(trigger):
		p.log.Debug(fmt.Sprintf("Hook %s has nothing to do", hook.Name))
		return p.remember(hook, memory{Value: now})
	case !p.spareFailedSince.IsZero() && last.FailedAt.After(p.spareFailedSince):
		p.log.Info(fmt.Sprintf("Hook %s has only just failed, so it waits for the next poll", hook.Name))
		return nil
	}
	p.log.Hide(slices.Concat(
		initmeta.Secrets(value(resource.Metadata).tree()), initmeta.Secrets(last.Value.tree(), hook.Path.Keys...), redact.InEnv(os.Environ()),
	)...)
	return p.fire(ctx, action{hook, trigger, last.Value, now}, last.Unfinished)
}

// fire runs an action, and stores the new value only if that succeeds.
func (p *poll) fire(ctx context.Context, a action, unfinished int) error {
	result := initrecord.HookRun{Name: a.Name, Trigger: string(a.trigger), Path: a.Path.Text, Started: time.Now()}
	after := memory{Value: a.now}
	if unfinished >= maxUnfinished {
		result.Failure = fmt.Sprintf("was cut off %d times in a row, as by a reboot, so it is not run again for this change", unfinished)
	} else {
		// On a full disk the action may be the cure, so it runs all the same.
		if err := p.remember(a.Hook, memory{Value: a.before, Unfinished: unfinished + 1}); err != nil {
			p.log.Warn(err.Error())
		}
		p.log.Info(fmt.Sprintf("Running hook %s for %s of %s", a.Name, a.trigger, a.Path.Text))
		updateBaseline := drift.BeforeHook(ctx, p.host)
		result.Started = time.Now()
		result.Failure, result.Output = p.execute(ctx, a)
		if err := updateBaseline(); err != nil {
			p.log.Warn(fmt.Sprintf("liftoff verify will take the changes of hook %s for drift: %v", a.Name, err))
		}
		if result.Failure != "" {
			// A shutdown may kill the action before it kills this process.
			if heading, _ := p.host.Systemd.Shutdown(ctx); heading != host.StayingUp {
				return errors.New("the machine's shutdown has cut it off")
			}
			after = memory{Value: a.before, FailedAt: time.Now()}
		}
	}
	err := p.remember(a.Hook, after)
	if result.Failure != "" {
		p.trouble("Hook %s %s", a.Name, result.Failure)
	} else {
		p.log.Info(fmt.Sprintf("Hook %s succeeded", a.Name))
	}
	if err := (initrecord.Hooks{Host: p.host}).Record(ctx, result); err != nil {
		p.log.Warn(fmt.Sprintf("The result of hook %s was not recorded everywhere: %v", a.Name, err))
	}
	return err
}

func (p *poll) remember(hook hupconf.Hook, m memory) error {
	if last, known := p.state.Hooks[keyOf(hook)]; known && last == m {
		return nil
	}
	p.state.Hooks[keyOf(hook)] = m
	if err := p.state.save(p.host); err != nil {
		return fmt.Errorf("cannot store the last values: %w", err)
	}
	return nil
}

func (p *poll) trouble(format string, args ...any) {
	p.troubles = append(p.troubles, fmt.Sprintf(format, args...))
	p.log.Error(fmt.Sprintf(format, args...))
}
