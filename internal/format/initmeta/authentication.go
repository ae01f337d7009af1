package initmeta

import (
	"strings"

	"github.com/liftoff/liftoff/internal/format/ref"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func (r *reader) authentication(section Entry) (usable []Authentication) {
	if !r.isMapping(rule.InitIgnored, section, "write each entry as NAME: {type: S3, roleName: ROLE}") {
		return nil
	}
	for _, e := range r.entries(section, "") {
		if !r.record(rule.InitIgnored, e, "type", "accessKeyId", "secretKey", "roleName", "buckets", "username", "password", "uris") {
			continue
		}
		if a, ok := r.credentials(e); ok {
			usable = append(usable, a)
		}
	}
	return usable
}

func (r *reader) credentials(e Entry) (a Authentication, usable bool) {
	text := func(key string) string { return r.text(rule.InitIgnored, e.get(key)) }
	a = Authentication{Entry: e, Type: strings.ToLower(text("type"))}
	switch a.Type {
	case S3:
		a.Buckets = r.matches(e.get("buckets"), "list each bucket by its bare name")
		if id, secret := text("accessKeyId"), text("secretKey"); id != "" && secret != "" {
			a.AccessKeyID, a.SecretKey = id, secret
		} else if a.RoleName = text("roleName"); a.RoleName == "" {
			r.ignored(e, "add roleName, with the role of the instance's profile", "has neither a role nor both accessKeyId and secretKey")
			return a, false
		}
	case Basic:
		a.Username, a.Password = text("username"), text("password")
		a.URIs = r.matches(e.get("uris"), "list each as HOST or HOST:PORT, with no scheme or path")
	default:
		if !ref.In(a.Type) {
			r.ignored(e, "write type: S3 or type: basic", "has no type that cfn-init knows")
		}
		return a, false
	}
	return a, true
}

// credentialNames are the keys under AuthenticationKey.
type credentialNames struct {
	list []string
	has  map[string]bool
	open bool
}

func namesIn(authentication *yamlx.Node) credentialNames {
	names := credentialNames{has: map[string]bool{}, open: isUnknown(authentication)}
	if authentication != nil {
		for _, pair := range authentication.Pairs {
			names.list, names.has[pair.Key.Text] = append(names.list, pair.Key.Text), true
		}
	}
	return names
}

func (r *reader) checkCredentials(f File, names credentialNames) {
	if name := f.Authentication; f.Source != "" && name != "" && !names.has[name] && !names.open && !ref.In(name) && r.warnings < maxFindings {
		r.ignored(f.get("authentication"), nameHint(name, names.list), "names no entry of %s", AuthenticationKey)
	}
}

// matches reads the buckets or hosts that an entry applies to.
func (r *reader) matches(e Entry, hint string) []string {
	names := r.texts(rule.InitIgnored, e)
	for _, name := range names {
		if i := strings.IndexAny(name, ",/"); i >= 0 {
			r.report(rule.InitIgnored, e, hint, "has an item with %q in it, which matches no download", name[i:i+1])
		}
	}
	return names
}
