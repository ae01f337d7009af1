package lint

import (
	"maps"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/author/nodeconfig"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/rule"
)

const settingsTables = "autoscaling aws boot bootstrap-commands bootstrap-containers cloudformation container-registry container-runtime " +
	"dns ecs host-containers kernel kubernetes metrics motd network ntp oci-defaults oci-hooks pki updates"

// kubernetesSettings has the common keys of settings.kubernetes, by what they take.
var kubernetesSettings = []struct {
	shape, keys string
	takes       func(value any) bool
}{
	{"text in quotes", "cluster-name api-server cluster-certificate cluster-domain container-log-max-size cpu-manager-policy " +
		"topology-manager-policy topology-manager-scope shutdown-grace-period shutdown-grace-period-for-critical-pods", is[string]},
	{"a whole number without quotes", "max-pods pod-pids-limit container-log-max-files eviction-max-pod-grace-period " +
		"kube-api-qps kube-api-burst registry-qps registry-burst", is[int64]},
	{"text or a list", "cluster-dns-ip", func(value any) bool { return is[string](value) || is[[]any](value) }},
	{"a table", "node-labels node-taints", is[nodeconfig.Table]},
	{"a table of text, with keys and values in quotes", "kube-reserved system-reserved eviction-hard eviction-soft eviction-soft-grace-period", isTableOfText},
}

func is[T any](value any) bool {
	_, matches := value.(T)
	return matches
}

func isTableOfText(value any) bool {
	table, isTable := value.(nodeconfig.Table)
	return isTable && !slices.ContainsFunc(slices.Collect(maps.Values(table)), func(member any) bool { return !is[string](member) })
}

func (b *bottlerocket) checkSettings(document, settings, kubernetes nodeconfig.Table) {
	b.checkSpelling(document, []string{"settings"})
	b.checkSpelling(settings, strings.Fields(settingsTables))
	var known []string
	for _, group := range kubernetesSettings {
		for key := range strings.FieldsSeq(group.keys) {
			known = append(known, key)
			if value, given := kubernetes[key]; given && !group.takes(value) {
				b.add(rule.InvalidBottlerocket.At(b.at(key), "write "+group.shape, "Bottlerocket refuses this type of value for %s", key))
			}
		}
	}
	b.checkSpelling(kubernetes, known)
}

// checkSpelling only warns of a near miss, since Bottlerocket has more keys than are known here.
func (b *bottlerocket) checkSpelling(table nodeconfig.Table, known []string) {
	bare := strings.NewReplacer("-", "", "_", "").Replace
	for _, key := range slices.Sorted(maps.Keys(table)) {
		if i := slices.IndexFunc(known, func(name string) bool { return strings.EqualFold(bare(name), bare(key)) }); i < 0 {
			if meant := wording.Closest(key, known); meant != "" {
				b.add(rule.InvalidBottlerocket.AsWarning().At(b.at(key), `did you mean "`+meant+`"?`, "liftoff knows no Bottlerocket setting %q", key))
			}
		} else if known[i] != key {
			b.add(rule.InvalidBottlerocket.At(b.at(key), "write "+known[i], "Bottlerocket has no setting %q", key))
		}
	}
}
