package cli

import (
	"fmt"
	"maps"
	"slices"

	"github.com/spf13/cobra"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/diff"
	"github.com/liftoff/liftoff/internal/author/embedded"
	"github.com/liftoff/liftoff/internal/author/embedded/readers"
	"github.com/liftoff/liftoff/internal/author/embedded/terraform"
	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/format/rule"
)

func holdsUserData(file build.File) bool { return readers.For(filekind.Of(file.Data)) != nil }

// comparePlan takes both sides from one file.
func (f *diffFlags) comparePlan(cmd *cobra.Command, file build.File) error {
	if filekind.Of(file.Data) != filekind.TerraformJSON {
		return usageErrorf("name two files: the old user data or spec, and the new; or one, the output of terraform show -json PLANFILE")
	}
	plan, err := f.found(cmd, file, terraform.ReadPlan)
	if err != nil {
		return err
	}
	result, err := diff.ComparePlan(plan)
	return f.printEach(cmd, file.Name, result, err)
}

// compareHolders is for two files that each hold user data under names.
func (f *diffFlags) compareHolders(cmd *cobra.Command, files [2]build.File) error {
	var sides [2][]embedded.UserData
	for i, file := range files {
		var err error
		if sides[i], err = f.found(cmd, file, readers.For(filekind.Of(file.Data))); err != nil {
			return err
		}
	}
	result, err := diff.CompareFiles(sides[0], sides[1])
	return f.printEach(cmd, "the files", result, err)
}

func (f *diffFlags) printEach(cmd *cobra.Command, what string, result diff.TemplateResult, err error) error {
	if err != nil {
		return cannotCompare(what, err)
	}
	if names := slices.Sorted(maps.Keys(f.options.Set)); len(names) > 0 {
		return usageErrorf("neither side is a spec that refers to %q, given with --set", names[0])
	}
	return f.print(cmd, result, result.Outcome)
}

// found is all the user data of a file, or the one that --resource names.
func (f *diffFlags) found(cmd *cobra.Command, file build.File, read embedded.Reader) ([]embedded.UserData, error) {
	all, findings := read(file.Name, file.Data)
	// Such user data can still be compared, and the change may be what mends it.
	readWhole := []string{rule.UserDataNotBase64.ID, rule.InvalidNodeConfig.ID, rule.AgentMissing.ID}
	findings = rule.Without(findings, readWhole)
	if findings.HasErrors() {
		printFindingsAround(cmd, findings, file)
		return nil, exitWith(exitUsage)
	}
	if f.resource == "" {
		return all, nil
	}
	chosen, err := embedded.Choose(all, f.resource)
	if err != nil {
		return nil, cannotCompare(file.Name, err)
	}
	return []embedded.UserData{chosen}, nil
}

// chosenUserData is the one user data of a file, to set against a side that is only user data.
func (f *diffFlags) chosenUserData(cmd *cobra.Command, file build.File) ([]byte, error) {
	all, err := f.found(cmd, file, readers.For(filekind.Of(file.Data)))
	if err != nil {
		return nil, err
	}
	u, err := embedded.Choose(all, f.resource)
	switch {
	case err != nil:
		return nil, cannotCompare(file.Name, err)
	case u.Unknown != "":
		return nil, cannotCompare(file.Name, fmt.Errorf("the user data of %q is %s", u.Name, u.Unknown))
	case u.Sensitive:
		return nil, cannotCompare(file.Name, fmt.Errorf("the user data of %q is sensitive, and a comparison would show it", u.Name))
	}
	if u.NodeClass {
		f.nodeClass, f.heldFor = true, u.Launch.Target
	}
	return u.Data, nil
}
