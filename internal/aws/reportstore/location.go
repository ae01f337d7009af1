package reportstore

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/liftoff/liftoff/internal/format/s3url"
)

// Location is a store to read: a log group, a prefix in S3, or one report there.
type Location struct {
	logGroup string
	object   s3url.Object
}

// ParseLocation reads s3://bucket/prefix, s3://bucket/report.json, /a/log/group or logs:NAME.
func ParseLocation(text string) (Location, error) {
	if strings.HasPrefix(strings.ToLower(text), "s3:") {
		object, err := s3url.Parse(text)
		return Location{object: object}, err
	}
	group, marked := strings.CutPrefix(text, "logs:")
	if valid, _ := regexp.MatchString(`^[\w./#-]+$`, group); !valid || !marked && !strings.HasPrefix(group, "/") {
		return Location{}, fmt.Errorf("%q is not a report store: give s3://bucket/prefix, a log group such as /boot/web, or logs:NAME", text)
	}
	return Location{logGroup: group}, nil
}

// IsLogGroup tells CloudWatch Logs from S3.
func (l Location) IsLogGroup() bool { return l.logGroup != "" }

// IsOneReport tells a report's own URL from a place that holds many.
func (l Location) IsOneReport() bool { return strings.HasSuffix(l.object.Key, reportSuffix) }

// IsOneDrift is IsOneReport for a result of liftoff verify.
func (l Location) IsOneDrift() bool { return strings.HasSuffix(l.object.Key, driftSuffix+reportSuffix) }

func (l Location) String() string {
	if l.IsLogGroup() {
		return "log group " + l.logGroup
	}
	return l.object.String()
}
