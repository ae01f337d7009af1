//go:build linux

package cfninit

import (
	"context"

	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/files"
	"github.com/liftoff/liftoff/internal/instance/initrecord"
)

// change is an entry as a service's trigger names it.
type change struct{ section, manager, name string }

// configRun is one pass through one config.
type configRun struct {
	*run

	config *initmeta.Config
	// changed starts empty each time, so a trigger sees only its own config's changes.
	changed map[change]bool
}

func (r *run) apply(ctx context.Context, config *initmeta.Config) error {
	c := configRun{r, config, map[change]bool{}}
	for _, section := range []func(context.Context) error{c.packages, c.groups, c.users, c.sources, c.files, c.commands, c.services} {
		if err := section(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (c configRun) packages(ctx context.Context) error {
	for _, section := range c.config.Packages {
		c.Log.Info("Installing " + section.Name + " packages")
		names, err := installPackages(ctx, c.tools, section)
		if err != nil {
			return stepError{section.Name + " packages", err}
		}
		for _, name := range names {
			c.changed[change{"packages", section.Name, name}] = true
		}
		for _, p := range section.List {
			c.Record.Declare(initrecord.Declared{Packages: []initrecord.Package{{Manager: section.Name, Name: p.Name, Versions: c.masked(p.Versions)}}})
		}
	}
	return nil
}

// ended takes the result of an entry whose section is the plural of its kind.
func (c configRun) ended(kind, name string, changed bool, err error) error {
	if err != nil {
		return stepError{kind + " " + name, err}
	}
	if c.changed[change{section: kind + "s", name: name}] = changed; changed {
		c.Log.Info(capitalized(kind) + " " + name + " has changed")
	} else {
		c.Log.Debug(capitalized(kind) + " " + name + " has not changed")
	}
	return nil
}

func (c configRun) groups(ctx context.Context) error {
	for _, group := range c.config.Groups {
		changed, err := ensureGroup(ctx, c.tools, group)
		if err := c.ended("group", group.Name, changed, err); err != nil {
			return err
		}
		c.Record.Declare(initrecord.Declared{Groups: []string{group.Name}})
	}
	return nil
}

func (c configRun) users(ctx context.Context) error {
	for _, user := range c.config.Users {
		changed, err := ensureUser(ctx, c.tools, user)
		if err := c.ended("user", user.Name, changed, err); err != nil {
			return err
		}
		c.Record.Declare(initrecord.Declared{Users: []string{user.Name}})
	}
	return nil
}

func (c configRun) sources(ctx context.Context) error {
	for _, source := range c.config.Sources {
		var unpacked files.Members
		if err := c.ended("source", source.Name, true, c.unpackSource(ctx, source, &unpacked)); err != nil {
			return err
		}
		c.Record.Declare(initrecord.Declared{Sources: []string{c.absolute(source.Name)}, Files: unpacked.Files, Links: unpacked.Links})
	}
	return nil
}

func (c configRun) files(ctx context.Context) error {
	for _, file := range c.config.Files {
		changed, err := c.writeFile(ctx, file)
		if err := c.ended("file", file.Name, changed, err); err != nil {
			return err
		}
		c.Record.Declare(declaration(file))
	}
	return nil
}

func declaration(file initmeta.File) initrecord.Declared {
	names := []string{file.Name}
	if file.Link != "" {
		return initrecord.Declared{Links: names}
	}
	return initrecord.Declared{Files: names}
}

func (c configRun) commands(context.Context) error {
	for _, command := range c.config.Commands {
		c.Record.BeginCommand(command.Name)
		outcome, err := c.runCommand(command)
		if err != nil {
			return stepError{"command " + command.Name, err}
		}
		c.Record.EndCommand(outcome)
		c.changed[change{section: "commands", name: command.Name}] = outcome != initrecord.Skipped
	}
	return nil
}

func (c configRun) services(ctx context.Context) error {
	fired := func(t initmeta.Trigger) bool { return c.changed[change{t.Section, t.Manager, t.Name}] }
	for _, service := range c.config.Services {
		c.Log.Info("Seeing to service " + service.Name)
		if err := ensureService(ctx, c.tools, service, fired); err != nil {
			return stepError{"service " + service.Name, err}
		}
		c.Record.Declare(initrecord.Declared{Services: []initrecord.Service{
			{Manager: service.Manager, Name: service.Name, Enabled: service.Enabled, Running: service.EnsureRunning},
		}})
	}
	return nil
}
