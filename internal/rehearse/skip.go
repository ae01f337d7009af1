package rehearse

import (
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const (
	skippingStep = "echo 'the rehearsal skips this step'"
	skippingTest = skippingStep + "; exit 1"
)

// initCommand is an entry of a config's commands.
type initCommand struct {
	config, name string
	node         *yamlx.Node
}

func (c initCommand) path() string { return c.config + "/" + c.name }

func (c initCommand) isCalled(name string) bool { return name == c.name || name == c.path() }

// skip gives the command a test that fails, and takes away all that cfn-init would need
// before that test: a stubbed installer makes no cwd, and defaults is a command too.
func (c initCommand) skip() {
	add := func(key, text string) {
		c.node.Pairs = append(c.node.Pairs, yamlx.Pair{Key: yamlx.String(key, c.node.At), Value: yamlx.String(text, c.node.At)})
	}
	if c.node.Get("command") == nil && c.node.Get("defaults") != nil {
		add("command", skippingStep)
	}
	c.node.Pairs = c.node.Without("test", "cwd", "defaults").Pairs
	add("test", skippingTest)
}

// initCommands passes over what is malformed, which is for cfn-init to report.
func initCommands(metadata *yamlx.Node) (commands []initCommand) {
	for _, config := range pairsOf(metadata.Get(initmeta.InitKey)) {
		for _, command := range pairsOf(config.Value.Get("commands")) {
			if command.Value.Kind == yamlx.Mapping {
				commands = append(commands, initCommand{config.Key.Text, command.Key.Text, command.Value})
			}
		}
	}
	return commands
}

func pairsOf(node *yamlx.Node) []yamlx.Pair {
	if node == nil {
		return nil
	}
	return node.Pairs
}

// initCommands lists those of the template and of its update.
func (r *Rehearsal) initCommands() (commands []initCommand) {
	for _, template := range r.templates() {
		for _, resource := range template.Resources {
			commands = append(commands, initCommands(resource.Metadata)...)
		}
	}
	return commands
}

// skipSteps empties the plan's steps that are to be skipped. Commands of Init are left to adaptMetadata.
func (r *Rehearsal) skipSteps() error {
	known := r.stepNames()
	for _, command := range r.initCommands() {
		known = append(known, command.name, command.path())
	}
	slices.Sort(known)
	for _, name := range r.config.SkipSteps {
		switch {
		case len(known) == 0:
			return fmt.Errorf("there is no step %q to skip: this has neither steps nor commands of %s", name, initmeta.InitKey)
		case !slices.Contains(known, name):
			return fmt.Errorf("there is no step %q to skip: %s", name, wording.Hint(name, slices.Compact(known)))
		case slices.Contains([]string{r.config.FailStep, r.stepToInterrupt()}, name):
			return fmt.Errorf("step %s cannot both be skipped and go wrong", name)
		}
		if i := slices.Index(r.stepNames(), name); i >= 0 {
			r.plan.Steps[i] = plan.Step{Name: name, Needs: r.plan.Steps[i].Needs, Run: skippingStep}
		}
	}
	return nil
}
