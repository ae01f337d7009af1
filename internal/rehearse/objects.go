package rehearse

import (
	"errors"
	"io"
	"io/fs"
	"path"
	"runtime"

	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/s3url"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// openStub makes the plan whole, and returns the digests of the scripts that are objects.
// If the body is missing or damaged the stub stays, and the boot shows what comes of that.
func (r *Rehearsal) openStub() (scripts []string, opened bool, err error) {
	if !r.plan.IsStub() {
		return nil, false, nil
	}
	if r.config.Assets == nil {
		return nil, false, errors.New("this user data has assets: pass --assets-dir DIR, with the folder that build --assets-dir wrote")
	}
	if body, unread := r.config.Assets.Read(r.plan.Stub.Body); unread == nil {
		if whole, scripts, unread := r.plan.Join(body); unread == nil {
			r.plan = whole
			return scripts, true, nil
		}
	}
	return nil, false, nil
}

// closeStub gives the stub of the plan as it is now, and stores its body.
func (r *Rehearsal) closeStub(scripts []string) (plan.Plan, error) {
	stub, body, err := r.plan.Split(scripts)
	if object, notS3 := s3url.Parse(stub.AssetURL(stub.Stub.Body)); notS3 == nil {
		r.config.Objects[object] = body
	}
	return stub, err
}

// makeBuckets makes each bucket that the plan names, and fills them.
func (r *Rehearsal) makeBuckets() {
	buckets := map[string]*fakeaws.Bucket{}
	bucket := func(name string) *fakeaws.Bucket {
		if buckets[name] == nil {
			buckets[name] = r.cloud.CreateBucket(name)
		}
		return buckets[name]
	}
	for object, data := range r.config.Objects {
		bucket(object.Bucket).Put(object.Key, data)
	}
	if prefix, err := s3url.Parse(r.plan.Assets.Text); err == nil && r.config.Assets != nil {
		bucket(prefix.Bucket).Mount(prefix.Folder(), func(name string) (io.ReadCloser, error) {
			if !plan.IsDigest(name) {
				return nil, fs.ErrNotExist
			}
			return r.config.Assets(name)
		})
	}
	for _, url := range append(r.downloads(), r.plan.Report.S3, r.plan.Agent.For(runtime.GOARCH).URL) {
		if object, err := s3url.Parse(url.Text); err == nil {
			bucket(object.Bucket)
		}
	}
}

// downloads lists the URLs of the plan's steps and files.
func (r *Rehearsal) downloads() (urls []plan.Value) {
	for _, step := range r.plan.Steps {
		urls = append(urls, step.URL)
	}
	for _, file := range r.plan.Files {
		urls = append(urls, file.URL)
	}
	return urls
}

// missingObjects has a note for each download that the stand-in could not serve.
func (r *Rehearsal) missingObjects() (notes []string) {
	for _, url := range r.downloads() {
		object, err := s3url.Parse(url.Text)
		if _, given := r.config.Objects[object]; err == nil && !given && url.Text != r.plan.AssetURL(path.Base(object.Key)) {
			notes = append(notes, "the stand-in for S3 has no "+object.String()+"; --s3 URL=FILE puts it there")
		}
	}
	return notes
}
