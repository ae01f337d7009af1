package boot

import (
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
)

func TestCloneOfAFailedBuilderSignalsItsOwnStack(t *testing.T) {
	builder := judged("#!/bin/sh\necho builder >>/srv/ran; exit 3\n").boot(t, onOne(t))
	builder.wantVerdict(report.Failure, "status 3")
	clone := builder.clone(judged("#!/bin/sh\necho clone >>/srv/ran\n"))
	clone.wantVerdict(report.Success)
	clone.wantFile("/srv/ran", "builder\nclone\n")
	if signals := builder.stack.Signals(); len(signals) != 1 {
		t.Errorf("the builder's stack got %+v", signals)
	}
}
