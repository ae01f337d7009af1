package fakeaws

import (
	"crypto/rand"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"
)

const (
	tokenHeader    = "X-Aws-Ec2-Metadata-Token"
	tokenTTLHeader = "X-Aws-Ec2-Metadata-Token-Ttl-Seconds"
	tokenItem      = "api/token"
	maxTokenTTL    = 21600
)

// imdsVersion begins every path. All versions serve the same items.
var imdsVersion = regexp.MustCompile(`^/(latest|\d{4}-\d\d-\d\d)/`)

func imdsItem(path string) (item string, ok bool) {
	version := imdsVersion.FindString(path)
	return path[len(version):], version != ""
}

func (c *Cloud) routeIMDS(r *request) (operation, bool) {
	item, ok := imdsItem(r.URL.Path)
	return operation{
		service: IMDS,
		action:  r.URL.Path,
		refuse:  imdsError,
		run: func() reply {
			switch {
			case r.instance == nil:
				return imdsStatus(http.StatusForbidden)
			case item == tokenItem:
				return r.instance.issueToken(r.Request)
			case !time.Now().Before(r.instance.tokens[r.Header.Get(tokenHeader)]):
				return imdsStatus(http.StatusUnauthorized)
			default:
				return r.instance.readMetadata(r.Request, item)
			}
		},
	}, ok
}

// ServeDatasource is IMDS for cloud-init alone, which asks for a token only on AWS
// hardware. It needs none, and its requests are neither recorded nor struck by
// faults, so that Calls and Inject are about the code under test.
func (i *Instance) ServeDatasource(w http.ResponseWriter, r *http.Request) {
	answer := imdsStatus(http.StatusNotFound)
	i.cloud.mu.Lock()
	if item, ok := imdsItem(r.URL.Path); item == tokenItem {
		answer = i.issueToken(r)
	} else if ok {
		answer = i.readMetadata(r, item)
	}
	i.cloud.mu.Unlock()
	maps.Copy(w.Header(), answer.header)
	w.WriteHeader(answer.status)
	_, _ = w.Write(answer.body) // A client that has left is its own concern.
}

// ExpireTokens ends every IMDS session of the instance.
func (i *Instance) ExpireTokens() {
	i.cloud.mu.Lock()
	defer i.cloud.mu.Unlock()
	clear(i.tokens)
}

func (i *Instance) issueToken(r *http.Request) reply {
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

func (i *Instance) readMetadata(r *http.Request, item string) reply {
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		return imdsStatus(http.StatusMethodNotAllowed)
	}
	items, item := i.metadata(), strings.TrimSuffix(item, "/")
	if value, ok := items[item]; ok {
		return textReply(http.StatusOK, value)
	}
	if names := listFolder(items, item); len(names) > 0 {
		return textReply(http.StatusOK, strings.Join(names, "\n"))
	}
	return imdsStatus(http.StatusNotFound)
}

// listFolder returns the names in a folder. That of a further folder ends in a slash.
func listFolder(items map[string]string, folder string) []string {
	entries := map[string]string{}
	for path := range items {
		rest, ok := strings.CutPrefix(path, folder+"/")
		if name, _, isFolder := strings.Cut(rest, "/"); ok && isFolder {
			entries[name] = name + "/"
		} else if ok && entries[name] == "" {
			entries[name] = name
		}
	}
	return slices.Sorted(maps.Values(entries))
}

// metadata returns every item by its path under a version.
func (i *Instance) metadata() map[string]string {
	const (
		address = "10.0.0.10"
		mac     = "02:00:0a:00:00:0a"
		card    = "meta-data/network/interfaces/macs/" + mac
	)
	partition, domain := i.cloud.partition()
	items := map[string]string{
		"dynamic/instance-identity/document":    i.document,
		"dynamic/instance-identity/signature":   foldLines(i.signature, 76),
		"meta-data/instance-id":                 i.config.ID,
		"meta-data/ami-id":                      i.config.Image,
		"meta-data/instance-type":               i.config.Type,
		"meta-data/hostname":                    Hostname,
		"meta-data/local-ipv4":                  address,
		"meta-data/mac":                         mac,
		card + "/device-number":                 "0",
		card + "/vpc-id":                        "vpc-0123456789abcdef0",
		"meta-data/ami-launch-index":            "0",
		"meta-data/local-hostname":              Hostname,
		"meta-data/placement/region":            i.cloud.region,
		"meta-data/placement/availability-zone": i.config.Zone,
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
