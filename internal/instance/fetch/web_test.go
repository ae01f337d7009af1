package fetch_test

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"strings"
	"testing"
	"testing/synctest"

	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/instance/fetch"
)

// inProcess answers with no network, so that the pauses between attempts take no time.
type inProcess func(w http.ResponseWriter, r *http.Request)

func (serve inProcess) RoundTrip(r *http.Request) (*http.Response, error) {
	recorder := httptest.NewRecorder()
	serve(recorder, r)
	return recorder.Result(), nil
}

func save(t *testing.T, web fetch.Web, address string, serve inProcess) (content string, err error) {
	t.Helper()
	t.Setenv("AWS_ENDPOINT_URL", "")
	t.Setenv("AWS_ENDPOINT_URL_S3", "")
	file, err := os.CreateTemp(t.TempDir(), "")
	if err != nil {
		t.Fatal(err)
	}
	defer file.Close()
	web.URL, _ = url.Parse(address)
	synctest.Test(t, func(t *testing.T) {
		err = web.Save(t.Context(), awsapi.New(awsapi.Config{MetadataEndpoint: "http://127.0.0.1:1", HTTPClient: &http.Client{Transport: serve}}), file)
	})
	data, unread := io.ReadAll(file)
	return string(data), errors.Join(err, unread)
}

func TestWebAttempts(t *testing.T) {
	for _, c := range []struct{ status, times, attempts int }{{404, 4, 5}, {404, 9, 5}, {403, 9, 5}, {500, 9, 5}, {503, 40, 41}} {
		attempts := 0
		content, err := save(t, fetch.Web{}, "https://example.com/a", func(w http.ResponseWriter, _ *http.Request) {
			if attempts++; attempts <= c.times {
				w.WriteHeader(c.status)
			}
			fmt.Fprint(w, "body")
		})
		if arrives := c.attempts > c.times; attempts != c.attempts || arrives != (err == nil) || arrives != (content == "body") {
			t.Errorf("%+v: %d attempts gave %q, %v", c, attempts, content, err)
		}
	}
}

func TestWebChecksTheETagOfS3(t *testing.T) {
	const s3, right, wrong = "https://b.s3.amazonaws.com/a", "9dd4e461268c8034f5c8564e155c67a6", "00000000000000000000000000000000"
	for _, c := range []struct {
		address, tag, encryption string
		fails                    bool
	}{{s3, right, "", false}, {s3, wrong, "AES256", true}, {s3, wrong + "-2", "", false}, {s3, wrong, "aws:kms", false}, {"https://example.com/a", wrong, "", false}} {
		_, err := save(t, fetch.Web{}, c.address, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("ETag", `"`+c.tag+`"`)
			w.Header().Set("X-Amz-Server-Side-Encryption", c.encryption)
			fmt.Fprint(w, "x")
		})
		if c.fails != (err != nil) {
			t.Errorf("%+v gave %v", c, err)
		}
	}
}

func TestWebFollowsABucketToItsRegion(t *testing.T) {
	web := fetch.Web{Keys: credentials.NewStaticCredentialsProvider("id", "key", "")}
	content, err := save(t, web, "https://b.s3.amazonaws.com/a?versionId=7", func(w http.ResponseWriter, r *http.Request) {
		if !strings.Contains(r.Header.Get("Authorization"), "/eu-north-1/s3/") {
			w.Header().Set("X-Amz-Bucket-Region", "eu-north-1")
			w.WriteHeader(http.StatusBadRequest)
		}
		fmt.Fprint(w, r.URL)
	})
	if content != "https://s3.eu-north-1.amazonaws.com/b/a?versionId=7" || err != nil {
		t.Errorf("got %q, %v", content, err)
	}
}

func TestBucket(t *testing.T) {
	for address, want := range map[string]string{
		"b.s3.amazonaws.com/k": "b", "s3.amazonaws.com/b/k": "b", "a.b.s3-us-gov-west-1.amazonaws.com/k": "a.b", "s3-external-1.amazonaws.com/b/k": "b",
		"s3.cn-north-1.amazonaws.com.cn/b/k": "b", "b.s3.dualstack.eu-west-1.amazonaws.com/k": "b",
		"b.s3.amazonaws.com.example.com/k": "", "example.com/b/k": "", "b.s3-website-us-east-1.amazonaws.com/k": "",
	} {
		if u, _ := url.Parse("https://" + address); fetch.Bucket(u) != want {
			t.Errorf("%s is in the bucket %q, want %q", address, fetch.Bucket(u), want)
		}
	}
}
