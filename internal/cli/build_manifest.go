package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/embedded/manifests"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/format/rule"
)

// writeManifest is the build command with a --template that is Karpenter's. The output may
// be that file itself, since only the user data changes and a second run changes nothing.
func (f *buildFlags) writeManifest(cmd *cobra.Command, files []build.File, template build.File) error {
	switch {
	case f.template.iam:
		return usageErrorf("--iam is for a CloudFormation template, and %s is a manifest; liftoff iam prints the policy for the nodes' role", template.Name)
	case f.format == formatCloudFormation:
		return usageErrorf("%s is a manifest, which holds user data as plain text: leave out --format", template.Name)
	}
	jobs, err := f.wiringJobs(files)
	if err != nil {
		return err
	}
	var changes []string
	manifest, findings := manifests.Open(template.Name, template.Data)
	if manifest != nil {
		if changes, findings, err = f.fillClasses(manifest, jobs); err != nil {
			return err
		}
	}
	printFindings(cmd.ErrOrStderr(), findings, append(slices.Clone(files), template))
	if findings.HasErrors() {
		return exitWith(exitFailed)
	}
	if err := f.storeAssetsOfAll(cmd, jobs); err != nil {
		return err
	}
	if err := writeBuildOutput(cmd.OutOrStdout(), f.output, manifest.Bytes()); err != nil {
		return err
	}
	for _, change := range changes {
		cmd.PrintErrln(printable.Line(change))
	}
	return nil
}

// fillClasses builds each job for its class, sets it there, and says what that has changed.
func (f *buildFlags) fillClasses(manifest *manifests.File, jobs []*wiringJob) (changes []string, findings diag.Findings, err error) {
	classes, findings := chooseClasses(manifest, jobs)
	if findings.HasErrors() {
		return nil, findings, nil
	}
	for i, job := range jobs {
		if err := job.aimAt(classes[i]); err != nil {
			return nil, nil, err
		}
	}
	if err := f.buildEach(jobs); err != nil {
		return nil, nil, err
	}
	for i, job := range jobs {
		if findings = append(findings, job.built.Findings...); job.built.Findings.HasErrors() {
			continue
		}
		changed, more := manifest.Set(classes[i], job.built.UserData)
		findings, changes = append(findings, more...), append(changes, describeChange(classes[i], changed))
	}
	return changes, findings, nil
}

func chooseClasses(manifest *manifests.File, jobs []*wiringJob) (classes []manifests.Class, findings diag.Findings) {
	for _, job := range jobs {
		class, problems := manifest.Class(job.launcher)
		if problems.HasErrors() {
			return nil, problems
		}
		if i := slices.IndexFunc(classes, func(c manifests.Class) bool { return c.At == class.At }); i >= 0 {
			return nil, diag.Findings{rule.WireShared.At(class.At, "give each spec a class of its own with --launcher, or join them with extends",
				"both %s and %s are for the node class %q", jobs[i].files[0].Name, job.files[0].Name, class.Name)}
		}
		classes = append(classes, class)
	}
	return classes, nil
}

// aimAt takes the target from the class. One for a Custom image leaves it open.
func (j *wiringJob) aimAt(class manifests.Class) error {
	j.unfilled = build.Refuse
	chosen, wanted := j.options.Launch(), class.Launch.Target
	if isSpec(j.files[0]) {
		s, err := loadSpec(j.files[0], j.options.BaseDir)
		if err != nil {
			return err
		}
		chosen = s.Launch(chosen)
	}
	switch {
	case chosen.Target == "":
		j.options.Target = wanted
	case wanted != "" && chosen.Target != wanted:
		return usageErrorf("%s is built for %s, and the node class %q takes user data for %s: pass --target %[4]s", j.files[0].Name, printable.Line(chosen.Target), class.Name, wanted)
	}
	return nil
}

func describeChange(class manifests.Class, changed bool) string {
	at, verb := class.Place(), "set"
	if !changed {
		return fmt.Sprintf("%s:%d: %s has this user data already, so nothing was changed", at.File, at.Line, class.Name)
	} else if class.HasUserData() {
		verb = "replaced"
	}
	return fmt.Sprintf("%s:%d: %s the user data of %s; once that is applied, Karpenter will replace every node of that class", at.File, at.Line, verb, class.Name)
}
