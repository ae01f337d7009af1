package plan

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/base/wording"
)

const (
	// maxSteps is more than user data can hold.
	maxSteps   = 500
	maxRetries = 100
)

func (p Plan) validateSteps(found *problems) {
	if len(p.Steps) > maxSteps {
		found.add("steps", "join steps into scripts", "there are %d steps, and the limit is %d", len(p.Steps), maxSteps)
		return
	}
	var names []string
	for i, step := range p.Steps {
		if slices.Contains(names, step.Name) {
			found.add(fmt.Sprintf("steps[%d].name", i), "give each step its own name", "two steps are named %q", step.Name)
		}
		names = append(names, step.Name)
	}
	secrets := slices.Sorted(maps.Keys(p.Secrets))
	for i, step := range p.Steps {
		path := fmt.Sprintf("steps[%d]", i)
		step.validate(path, found)
		for n, need := range step.Needs {
			if !slices.Contains(names, need) {
				found.add(fmt.Sprintf("%s.needs[%d]", path, n), wording.Hint(need, names), "no step is named %q", need)
			}
		}
		for n, secret := range step.Secrets {
			if !slices.Contains(secrets, secret) {
				found.add(fmt.Sprintf("%s.secrets[%d]", path, n), "define it under the spec's secrets", "no secret is named %q", secret)
			}
		}
	}
	if cycle := p.cycle(names); cycle != nil {
		found.add(fmt.Sprintf("steps[%d].needs", slices.Index(names, cycle[0])), "a step without needs waits for every step before it",
			"these steps wait for each other: %s", strings.Join(cycle, " -> "))
	}
}

func (s Step) validate(path string, found *problems) {
	if !matches(`[A-Za-z0-9][\w.-]{0,63}`, s.Name) {
		found.add(path+".name", "use up to 64 letters, digits, dots, dashes and underscores", "%q is not a step name", s.Name)
	}
	if count(s.Run != "", s.Script != "", s.URL.IsSet()) != 1 {
		found.add(path, "give exactly one of run, file and url", "step %q must have one thing to run", s.Name)
	}
	if s.Script != "" && !strings.HasPrefix(s.Script, "#!") {
		found.add(path+".file", "start the file with a line such as #!/bin/sh", "the script of step %q has no #! line", s.Name)
	}
	if s.Retries < 0 || s.Retries > maxRetries {
		found.add(path+".retries", fmt.Sprintf("give a number from 0 to %d", maxRetries), "step %q cannot be retried %d times", s.Name, s.Retries)
	}
	Download{URL: s.URL, SHA256: s.SHA256}.validate(path, found)
	validateEnv(path+".env", s.Env, found)
}

// cycle returns steps that each need the next, ending where it began, or nil.
func (p Plan) cycle(names []string) []string {
	index := map[string]int{}
	for i, name := range slices.Backward(names) {
		index[name] = i
	}
	cleared := map[string]bool{}
	var visit func(trail []string, name string) []string
	visit = func(trail []string, name string) []string {
		i, exists := index[name]
		if !exists || cleared[name] {
			return nil
		}
		if start := slices.Index(trail, name); start >= 0 {
			return append(trail[start:], name)
		}
		for _, need := range p.Needs(i) {
			if cycle := visit(append(trail, name), need); cycle != nil {
				return cycle
			}
		}
		cleared[name] = true
		return nil
	}
	for _, name := range names {
		if cycle := visit(nil, name); cycle != nil {
			return cycle
		}
	}
	return nil
}
