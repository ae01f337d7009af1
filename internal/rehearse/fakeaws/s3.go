package fakeaws

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/hex"
	"encoding/xml"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"
)

const contentDigestHeader = "X-Amz-Content-Sha256"

// Bucket is an S3 bucket, addressed path-style.
type Bucket struct {
	cloud   *Cloud
	name    string
	objects map[string]object
	// mounted opens what is below mountPoint and not among the objects.
	mountPoint string
	mounted    func(name string) (io.ReadCloser, error)
}

type object struct {
	data     []byte
	modified time.Time
}

// CreateBucket adds an empty bucket that only signed requests may use.
func (c *Cloud) CreateBucket(name string) *Bucket {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.buckets[name] = &Bucket{cloud: c, name: name, objects: map[string]object{}}
	return c.buckets[name]
}

// Put stores an object.
func (b *Bucket) Put(key string, data []byte) { b.PutAt(time.Now(), key, data) }

// PutAt stores an object as if at another time.
func (b *Bucket) PutAt(modified time.Time, key string, data []byte) {
	b.cloud.mu.Lock()
	defer b.cloud.mu.Unlock()
	b.objects[key] = object{slices.Clone(data), modified}
}

// Mount serves the objects below a prefix as they are asked for. They are not listed.
func (b *Bucket) Mount(prefix string, open func(name string) (io.ReadCloser, error)) {
	b.cloud.mu.Lock()
	defer b.cloud.mu.Unlock()
	b.mountPoint, b.mounted = prefix, open
}

func (b *Bucket) read(key string) (data []byte, exists bool) {
	object, exists := b.objects[key]
	name, below := strings.CutPrefix(key, b.mountPoint)
	if exists || !below || b.mounted == nil {
		return object.data, exists
	}
	file, err := b.mounted(name)
	if err != nil {
		return nil, false
	}
	defer file.Close()
	data, err = io.ReadAll(file)
	return data, err == nil
}

// ObjectARN is how a policy names an object.
func ObjectARN(partition, bucket, key string) string {
	return "arn:" + partition + ":s3:::" + bucket + "/" + key
}

// Objects returns the content by key.
func (b *Bucket) Objects() map[string][]byte {
	b.cloud.mu.Lock()
	defer b.cloud.mu.Unlock()
	objects := map[string][]byte{}
	for key, object := range b.objects {
		objects[key] = slices.Clone(object.data)
	}
	return objects
}

func (c *Cloud) routeS3(r *request) (operation, bool) {
	name, key, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/"), "/")
	var action string
	var perform func(*Bucket, *request, *principal, string) reply
	switch {
	case r.Method == http.MethodGet && key != "":
		action, perform = "GetObject", (*Bucket).get
	case r.Method == http.MethodHead && key != "":
		action, perform = "HeadObject", (*Bucket).head
	case r.Method == http.MethodPut && key != "":
		action, perform = "PutObject", (*Bucket).put
	case r.Method == http.MethodGet && r.params.Get("list-type") == "2":
		action, perform = "ListObjectsV2", (*Bucket).list
	}
	return operation{service: S3, action: action, refuse: s3Error, run: func() reply {
		bucket := c.buckets[name]
		if bucket == nil {
			return s3Error(refusal(http.StatusNotFound, "NoSuchBucket", "The specified bucket does not exist"))
		}
		caller, refused := c.verifyS3(r)
		if refused != nil {
			answer := s3Error(refused)
			answer.header.Set("X-Amz-Bucket-Region", c.region)
			return answer
		}
		return perform(bucket, r, caller, key)
	}}, perform != nil && name != ""
}

// verifyS3 adds S3's own rules and error codes to SigV4.
func (c *Cloud) verifyS3(r *request) (*principal, *apiError) {
	scheme, value := r.authorization()
	header, _ := parseSigV4(value)
	switch digest := r.Header.Get(contentDigestHeader); {
	case scheme == "":
		return nil, refusal(http.StatusForbidden, "AccessDenied", "Access Denied")
	case digest == "":
		return nil, refusal(http.StatusBadRequest, "InvalidRequest", "Missing required header for this request: x-amz-content-sha256")
	case digest != "UNSIGNED-PAYLOAD" && digest != sha256Hex(r.body):
		return nil, refusal(http.StatusBadRequest, "XAmzContentSHA256Mismatch", "The provided 'x-amz-content-sha256' header does not match what was computed.")
	case !strings.Contains(header.scope, "/"+c.region+"/"):
		return nil, refusal(http.StatusBadRequest, "AuthorizationHeaderMalformed", "The authorization header is malformed; expecting the region '%s'", c.region)
	}
	for name := range r.Header {
		if name = strings.ToLower(name); strings.HasPrefix(name, "x-amz-") && !slices.Contains(header.signedHeaders, name) {
			return nil, refusal(http.StatusForbidden, "AccessDenied", "There were headers present in the request which were not signed")
		}
	}
	caller, refused := c.verifySigV4(r, S3)
	if refused != nil && refused.code == invalidToken().code {
		refused = refusal(http.StatusForbidden, "InvalidAccessKeyId", "The AWS Access Key Id you provided does not exist in our records.")
	}
	return caller, refused
}

