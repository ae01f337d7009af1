package inspect

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/liftoff/liftoff/internal/format/ec2launch"
)

// describeWindows shows what EC2Launch makes of the user data, since cloud-init never sees it.
func (d *describer) describeWindows(userData []byte) {
	document, findings := ec2launch.Read(userData, d.locate)
	d.Findings = d.Findings[:0]
	d.note(findings...)
	for i := range d.Parts {
		d.Parts[i].Dropped, d.Parts[i].Reason = false, ""
	}
	for _, task := range document.Tasks {
		d.Order = append(d.Order, Action{Stage: stageBoot, Kind: "task", Name: task})
	}
	if len(document.Tasks) > 0 {
		return
	}
	// cmd runs before PowerShell, wherever its tags stand.
	rank := map[ec2launch.Shell]int{ec2launch.PowerShell: 1}
	slices.SortStableFunc(document.Scripts, func(a, b ec2launch.Script) int { return cmp.Compare(rank[a.Shell], rank[b.Shell]) })
	for _, script := range document.Scripts {
		d.Order = append(d.Order, Action{Stage: stageBoot, Kind: "script", Name: string(script.Shell), Detail: fmt.Sprintf("from line %d", script.LineAt(1).Line)})
	}
}
