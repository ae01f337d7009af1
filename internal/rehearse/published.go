package rehearse

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"io/fs"
	"slices"
	"strings"
	"sync"

	"github.com/liftoff/liftoff/internal/author/assembly"
	"github.com/liftoff/liftoff/internal/format/s3url"
)

// Published is what cdk deploy would have uploaded before the boot. Its zero value is empty.
type Published struct {
	objects map[s3url.Object]func() ([]byte, error)
	// environments has REGION:ACCOUNT for each stack that names its own.
	environments []string

	mu     sync.Mutex
	unread []string
}

// Add takes the assets of a stack. Each is read when it is asked for.
func (p *Published) Add(folder fs.FS, stack assembly.Template) {
	if p.objects == nil {
		p.objects = map[s3url.Object]func() ([]byte, error){}
	}
	fill := strings.NewReplacer("${AWS::AccountId}", accountID, "${AWS::Region}", region, "${AWS::Partition}", partition).Replace
	for _, asset := range stack.Assets {
		p.objects[s3url.Object{Bucket: fill(asset.Bucket), Key: fill(asset.Key)}] = func() ([]byte, error) { return asset.Read(folder) }
	}
	if stack.Account != "" || stack.Region != "" {
		p.environments = append(p.environments, cmp.Or(stack.Region, region)+":"+cmp.Or(stack.Account, accountID))
	}
}

func (p *Published) has(object s3url.Object) bool { return p != nil && p.objects[object] != nil }

// buckets lists those that it has objects in.
func (p *Published) buckets() (names []string) {
	if p == nil {
		return nil
	}
	for object := range p.objects {
		names = append(names, object.Bucket)
	}
	return withoutRepeats(names)
}

func (p *Published) open(object s3url.Object) (io.ReadCloser, error) {
	if !p.has(object) {
		return nil, fs.ErrNotExist
	}
	data, err := p.objects[object]()
	if err != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.unread = append(p.unread, fmt.Sprintf("cannot read an asset of the CDK's output: %v; run cdk synth again", err))
		return nil, err
	}
	return io.NopCloser(bytes.NewReader(data)), nil
}

// remarks tell of each asset that was asked for and could not be read.
func (p *Published) remarks() []string {
	if p == nil {
		return nil
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	return withoutRepeats(p.unread)
}

// moved gives an ARN of the stack's own account and region as it is in the stand-in's, if that differs.
func (p *Published) moved(arn string) (string, bool) {
	if p == nil {
		return "", false
	}
	i := slices.IndexFunc(p.environments, func(environment string) bool { return strings.Contains(arn, ":"+environment+":") })
	if i < 0 {
		return "", false
	}
	return strings.Replace(arn, p.environments[i], region+":"+accountID, 1), true
}
