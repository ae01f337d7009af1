package fakeaws

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	tokenHeader    = "X-Aws-Ec2-Metadata-Token"
	tokenTTLHeader = "X-Aws-Ec2-Metadata-Token-Ttl-Seconds"
	maxTokenTTL    = 21600
)

func (c *Cloud) routeIMDS(r *request) (operation, bool) {
	item, ok := strings.CutPrefix(r.URL.Path, "/latest/")
	return operation{
		service: IMDS,
		action:  r.URL.Path,
		refuse:  imdsError,
		run: func() reply {
			switch {
			case r.instance == nil:
				return imdsStatus(http.StatusForbidden)
			case item == "api/token":
				return r.instance.issueToken(r)
			default:
				return r.instance.readMetadata(r, item)
			}
		},
	}, ok
}

// ExpireTokens ends every IMDS session of the instance.
func (i *Instance) ExpireTokens() {
	i.cloud.mu.Lock()
	defer i.cloud.mu.Unlock()
	clear(i.tokens)
}

func (i *Instance) issueToken(r *request) reply {
	ttl, err := strconv.Atoi(r.Header.Get(tokenTTLHeader))
	switch {
	case r.Method != http.MethodPut:
		return imdsStatus(http.StatusMethodNotAllowed)
	case len(r.Header.Values("X-Forwarded-For")) > 0:
		return imdsStatus(http.StatusForbidden)
	case err != nil || ttl < 1 || ttl > maxTokenTTL:
		return imdsStatus(http.StatusBadRequest)
	}
	token := rand.Text()
	i.tokens[token] = time.Now().Add(time.Duration(ttl) * time.Second)
	answer := textReply(http.StatusOK, token)
	answer.header.Set(tokenTTLHeader, strconv.Itoa(ttl))
	return answer
}

func (i *Instance) readMetadata(r *request, item string) reply {
	if !time.Now().Before(i.tokens[r.Header.Get(tokenHeader)]) {
		return imdsStatus(http.StatusUnauthorized)
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return imdsStatus(http.StatusMethodNotAllowed)
	}
	value, ok := i.metadata()[strings.TrimSuffix(item, "/")]
	if !ok {
		return imdsStatus(http.StatusNotFound)
	}
	return textReply(http.StatusOK, value)
}

// metadata returns every item by its path under /latest/.
func (i *Instance) metadata() map[string]string {
	partition, domain := i.cloud.partition()
	items := map[string]string{
		"dynamic/instance-identity/document":    i.document,
		"dynamic/instance-identity/signature":   foldLines(i.signature, 76),
		"meta-data/instance-id":                 i.config.ID,
		"meta-data/ami-launch-index":            "0",
		"meta-data/local-hostname":              Hostname,
		"meta-data/placement/region":            i.cloud.region,
		"meta-data/placement/availability-zone": i.cloud.region + "a",
		"meta-data/services/domain":             domain,
		"meta-data/services/partition":          partition,
	}
	if len(i.config.UserData) > 0 {
		items["user-data"] = string(i.config.UserData)
	}
	if i.config.PublicKey != "" {
		items["meta-data/public-keys"] = "0=launch"
		items["meta-data/public-keys/0/openssh-key"] = i.config.PublicKey + "\n"
	}
	if i.config.TagsInMetadata {
		items["meta-data/tags/instance"] = strings.Join(slices.Sorted(maps.Keys(i.config.Tags)), "\n")
		for key, value := range i.config.Tags {
			items["meta-data/tags/instance/"+key] = value
		}
	}
	if i.lifecycle.Target != "" {
		items["meta-data/autoscaling/target-lifecycle-state"] = i.lifecycle.Target
	}
	if role := i.config.Role; role != nil {
		items["meta-data/iam/security-credentials"] = role.Name
		items["meta-data/iam/security-credentials/"+role.Name] = credentialsDocument(i.credentials)
	}
	return items
}

func credentialsDocument(c Credentials) string {
	now := time.Now().UTC()
	return fmt.Sprintf(`{
  "Code" : "Success",
  "LastUpdated" : %q,
  "Type" : "AWS-HMAC",
  "AccessKeyId" : %q,
  "SecretAccessKey" : %q,
  "Token" : %q,
  "Expiration" : %q
}`, now.Format(time.RFC3339), c.AccessKeyID, c.SecretAccessKey, c.SessionToken, now.Add(6*time.Hour).Format(time.RFC3339))
}

func foldLines(text string, width int) string {
	var lines []string
	for line := range slices.Chunk([]byte(text), width) {
		lines = append(lines, string(line))
	}
	return strings.Join(lines, "\n")
}

func imdsError(e *apiError) reply {
	if e.code == codeThrottling {
		return imdsStatus(http.StatusTooManyRequests)
	}
	return imdsStatus(e.status)
}

func imdsStatus(status int) reply { return textReply(status, http.StatusText(status)) }

func textReply(status int, text string) reply {
	return reply{status: status, header: http.Header{"Content-Type": {"text/plain"}}, body: []byte(text)}
}
