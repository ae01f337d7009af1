//go:build linux

package cloudinit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/base/lazyregexp"
	"github.com/liftoff/liftoff/internal/base/logtail"
	"github.com/liftoff/liftoff/internal/base/redact"
	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/userdata"
	"github.com/liftoff/liftoff/mime"
)

// unloadableYAML is logged for a part, for an archive and for the image's own files.
const unloadableYAML = "Failed loading yaml blob"

var (
	mergeWarning     = lazyregexp.New(`^Failed at merging in cloud config part from ([^:\n]*)`)
	yamlLineWarning  = lazyregexp.New(`^` + unloadableYAML + `\. Invalid format at line (\d+)`)
	handlerWarning   = lazyregexp.New(`^Failed calling handler .* \([^,]*, (.*), \d+\) with frequency`)
	templateWarning  = lazyregexp.New(`^Ignoring jinja template for (.*?)(?:: |\. )`)
	variablesWarning = lazyregexp.New(`^Could not render jinja template variables in file '(.*?)': `)
	unhandledWarning = lazyregexp.New(`^Unhandled (?:non-multipart|unknown content-type) \(([^)]*)\)`)
	// These come beside a record that says more.
	echoWarning   = lazyregexp.New(`^(?:Failed to run (?:bootcmd )?module|Boothooks script |failed stage |Used fallback datasource|Unexpected failure parsing userdata)`)
	schemaWarning = lazyregexp.New(`^(?:Invalid cloud-config provided|Invalid config|[\w-]+ failed schema validation)`)
)

// judgeWarning fails only the warnings that are known to mean a loss. A warning
// may quote the user data, so no summary has more of one than its gist.
func (w *Watcher) judgeWarning(e event) []report.Finding {
	if found, aboutPart := w.judgePartWarning(e); aboutPart {
		return found
	}
	switch key := w.keyGivenUp(e); {
	case key != "":
		return loss(rule.ModuleWarning, e, "cloud-init did not do all that %s asks for: %s", key, gist(e.text))
	case echoWarning().MatchString(e.text):
		return nil
	case schemaWarning().MatchString(e.text):
		return []report.Finding{note("cloud-init's validator has complaints (see cloud-init schema --system)")}
	case strings.HasPrefix(e.text, unloadableYAML):
		return []report.Finding{note("cloud-init met YAML that it could not load" + seeLog)}
	case e.module != "":
		return []report.Finding{note("cloud-init's " + e.module + " module warned: " + gist(e.text) + seeLog)}
	}
	return []report.Finding{note("cloud-init warned: " + gist(e.text) + seeLog)}
}

func (w *Watcher) judgePartWarning(e event) (found []report.Finding, aboutPart bool) {
	if m := mergeWarning().FindStringSubmatch(e.text); m != nil {
		return w.judgeUnmerged(mime.CleanName(m[1]), e), true
	} else if m := handlerWarning().FindStringSubmatch(e.text); m != nil {
		return w.lostPart(mime.CleanName(m[1]), e, "its handler failed"), true
	} else if m := templateWarning().FindStringSubmatch(e.text); m != nil {
		return w.lostPart(mime.CleanName(m[1]), e, "its Jinja template cannot be rendered, or yields no script or cloud-config"), true
	} else if m := variablesWarning().FindStringSubmatch(e.text); m != nil {
		found = loss(rule.PartGarbled, e, "the Jinja template %s uses a variable that does not exist", mime.CleanName(m[1]))
		found[0].LastOutput = firstLine(e.text)
		return found, true
	} else if m := unhandledWarning().FindStringSubmatch(e.text); m != nil {
		return w.judgeUnhandled(m[1], e), true
	}
	switch {
	case strings.HasPrefix(e.text, "Failed at registering python file"):
		return loss(rule.PartDropped, e, "cloud-init could not load a part handler"), true
	case strings.HasPrefix(e.text, "Failed to finalize handler"):
		return loss(rule.PartDropped, e, "cloud-init could not store the parts that it had read"), true
	case strings.HasPrefix(e.text, "Boothooks unknown error"):
		return loss(rule.BoothookFailed, e, "cloud-init could not run a boothook"), true
	case e.file == "user_data.py":
		// Some distributions only warn where others give up.
		return loss(rule.PartDropped, e, "cloud-init could not fetch an #include or unpack a part"), true
	}
	return nil, false
}

