package journal

import (
	"errors"
	"os"
	"reflect"
	"testing"

	"github.com/liftoff/liftoff/internal/format/report"
	"github.com/liftoff/liftoff/internal/instance/host"
)

func TestJournalBelongsToOneInstanceAndOutlivesTheBoot(t *testing.T) {
	h, _ := host.At(t.TempDir())
	saved := New("i-1")
	saved.UserData, saved.Report.Verdict = []byte{0x1f, 0x8b, 0}, report.Failure
	if err := errors.Join(saved.Save(h), saved.MarkCurrent(h), os.RemoveAll(h.Path("/run"))); err != nil {
		t.Fatal(err)
	}

	if j, err := ThisBoot(h); j != nil || err != nil {
		t.Errorf("after a reboot, this boot's journal is %v, %v", j, err)
	}
	if j, err := Load(h, "i-2"); j != nil || err != nil {
		t.Errorf("a clone finds %v, %v", j, err)
	}
	if j, err := Current(h); err != nil || !reflect.DeepEqual(j, saved) {
		t.Errorf("the disk shows %+v, %v", j, err)
	}
	if info, err := os.Stat(h.Path(StoredAt("i-1"))); err != nil || info.Mode().Perm() != 0o600 {
		t.Errorf("the journal's mode is %v, %v", info, err)
	}
}

func TestNewerJournalIsNotMistakenForDamage(t *testing.T) {
	if _, err := Parse([]byte(`{"version":2,"boot":"a new shape"}`)); !errors.Is(err, ErrTooNew) {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"version":1,"report":{"instance_id":"i-1","elapsed_seconds":2,"timeline":[{"name":"a","start_seconds":1,"end_seconds":3}]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if j, err := Parse(data); err == nil && j.Report.Text() == "" {
			t.Error("a journal that was read shows nothing")
		}
	})
}

func TestVerdictOutlivesWhatIsDoneToVar(t *testing.T) {
	for name, c := range map[string]struct {
		stored       func(early []byte) []byte
		keepUserData bool
	}{
		"an early copy": {func(early []byte) []byte { return early }, true},
		"damaged":       {func([]byte) []byte { return []byte(`{"vers`) }, false},
		"emptied":       {nil, false},
	} {
		h, _ := host.At(t.TempDir())
		j := New("i-1")
		j.UserData, j.Identity.Signature = []byte("private"), []byte("private")
		saveErr := j.Save(h)
		early, readErr := h.ReadFile(StoredAt("i-1"))
		j.Report.Verdict = report.Success
		err := errors.Join(saveErr, readErr, j.Save(h), os.RemoveAll(h.Path("/var")))
		if c.stored != nil {
			err = errors.Join(err, h.WriteFile(StoredAt("i-1"), c.stored(early), 0o600))
		}
		got, loadErr := Load(h, "i-1")
		if err = errors.Join(err, loadErr); err != nil {
			t.Fatal(name, err)
		}
		if got.Report.Verdict != report.Success || (string(got.UserData) == "private") != c.keepUserData || got.Abridged == c.keepUserData {
			t.Errorf("%s: got %+v", name, got)
		}
		if spare, _ := read(h, spareAt("i-1")); spare.UserData != nil || spare.Identity.Signature != nil {
			t.Errorf("%s: the spare copy has %+v", name, spare)
		}
		if RestoreMarks(h); !h.Exists(InstanceDir("i-1") + "/settled") {
			t.Errorf("%s: a boothook would take the instance for new", name)
		}
	}
}
