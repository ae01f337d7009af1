package cfninit

import (
	"archive/tar"
	"bytes"
	"io"
	"log/slog"
	"net/http"
	"testing"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/format/initmeta"
	"github.com/liftoff/liftoff/internal/instance/cfnlog"
	"github.com/liftoff/liftoff/internal/instance/files"
	"github.com/liftoff/liftoff/internal/instance/host"
)

// tarOfNames answers any request with a tar of empty members, and uses no network.
type tarOfNames []string

func (names tarOfNames) RoundTrip(*http.Request) (*http.Response, error) {
	var body bytes.Buffer
	archive := tar.NewWriter(&body)
	for _, name := range names {
		if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o755}); err != nil {
			return nil, err
		}
	}
	return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(&body)}, archive.Close()
}

func TestOnlyGitHubArchivesLoseTheirTopFolder(t *testing.T) {
	for _, c := range []struct {
		url   string
		names tarOfNames
		want  string
	}{
		{"https://github.com/o/app/tarball/main", tarOfNames{"top/", "top/top/a"}, "/app/top/a"},
		{"https://github.com/o/app/zipball/main", tarOfNames{"top/a"}, "/app/a"},
		{"https://github.com/o/app/tarball/main", tarOfNames{"top/a", "beside"}, "/app/top/a"},
		{"https://github.com/o/app/archive/main.tar.gz", tarOfNames{"top/a"}, "/app/top/a"},
		{"https://example.com/o/app/tarball/main", tarOfNames{"top/a"}, "/app/top/a"},
	} {
		h := host.Host{Root: t.TempDir()}
		log := cfnlog.Open(h.Path(cfnlog.Init), 0o600, slog.LevelInfo)
		client := awsapi.New(awsapi.Config{MetadataEndpoint: "http://127.0.0.1:1", HTTPClient: &http.Client{Transport: c.names}})
		r := run{Build: Build{Host: h, Log: log, AWS: client}, metadata: &initmeta.Metadata{}, tools: host.Toolbox{Host: h}}
		if err := r.unpackSource(t.Context(), initmeta.Source{Entry: initmeta.Entry{Name: "/app"}, URL: c.url}, &files.Members{}); err != nil || !h.Exists(c.want) {
			t.Errorf("%+v gave %v and %v", c, err, h.List("/app"))
		}
		log.Close()
	}
}