// judgeUnmerged goes by the record before, since cloud-init says the same of a
// part that is empty and of one that it cannot load.
func (w *Watcher) judgeUnmerged(name string, e event) []report.Finding {
	switch {
	case strings.HasPrefix(e.previous, unloadableYAML):
		why := "it is not a valid YAML mapping"
		if m := yamlLineWarning().FindStringSubmatch(e.previous); m != nil {
			why = "invalid YAML at or after its line " + m[1]
		}
		e.text = e.previous
		return w.lostPart(name, e, why)
	case strings.HasPrefix(e.previous, "loaded blob returned None"), strings.HasSuffix(e.text, ": empty cloud config"):
		return []report.Finding{note("the cloud-config " + name + " is empty, or only comments")}
	}
	return w.lostPart(name, e, "it could not be merged; check its merge rule or JSON patch")
}

// judgeUnhandled is for what our own reading has not accounted for, such as user
// data that is still base64. That reading also tells a foreign type from a slip.
func (w *Watcher) judgeUnhandled(mediaType string, e event) []report.Finding {
	expected := slices.ContainsFunc(w.parts, func(p mime.Part) bool {
		return p.Type == "text/plain" || p.Type == mime.TypeNodeConfig && p.DeclaredType == ""
	})
	if mediaType != "text/plain" && mediaType != "text/x-not-multipart" || expected || slices.ContainsFunc(w.problems, isError) {
		return nil
	}
	return loss(rule.PartDropped, e, "cloud-init ignored user data whose first line does not say what it is; is it still base64?")
}

// lostPart is silent where our own reading has told of the loss, so that one
// fault has one rule id to allow.
func (w *Watcher) lostPart(name string, e event, why string) []report.Finding {
	if slices.ContainsFunc(w.parts, func(p mime.Part) bool { return p.Name == name && p.Dropped && !userdata.AsksForNothing(p) }) {
		return nil
	}
	return loss(rule.PartDropped, e, "cloud-init dropped %s of the user data: %s", name, why)
}

func isError(p mime.Problem) bool { return p.Severity == diag.Error }

func loss(broken rule.Rule, e event, format string, args ...any) []report.Finding {
	return []report.Finding{{Rule: broken.ID, Summary: fmt.Sprintf(format, args...), LogTail: logtail.Lines(redact.URLs(e.text))}}
}

func (w *Watcher) loggedUnloadableYAML() bool {
	return slices.ContainsFunc(w.ownHistory().events, func(e event) bool { return strings.HasPrefix(e.text, unloadableYAML) })
}

// givingUp has the warnings by which a module skips what a key asks for, and
// then reports success. Each is a set of phrases, separated by |.
var givingUp = [...]struct{ module, key, phrases string }{
	{"write_files", "write_files", "No path provided|No content could be loaded|Undecodable permissions|Unknown encoding type"},
	{"disk_setup", "disk_setup", "Failed partitioning operation|Invalid disk definition|entry in disk_setup not a dict"},
	{"disk_setup", "fs_setup", "Failed during filesystem operation|Invalid file system definition|Cannot create fstype|" +
		"Device is not known|Failed to find device|is not a block device"},
	{"mounts", "mounts", "Mount option|Failed to make|FAIL:mount"},
	{"mounts", "swap", "failed to setup swap|swap config was not a dict|FAIL:swapon"},
	{"growpart", "growpart", "Failed: growpart|Failed growpart|was not a dict"},
	{"runcmd", "runcmd", "Failed to shellify"},
	{"users_groups", "users", "Format for 'users' key|detected for 'ssh_authorized_keys'|Invalid doas rule"},
	{"ssh", "ssh_authorized_keys", "Applying SSH credentials failed"},
	{"ssh", "ssh_keys", "ssh_keys entry"},
	{"ssh_import_id", "ssh_import_id", "ssh-import-id is not installed|Unable to import SSH ids"},
	{"set_passwords", "password", "No default or defined user"},
	{"set_passwords", "ssh_pwauth", "Unrecognized value"},
	{"apt_configure", "apt", "Failed to apply proxy|failed to add"},
	{"yum_add_repo", "yum_repos", "skipping"},
	{"rsyslog", "rsyslog", "has an empty filename|No 'content' entry|Failed to write to|failed loading remote"},
	{"resolv_conf", "resolv_conf", "No template found"},
	{"phone_home", "phone_home", "Failed to post phone home|no 'url' found"},
	{"power_state_change", "power_state", "Not performing power state change|failed to get cmdline"},
}

// keyGivenUp returns the key in the user's own config that a warning gives up on.
func (w *Watcher) keyGivenUp(e event) string {
	module := strings.TrimSuffix(e.module, "_deferred")
	for _, row := range givingUp {
		if row.module == module && slices.ContainsFunc(strings.Split(row.phrases, "|"), func(phrase string) bool { return strings.Contains(e.text, phrase) }) &&
			slices.Contains(w.userConfig().Keys(), row.key) {
			return row.key
		}
	}
	return ""
}
