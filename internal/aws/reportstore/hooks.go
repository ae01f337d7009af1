package reportstore

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/report"
)

const maxHooks = 100

// StoredHooks is an instance's results from cfn-hup, and when the store got them.
type StoredHooks struct {
	Instance string        `json:"instance_id"`
	Hooks    []report.Hook `json:"hooks"`
	StoredAt time.Time     `json:"stored_at,omitzero"`
}

// decodeHooks takes a document that is no boot report.
func decodeHooks(document []byte) (hooks report.Hooks, ok bool) {
	err := json.Unmarshal(document, &hooks)
	return hooks, err == nil && hooks.Version == report.Version && hooks.Instance != "" && len(hooks.Hooks) > 0 && len(hooks.Hooks) <= maxHooks
}

// hooksText shows one instance's hooks in full, and of several the failed ones by cause.
func hooksText(all []StoredHooks) string {
	if len(all) == 1 {
		return report.HooksText("cfn-hup on "+all[0].Instance, all[0].Hooks)
	}
	type likeness struct{ name, cause string }
	var order []likeness
	first, instances := map[likeness]report.Hook{}, map[likeness][]string{}
	for _, stored := range all {
		for _, hook := range stored.Hooks {
			if hook.State != report.Failed {
				continue
			}
			key := likeness{hook.Name, particulars().ReplaceAllString(hook.Summary, "*")}
			if instances[key] = append(instances[key], stored.Instance); len(instances[key]) == 1 {
				order, first[key] = append(order, key), hook
			}
		}
	}
	var out strings.Builder
	for _, key := range order {
		title := fmt.Sprintf("cfn-hup on %s: %s", wording.Count(len(instances[key]), "instance"), someOf(instances[key]))
		out.WriteString(report.HooksText(title, []report.Hook{first[key]}))
	}
	return out.String()
}
