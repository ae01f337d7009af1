package awsapi

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/credentials"
	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/internal/format/s3url"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// These are only compared as strings: nothing is dialled.
func TestObjectURLs(t *testing.T) {
	for _, c := range []struct{ region, variable, object, want string }{
		{"eu-west-1", "", "s3://files/a b+c%/é?", "https://files.s3.eu-west-1.amazonaws.com/a%20b%2Bc%25/%C3%A9%3F"},
		{"eu-west-1", "", "s3://my.files/a//../b", "https://s3.eu-west-1.amazonaws.com/my.files/a//../b"},
		{"us-east-1", "", "s3://Old_Files/a", "https://s3.us-east-1.amazonaws.com/Old_Files/a"},
		{"cn-north-1", "", "s3://files/a", "https://files.s3.cn-north-1.amazonaws.com.cn/a"},
		{"us-iso-east-1", "", "s3://files/a", "https://files.s3.us-iso-east-1.c2s.ic.gov/a"},
		{"us-gov-west-1", "AWS_USE_FIPS_ENDPOINT", "s3://files/a", "https://files.s3-fips.us-gov-west-1.amazonaws.com/a"},
		{"eu-west-1", "AWS_USE_DUALSTACK_ENDPOINT", "s3://files/a", "https://files.s3.dualstack.eu-west-1.amazonaws.com/a"},
	} {
		t.Run(c.want, func(t *testing.T) {
			t.Setenv("AWS_ENDPOINT_URL", "")
			if c.variable != "" {
				t.Setenv(c.variable, "true")
			}
			object, _ := s3url.Parse(c.object)
			got, err := New(Config{Region: c.region, MetadataEndpoint: "http://127.0.0.1:1"}).objectURL(t.Context(), object)
			if err != nil || got.String() != c.want {
				t.Errorf("got %v, %v", got, err)
			}
		})
	}
}

func s3Client(t *testing.T, handler http.Handler, region string, keys fakeaws.Credentials) *Client {
	t.Helper()
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return New(Config{
		Region: region, Endpoint: server.URL, MetadataEndpoint: server.URL,
		Credentials: credentials.NewStaticCredentialsProvider(keys.AccessKeyID, keys.SecretAccessKey, ""),
	})
}

func TestAnyKeyInABucketOfAnotherRegion(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{})
	bucket := cloud.CreateBucket("files")
	client := s3Client(t, cloud, "us-west-2", cloud.CreateUser("u", fakeaws.Permission{Action: "s3:*"}))
	rapid.Check(t, func(rt *rapid.T) {
		object := s3url.Object{Bucket: "files", Key: rapid.StringN(1, 20, -1).Draw(rt, "key")}
		if err := client.PutObject(t.Context(), object, []byte(object.Key)); err != nil || string(bucket.Objects()[object.Key]) != object.Key {
			rt.Fatalf("put: %v", err)
		}
		body, err := client.OpenObject(t.Context(), object.String())
		if err != nil {
			rt.Fatal(err)
		}
		defer body.Close()
		if got, err := io.ReadAll(body); err != nil || string(got) != object.Key {
			rt.Fatalf("got %q, %v", got, err)
		}
		if listing, err := client.ListObjects(t.Context(), object, ""); err != nil || listing.Objects[0].Key != object.Key {
			rt.Fatalf("listed %v, %v", listing, err)
		}
	})
	if misdirected := slices.DeleteFunc(cloud.Calls(), func(c fakeaws.Call) bool { return c.Code == "" }); len(misdirected) != 1 {
		t.Errorf("%d calls went to the wrong region, want only the first", len(misdirected))
	}
}

func TestARedirectIsSignedAfresh(t *testing.T) {
	cloud := fakeaws.New(fakeaws.Config{})
	bucket := cloud.CreateBucket("files")
	redirecting := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), cloud.Region()) {
			cloud.ServeHTTP(w, r)
			return
		}
		w.Header().Set("X-Amz-Bucket-Region", cloud.Region())
		http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
	})
	client := s3Client(t, redirecting, "us-west-2", cloud.CreateUser("u", fakeaws.Permission{Action: "s3:PutObject"}))
	if err := client.PutObject(t.Context(), s3url.Object{Bucket: "files", Key: "a"}, []byte("{}")); err != nil || len(bucket.Objects()) != 1 {
		t.Errorf("got %v", err)
	}
	if _, err := client.OpenObject(t.Context(), "s3://files/a"); !Denied(err) || Transient(err) || !strings.Contains(err.Error(), "needs s3:GetObject") {
		t.Errorf("got %v", err)
	}
}
