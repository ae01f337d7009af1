package rehearse

import (
	"errors"
	"io"
	"path"
	"runtime"
	"slices"
	"strings"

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
	r.bodyURLs.built = r.plan.AssetURL(r.plan.Stub.Body)
	source := r.config.Assets
	if object, notS3 := s3url.Parse(r.bodyURLs.built); notS3 == nil && r.isPublishedTo(object.Bucket) {
		source = source.Or(func(string) (io.ReadCloser, error) { return r.config.Published.open(object) })
	}
	if source == nil {
		return nil, false, errors.New("this user data has assets: pass --assets-dir DIR, with the folder that build --assets-dir wrote")
	}
	if body, unread := source.Read(r.plan.Stub.Body); unread == nil {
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
	r.bodyURLs.served = stub.AssetURL(stub.Stub.Body)
	if object, notS3 := s3url.Parse(r.bodyURLs.served); notS3 == nil {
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
	for _, name := range r.config.Published.buckets() {
		bucket(name)
	}
	for _, url := range append(r.downloads(), r.plan.Assets, r.plan.Report.S3, r.plan.Agent.For(runtime.GOARCH).URL) {
		if object, err := s3url.Parse(url.Text); err == nil {
			bucket(object.Bucket)
		}
	}
	for name, made := range buckets {
		made.Mount("", func(key string) (io.ReadCloser, error) { return r.openObject(s3url.Object{Bucket: name, Key: key}) })
	}
	// A role that may read just the body that was built may read the adapted one.
	if served, err := s3url.Parse(r.bodyURLs.served); err == nil {
		built, _ := s3url.Parse(r.bodyURLs.built) // It differs only in the digest.
		r.cloud.JudgeAs(fakeaws.ObjectARN(partition, served.Bucket, served.Key), fakeaws.ObjectARN(partition, built.Bucket, built.Key))
	}
}

// openObject serves those that are read only when they are asked for.
func (r *Rehearsal) openObject(object s3url.Object) (io.ReadCloser, error) {
	prefix, err := s3url.Parse(r.plan.Assets.Text)
	digest, below := strings.CutPrefix(object.Key, prefix.Folder())
	if err == nil && r.config.Assets != nil && !r.config.Published.has(object) && object.Bucket == prefix.Bucket && below && plan.IsDigest(digest) {
		return r.config.Assets(digest)
	}
	return r.config.Published.open(object)
}

// isPublishedTo reports whether the CDK's output says what a bucket holds.
func (r *Rehearsal) isPublishedTo(bucket string) bool {
	return slices.Contains(r.config.Published.buckets(), bucket)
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
		if _, given := r.config.Objects[object]; err == nil && !given && !r.config.Published.has(object) && url.Text != r.plan.AssetURL(path.Base(object.Key)) {
			notes = append(notes, "the stand-in for S3 has no "+object.String()+"; --s3 URL=FILE puts it there")
		}
	}
	return append(notes, r.config.Published.remarks()...)
}
