package agent

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/journal"
	"github.com/liftoff/liftoff/internal/rehearse/fakeaws"
)

// released returns a file that the first release wrote.
func released(t *testing.T, name string) []byte {
	t.Helper()
	data, err := os.ReadFile(filepath.Join("../../testdata/released/a5f8773", name))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func releasedTrial(t *testing.T, journalFile string) *trial {
	t.Helper()
	r := newTrial(t, fakeaws.InstanceConfig{UserData: released(t, "user-data")})
	if r.write("go", ""); journalFile != "" {
		r.write(journal.StoredAt(r.instance.ID()), string(released(t, journalFile)))
	}
	return r
}

func TestReleasedUserDataRuns(t *testing.T) {
	r := releasedTrial(t, "")
	r.want(report.Success)
	r.wantFile("first", "web\n")
}

func TestReleasedJournalResumes(t *testing.T) {
	r := releasedTrial(t, "journal-in-a-step.json")
	r.want(report.Success)
	r.wantFile("first", "")
	r.wantFile("second", "web\n")
}

func TestReleasedVerdictStands(t *testing.T) {
	r := releasedTrial(t, "journal-settled.json")
	var want report.Report
	decoder := json.NewDecoder(bytes.NewReader(released(t, "report.json")))
	decoder.DisallowUnknownFields()
	r.must(decoder.Decode(&want))
	if got := r.run(); !reflect.DeepEqual(got, want) || len(r.stack.Signals()) > 0 {
		t.Errorf("the stack got %+v after\n%s", r.stack.Signals(), got.Text())
	}
	r.wantFile("second", "")
}
