package stack

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
	"github.com/liftoff/liftoff/internal/author/lint/signalflow"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

const planMarker = "\n#liftoff-plan "

// PlanLine is the line of a boothook that holds its plan.
func PlanLine(boothook []byte) int {
	return textfile.LineAt(boothook, bytes.Index(boothook, []byte(planMarker))+1)
}

// ReadPlan is plan.FromBoothook, but lets a placeholder stand for any value.
func ReadPlan(boothook []byte) (plan.Plan, error) {
	reportable, err := plan.FromBoothook(boothook)
	if err == nil || reportable.Version < 1 || reportable.Version > plan.Version {
		return reportable, err
	}
	_, rest, _ := bytes.Cut(boothook, []byte(planMarker))
	decoder := json.NewDecoder(bytes.NewReader(rest))
	decoder.DisallowUnknownFields()
	var p plan.Plan
	if decoder.Decode(&p) != nil {
		return reportable, err
	}
	plain, _ := json.Marshal(p) // It has just been JSON.
	tree, _ := yamlx.Parse(plain, yamlx.InFile(""))
	open := openPaths("", tree)
	for _, problem := range p.Validate() {
		if !slices.Contains(open, problem.Path) {
			return reportable, fmt.Errorf("the plan in user data is damaged: %s: %s", problem.Path, problem.Message)
		}
	}
	return p, nil
}

func openPaths(path string, node *yamlx.Node) (paths []string) {
	if node == nil {
		return nil
	}
	if cfntemplate.HasPlaceholder(node.Text) {
		return []string{path}
	}
	for i, item := range node.Items {
		paths = append(paths, openPaths(fmt.Sprintf("%s[%d]", path, i), item)...)
	}
	for _, pair := range node.Pairs {
		paths = append(paths, openPaths(yamlx.Join(path, pair.Key.Text), pair.Value)...)
	}
	return paths
}

// checkPlan returns the rules that the plan allows.
func (c *checker) checkPlan(b *boot, boothook []byte, at diag.Position) []string {
	p, err := ReadPlan(boothook)
	if err != nil && !p.Signal.HasTarget() {
		c.signalsUnseen(b)
	}
	target := p.Signal
	b.reports = b.reports || target.HasTarget()
	send := func(call signalflow.Call) {
		call.At = at
		c.checkSignal(b, signal{call, cmp.Or(time.Duration(target.Timeout), plan.DefaultTimeout)})
	}
	if target.Handle.IsSet() {
		send(signalflow.Call{Handle: target.Handle.Text})
	}
	if target.Resource.IsSet() {
		send(signalflow.Call{Stack: target.Stack.Text, Resource: target.Resource.Text})
	} else if target.Discover {
		for _, launcher := range b.Launchers {
			c.deliver(signal{signalflow.Call{At: at}, cmp.Or(time.Duration(target.Timeout), plan.DefaultTimeout)}, launcher.ID)
		}
	}
	return p.Allow
}
