package cli

import (
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/cfnwire"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/author/spec"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// A wiringJob is one user data for a template: a spec, or all the plain files.
type wiringJob struct {
	files    []build.File
	options  build.Options
	unfilled build.Unfilled
	launcher string
	built    build.Result
}

func isSpec(file build.File) bool { return filekind.Of(file.Data) == filekind.Spec }

func areAllSpecs(files []build.File) bool {
	return !slices.ContainsFunc(files, func(file build.File) bool { return !isSpec(file) })
}

// wiringJobs makes one of each spec, or one of all the plain files.
func (f *buildFlags) wiringJobs(files []build.File) ([]*wiringJob, error) {
	jobs := []*wiringJob{{files: files, options: f.options, unfilled: build.Defer}}
	if areAllSpecs(files) {
		jobs = nil
		for _, file := range files {
			jobs = append(jobs, &wiringJob{files: []build.File{file}, options: f.options, unfilled: build.Defer})
		}
	}
	switch launchers := f.template.launchers; {
	case len(jobs) > 1 && f.options.Resource != "":
		return nil, usageErrorf("--resource names one resource, and there are %d specs: give each its own signal.resource", len(jobs))
	case len(launchers) == 0:
	case len(jobs) == 1:
		jobs[0].launcher = launchers[len(launchers)-1]
	case len(launchers) != len(jobs):
		return nil, usageErrorf("give --launcher once for each of the %d specs, in their order, or not at all", len(jobs))
	default:
		for i, job := range jobs {
			job.launcher = launchers[i]
		}
	}
	return jobs, nil
}

// buildEach builds each, and again where the other specs change its options.
func (f *buildFlags) buildEach(jobs []*wiringJob) error {
	var used []string
	for _, job := range jobs {
		if err := job.build(f.output); err != nil {
			return err
		}
		used = append(used, job.refNames()...)
	}
	for _, job := range jobs {
		if err := job.dropOthersValues(used, f.output); err != nil {
			return err
		}
	}
	return nil
}

// buildJobs builds each, and again where the template changes its options.
func (f *buildFlags) buildJobs(jobs []*wiringJob, template build.File) (findings diag.Findings, err error) {
	if err := f.buildEach(jobs); err != nil {
		return nil, err
	}
	for _, job := range jobs {
		if err := f.fitDeadline(job, template); err != nil {
			return nil, err
		}
		findings = append(findings, job.built.Findings...)
	}
	return findings, nil
}

func (j *wiringJob) build(output string) (err error) {
	j.built, err = buildInputs(j.files, j.options, j.unfilled, output)
	return err
}

func (j *wiringJob) refNames() []string {
	return spec.Names(slices.Concat(j.built.Spec.Refs(), j.built.Refs))
}

// dropOthersValues makes it no mistake that --set has a value for another of the specs.
func (j *wiringJob) dropOthersValues(used []string, output string) error {
	own, all := j.refNames(), j.options.Set
	j.options.Set = maps.Clone(all)
	maps.DeleteFunc(j.options.Set, func(name, _ string) bool { return slices.Contains(used, name) && !slices.Contains(own, name) })
	if len(j.options.Set) == len(all) {
		return nil
	}
	return j.build(output)
}

// fitDeadline takes a timeout that nobody has given from the template, if that waits less than the default.
func (f *buildFlags) fitDeadline(j *wiringJob, template build.File) error {
	if j.built.Findings.HasErrors() || !j.built.HasDefaultDeadline(j.options) {
		return nil
	}
	deadline := cfnwire.Deadline(template.Name, template.Data, f.wireRequest(j))
	if deadline == plan.DefaultTimeout {
		return nil
	}
	j.options.Timeout = deadline
	err := j.build(f.output)
	j.built.Findings = append(j.built.Findings, rule.WireTimeout.As(diag.Note).At(diag.Position{File: j.files[0].Name}, "for another, set signal.timeout or --timeout",
		"the boot gets %s, so that it ends before %s stops waiting", plan.Duration(deadline), template.Name))
	return err
}

// storeAssetsOfAll passes over a spec without assets, unless none has any: then --assets-dir is a mistake.
func (f *buildFlags) storeAssetsOfAll(cmd *cobra.Command, jobs []*wiringJob) error {
	having := slices.DeleteFunc(slices.Clone(jobs), func(job *wiringJob) bool { return !job.built.Plan.Assets.IsSet() })
	if len(having) == 0 {
		having = jobs[:1]
	}
	for _, job := range having {
		if err := f.storeAssets(cmd, job.built); err != nil {
			return err
		}
	}
	return nil
}
