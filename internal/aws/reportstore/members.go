package reportstore

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/liftoff/liftoff/internal/aws/awsapi"
	"github.com/liftoff/liftoff/internal/base/printable"
	"github.com/liftoff/liftoff/internal/base/wording"
	"github.com/liftoff/liftoff/internal/format/report"
)

// Awaited is what an Auto Scaling group has yet to report. Its JSON is public.
type Awaited struct {
	// Silent has the members with no report, by id, except for those that are leaving.
	Silent []Silent `json:"no_report,omitempty"`
	// Unlaunched is how far the group is below its desired capacity.
	Unlaunched int `json:"not_launched,omitempty"`
}

// Silent is a member of a group that has sent no report, as Auto Scaling describes it.
type Silent struct {
	ID     string        `json:"instance_id"`
	State  string        `json:"lifecycle_state"`
	Origin report.Origin `json:"origin"`
}

// roll is Reader.Group as it stood when a read began.
type roll struct {
	awsapi.Group

	members map[string]bool
}

func (r *reading) callRoll(ctx context.Context) error {
	if r.Group == "" {
		return nil
	}
	var exists bool
	err := retry(ctx, func(ctx context.Context) (err error) {
		r.roll.Group, exists, err = r.pooled.Group(ctx, r.Group)
		return err
	})
	if err != nil {
		return err
	}
	// A rollback deletes the group, and that is when its reports are wanted.
	if !exists {
		region, _ := r.pooled.Region(ctx) // The call above needed it.
		r.notes = append(r.notes, fmt.Sprintf("there is no Auto Scaling group %s in %s now", r.Group, region))
	}
	r.roll.members = map[string]bool{}
	for _, member := range r.roll.Members {
		r.roll.members[member.ID] = true
	}
	return nil
}

func (r *reading) inGroup(found *item) bool {
	return r.Group == "" || r.roll.members[found.Instance] || found.Origin.Group == r.Group || r.mayHaveLeft(found)
}

// mayHaveLeft is true of a failure that cannot be placed. A group ends its failed
// instances, so to leave these out would hide the reports that matter most.
func (r *reading) mayHaveLeft(found *item) bool {
	return r.Group != "" && found.Verdict == report.Failure && found.Origin.Group == "" && !r.roll.members[found.Instance]
}

func (r *reading) awaited() Awaited {
	wanted := bootKind
	if r.Drift {
		wanted = driftKind
	}
	awaited := Awaited{Unlaunched: r.roll.Shortfall()}
	for _, m := range r.roll.Members {
		if r.latest[itemKey{wanted, m.ID}] == nil && !m.Leaving() {
			awaited.Silent = append(awaited.Silent, Silent{m.ID, m.State, report.Origin{
				Group: r.Group, Zone: m.Zone, InstanceType: m.Type, LaunchTemplate: m.LaunchTemplate, LaunchTemplateVersion: m.LaunchTemplateVersion,
			}})
		}
	}
	slices.SortFunc(awaited.Silent, func(a, b Silent) int { return cmp.Compare(a.ID, b.ID) })
	return awaited
}

// cause is empty if nothing is awaited.
func (a Awaited) cause() string {
	switch {
	case len(a.Silent) > 0:
		return "there is no report from " + wording.Count(len(a.Silent), "instance") + " of the group"
	case a.Unlaunched > 0:
		return fmt.Sprintf("the group is %d below its desired capacity", a.Unlaunched)
	}
	return ""
}

func (a Awaited) text() string {
	const mostShown = 50
	if len(a.Silent) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("\nNO REPORT from " + wording.Count(len(a.Silent), "instance") + "\n")
	for _, s := range a.Silent[:min(len(a.Silent), mostShown)] {
		words := []string{s.ID, s.State, s.Origin.Zone, s.Origin.InstanceType}
		if s.Origin.LaunchTemplate != "" {
			words = append(words, s.Origin.LaunchTemplate+" version "+s.Origin.LaunchTemplateVersion)
		}
		out.WriteString("  " + printable.Line(strings.Join(words, "  ")) + "\n")
	}
	if more := len(a.Silent) - mostShown; more > 0 {
		fmt.Fprintf(&out, "  and %d more; --json lists all\n", more)
	}
	return out.String()
}
