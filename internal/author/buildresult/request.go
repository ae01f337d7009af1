package buildresult

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/lock"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/textfile"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/mime"
)

// Request is what the caller knows beside the spec. Only Version is required.
type Request struct {
	Version int `json:"version"`
	// Refs fill the spec's. If it is nil, they all stay open under their own names.
	Refs map[string]Value `json:"refs"`
	// SecretRefs names the refs that will come to a secret's value, which user data should not hold.
	SecretRefs []string `json:"secret_refs"`
	// Secrets and Report replace the spec's entries of the same names.
	Secrets map[string]Secret `json:"secrets"`
	Report  Report            `json:"report"`
	// Launcher waits for the signal.
	Launcher *Launcher `json:"launcher"`
	// Discover has an instance signal whatever launched it, so that the user data names no Launcher.
	// Without one, it applies only if the spec signals nothing.
	Discover bool `json:"discover"`
	// Timeout replaces signal.timeout, and is written as that is.
	Timeout plan.Duration `json:"timeout"`
	// Parts run after the spec's own.
	Parts []Part `json:"parts"`
	// Assets is s3://BUCKET or s3://BUCKET/PREFIX, where the caller will put the result's.
	Assets Value `json:"assets"`
	// Agents names the architectures whose agent is to be an asset, unless the spec has the key agent.
	Agents []string `json:"agents"`
}

// Secret has one of SecretsManager and SSM.
type Secret struct {
	SecretsManager Value `json:"secretsmanager"`
	SSM            Value `json:"ssm"`
	// Key is empty to keep the spec's.
	Key string `json:"key"`
	// KMSKey is the ARN of the customer managed key that it is under, if any.
	KMSKey Value `json:"kms_key"`
}

// Report is as in a spec.
type Report struct {
	S3       Value `json:"s3"`
	LogGroup Value `json:"log_group"`
	// KMSKey is the ARN of the customer managed key that the bucket is under, if any.
	KMSKey Value `json:"kms_key"`
}

// Launcher is an instance or an Auto Scaling group.
type Launcher struct {
	// ID is its logical id.
	ID string `json:"id"`
	// Ref, if the id is not final, names a ref that stands for it. ID then serves only in findings.
	Ref string `json:"ref"`
	// Resource is as a template has it. Its Type, its policies and the properties that give its size are read.
	Resource json.RawMessage `json:"resource"`
}

// Part is user data that is in no file.
type Part struct {
	// Name is what findings and the verdict call it.
	Name    string `json:"name"`
	Content Value  `json:"content"`
	// Type is as in a spec. If it is empty, the first line tells.
	Type string `json:"type"`
	// Commands says that it is a shell script made of separate commands, which the spec's strict applies to.
	Commands bool `json:"commands"`
}

// ReadRequest refuses a field that it does not know, which would otherwise be lost.
func ReadRequest(data []byte) (r Request, err error) {
	if len(data) > mime.MaxInput {
		return r, fmt.Errorf("it is larger than %d MiB", mime.MaxInput>>20)
	}
	data = textfile.Clean(data)
	var head struct {
		Version int `json:"version"`
	}
	if err := json.Unmarshal(data, &head); err != nil {
		return r, err
	}
	if head.Version != Version {
		return r, fmt.Errorf("it has version %d, and this liftoff reads version %d", head.Version, Version)
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	if err := decoder.Decode(&r); err != nil {
		return r, err
	}
	return r, r.check()
}

var (
	logicalID = lazyregexp.New(`^[A-Za-z0-9]+$`)
	refName   = lazyregexp.New(`^(AWS::)?[A-Za-z0-9]+(\.[\w-]+)*$`)
)

func (r Request) check() error {
	values := map[string]Value{"assets": r.Assets, "report.s3": r.Report.S3, "report.log_group": r.Report.LogGroup, "report.kms_key": r.Report.KMSKey}
	for name, value := range r.Refs {
		values["refs."+name] = value
	}
	for _, name := range slices.Sorted(maps.Keys(r.Secrets)) {
		secret, path := r.Secrets[name], "secrets."+name
		if secret.SecretsManager.plan().IsSet() == secret.SSM.plan().IsSet() {
			return fmt.Errorf("%s must have one of secretsmanager and ssm", path)
		}
		values[path+".secretsmanager"], values[path+".ssm"], values[path+".kms_key"] = secret.SecretsManager, secret.SSM, secret.KMSKey
	}
	for i, part := range r.Parts {
		if part.Name == "" {
			return fmt.Errorf("parts[%d] has no name", i)
		}
		values[fmt.Sprintf("parts[%d].content", i)] = part.Content
	}
	switch {
	case r.Launcher == nil:
	case !logicalID().MatchString(r.Launcher.ID) || r.Launcher.Resource == nil:
		return errors.New("launcher needs a logical id and a resource")
	default:
		values["launcher.ref"] = Value{{Ref: r.Launcher.Ref}}
	}
	for _, path := range slices.Sorted(maps.Keys(values)) {
		if err := r.checkValue(values[path]); err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
	}
	return r.checkAgents()
}

func (r Request) checkValue(value Value) error {
	for _, piece := range value {
		switch filled, isSpecs := r.Refs[piece.Ref]; {
		case piece.Base64 != nil || piece.Function != nil || piece.Text != "" && piece.Ref != "":
			return errors.New("each piece must be either text or a ref")
		case piece.Ref == "":
		case !refName().MatchString(piece.Ref):
			return fmt.Errorf("the ref %q is not a name of letters and digits", piece.Ref)
		case isSpecs && filled.plan() != plan.Value{Ref: piece.Ref}:
			return fmt.Errorf("the ref %q is left open here, and refs gives it another value", piece.Ref)
		}
	}
	return nil
}

func (r Request) checkAgents() error {
	for _, arch := range r.Agents {
		if !slices.Contains(lock.Architectures(), arch) {
			return fmt.Errorf("agents takes %s, not %q", strings.Join(lock.Architectures(), " and "), arch)
		}
	}
	if len(r.Agents) > 0 && !r.Assets.plan().IsSet() {
		return errors.New("agents needs assets, which says where they will be")
	}
	return nil
}