func (b *Bucket) arn() string {
	partition, _ := b.cloud.partition()
	return "arn:" + partition + ":s3:::" + b.name
}

func (b *Bucket) get(_ *request, caller *principal, key string) reply {
	if refused := caller.may("s3:GetObject", b.arn()+"/"+key); refused != nil {
		return s3Error(refused)
	}
	if data, exists := b.read(key); exists {
		return reply{status: http.StatusOK, header: http.Header{"Content-Type": {"binary/octet-stream"}}, body: data}
	}
	// Only one who may list learns that a key is missing.
	if refused := caller.may("s3:ListBucket", b.arn()); refused != nil {
		return s3Error(refused)
	}
	return s3Error(refusal(http.StatusNotFound, "NoSuchKey", "The specified key does not exist."))
}

func (b *Bucket) head(r *request, caller *principal, key string) reply {
	answer := b.get(r, caller, key)
	if answer.status == http.StatusOK {
		answer.header.Set("Content-Length", strconv.Itoa(len(answer.body)))
		if r.Header.Get("X-Amz-Checksum-Mode") == "ENABLED" {
			digest := sha256.Sum256(answer.body)
			answer.header.Set("X-Amz-Checksum-Sha256", base64.StdEncoding.EncodeToString(digest[:]))
		}
	}
	answer.body = nil
	return answer
}

func (b *Bucket) put(r *request, caller *principal, key string) reply {
	if refused := caller.may("s3:PutObject", b.arn()+"/"+key); refused != nil {
		return s3Error(refused)
	}
	if checksum := r.Header.Get("X-Amz-Checksum-Sha256"); checksum != "" {
		if digest, _ := base64.StdEncoding.DecodeString(checksum); hex.EncodeToString(digest) != sha256Hex(r.body) {
			return s3Error(refusal(http.StatusBadRequest, "BadDigest", "The SHA256 you specified did not match the calculated checksum."))
		}
	}
	b.objects[key] = object{r.body, time.Now()}
	return reply{status: http.StatusOK}
}

func (b *Bucket) list(r *request, caller *principal, _ string) reply {
	if refused := caller.may("s3:ListBucket", b.arn()); refused != nil {
		return s3Error(refused)
	}
	after, err := base64.StdEncoding.DecodeString(r.params.Get("continuation-token"))
	if err != nil {
		return s3Error(refusal(http.StatusBadRequest, "InvalidArgument", "The continuation token provided is incorrect"))
	}
	type entry struct {
		Key, LastModified, ETag string
		Size                    int
	}
	var page struct {
		XMLName               xml.Name `xml:"ListBucketResult"`
		Contents              []entry
		IsTruncated           bool
		NextContinuationToken string `xml:",omitempty"`
	}
	delimiter, last := r.params.Get("delimiter"), ""
	for _, key := range slices.Sorted(maps.Keys(b.objects)) {
		rest, below := strings.CutPrefix(key, r.params.Get("prefix"))
		if !below || key <= string(after) || delimiter != "" && strings.Contains(rest, delimiter) {
			continue
		}
		if len(page.Contents) == b.cloud.pageSize {
			page.IsTruncated, page.NextContinuationToken = true, base64.StdEncoding.EncodeToString([]byte(last))
			break
		}
		object := b.objects[key]
		if last = key; r.params.Get("encoding-type") == "url" {
			key = strings.ReplaceAll(escapeKey(key), "%20", "+")
		}
		modified := object.modified.UTC().Truncate(time.Second).Format("2006-01-02T15:04:05.000Z")
		page.Contents = append(page.Contents, entry{key, modified, `"` + sha256Hex(object.data)[:32] + `"`, len(object.data)})
	}
	return xmlReply(http.StatusOK, "", page)
}

// escapeKey escapes all but slashes and the unreserved characters.
func escapeKey(key string) string {
	return strings.NewReplacer("+", "%20", "%2F", "/").Replace(url.QueryEscape(key))
}
