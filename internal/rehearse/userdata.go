package rehearse

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/liftoff/liftoff/internal/author/filekind"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/selfsignal"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// readUserData leaves the bytes as they are, unless the plan in them has to change or they name the metadata address.
func (r *Rehearsal) readUserData() error {
	r.userData = r.imds.redirectText(r.config.UserData)
	switch kind := filekind.Of(r.userData); {
	case kind == filekind.Bottlerocket:
		return errors.New("this is for Bottlerocket, which cannot be rehearsed")
	case kind == filekind.Windows:
		return errors.New("this is for Windows, which cannot be rehearsed")
	case len(bytes.TrimSpace(textfile.Decode(r.userData))) == 0:
		return errors.New("the user data is empty")
	}
	document, err := mime.Read(r.userData)
	if err != nil {
		return err
	}
	at := slices.IndexFunc(document.Parts, userdata.IsPlan)
	if at >= 0 {
		if r.plan, err = plan.FromBoothook(document.Parts[at].Body); err != nil {
			return err
		}
	}
	r.callsSignal = at < 0 && len(selfsignal.Calls(document.Parts)) > 0
	r.signalsItself = r.callsSignal && selfsignal.MaySendSuccess(document.Parts)
	r.callsCFNInit = slices.ContainsFunc(document.Parts, func(p mime.Part) bool { return bytes.Contains(p.Body, []byte("cfn-init ")) })
	// A script that links the helpers itself is the agent's to make way for.
	r.installsHelpers = len(selfsignal.Makes(document.Parts)) == 0 && slices.ContainsFunc(document.Parts, func(p mime.Part) bool {
		return bytes.Contains(p.Body, []byte("aws-cfn-bootstrap")) && bytes.Contains(p.Body, []byte("/usr/local/bin/cfn-"))
	})
	r.startsAfterJoin = startsAfterJoin(document.Parts)
	r.noteLimits(document.Parts)

	stores := at >= 0 && plan.BoothookStores(document.Parts[at].Body)
	before, _ := r.plan.BoothookStoring(stores) // What was read can be written.
	scripts, opened, err := r.openStub()
	if err != nil {
		return err
	}
	changed := r.imds.redirectParts(document.Parts, r.plan.Sources)
	after, err := r.adaptedBoothook(scripts, opened, stores)
	if err == nil && at >= 0 && !bytes.Equal(before, after) {
		document.Parts[at].Body, changed = after, true
	}
	if err == nil && changed {
		r.userData, err = mime.Write(document.Parts)
	}
	return err
}

func (r *Rehearsal) adaptedBoothook(scripts []string, opened, stores bool) (boothook []byte, err error) {
	// A stub that could not be opened has no steps or secrets to go by.
	if !r.plan.IsStub() {
		if err := r.adaptPlan(); err != nil {
			return nil, err
		}
	}
	r.adaptSignal()
	if err := r.adaptDownload(); err != nil {
		return nil, err
	}
	carried := r.plan
	if opened {
		if carried, err = r.closeStub(scripts); err != nil {
			return nil, err
		}
	}
	boothook, err = carried.BoothookStoring(stores)
	return r.hurryDenial(boothook), err
}

func (r *Rehearsal) adaptSignal() {
	signal := &r.plan.Signal
	if signal.Handle.IsSet() {
		signal.Handle = plan.Value{Text: handleURL}
	}
	if r.config.Timeout > 0 {
		signal.Timeout = plan.Duration(r.config.Timeout)
	}
}

func (r *Rehearsal) noteLimits(all []mime.Part) {
	if len(r.config.UserData) > mime.MaxSize {
		r.notes = append(r.notes, fmt.Sprintf("the user data is %d bytes, and EC2 takes only %d", len(r.config.UserData), mime.MaxSize))
	}
	if slices.ContainsFunc(all, func(p mime.Part) bool { return p.Type == mime.TypeNodeConfig }) {
		r.notes = append(r.notes, "there is no cluster to join, so the NodeConfig was not tried")
	}
}

// adaptPlan points the plan at the stand-ins, and makes a step fail if one is to.
func (r *Rehearsal) adaptPlan() error {
	p := &r.plan
	if checks := slices.DeleteFunc(slices.Clone(p.Checks), func(c plan.Check) bool { return c.NodeReady || c.NodeRegistered }); len(checks) < len(p.Checks) {
		p.Checks, r.notes = checks, append(r.notes, "the checks that ask the cluster about the node were left out")
	}
	for _, name := range []string{r.config.FailStep, r.config.RebootDuring, r.config.CutPowerDuring} {
		if steps := r.stepNames(); name != "" && len(steps) == 0 {
			return fmt.Errorf("there is no step %q: this user data has no steps", name)
		} else if name != "" && !slices.Contains(steps, name) {
			return fmt.Errorf("there is no step %q: %s", name, wording.Hint(name, steps))
		}
	}
	if i := slices.Index(r.stepNames(), r.config.FailStep); i >= 0 {
		step := &p.Steps[i]
		step.Run, step.Script, step.URL, step.SHA256 = "echo 'the rehearsal makes this step fail' >&2; exit 1", "", plan.Value{}, plan.Value{}
	}
	if err := r.skipSteps(); err != nil {
		return err
	}
	r.imds.redirectPlan(p)
	return r.adaptSecrets()
}

// stepNames lists the plan's steps.
func (r *Rehearsal) stepNames() (names []string) {
	for _, step := range r.plan.Steps {
		names = append(names, step.Name)
	}
	return names
}

// adaptSecrets files each secret under its own name, since the stand-in stores have
// no other regions or older versions. A value that was given by that name is the
// step's own, so no key is picked from it.
func (r *Rehearsal) adaptSecrets() error {
	if len(r.plan.Secrets) == 0 {
		// They are for scripts that read the stores themselves.
		return nil
	}
	given, values := r.config.Secrets, map[string]string{}
	var known []string
	for _, name := range slices.Sorted(maps.Keys(r.plan.Secrets)) {
		secret := r.plan.Secrets[name]
		id := cmp.Or(secret.SecretsManager, secret.SSM).Text
		known, r.secretARNs[name] = append(known, name, id), secretARN(secret)
		if value, found := given[name]; found {
			values[name], secret.Key = value, ""
		} else if value, found := given[id]; found {
			values[name] = value
		}
		adapted := plan.Secret{SecretsManager: plan.Value{Text: name}, Key: secret.Key}
		if secret.SSM.IsSet() {
			adapted = plan.Secret{SSM: plan.Value{Text: name}, Key: secret.Key}
		}
		r.plan.Secrets[name] = adapted
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if !slices.Contains(known, name) {
			return fmt.Errorf("--secret names none of this user data's secrets: %s", wording.Hint(name, known))
		}
	}
	r.config.Secrets = values
	return r.requireSecrets()
}

func (r *Rehearsal) requireSecrets() error {
	require := func(user string, names []string) error {
		for _, name := range names {
			if _, found := r.config.Secrets[name]; !found {
				return fmt.Errorf("%s needs a secret: pass --secret %s=VALUE", user, name)
			}
		}
		return nil
	}
	for _, step := range r.plan.Steps {
		if err := require("step "+step.Name, step.Secrets); err != nil {
			return err
		}
	}
	for _, file := range r.plan.Files {
		if err := require("the file "+file.Path, file.SecretNames()); err != nil {
			return err
		}
	}
	return nil
}
