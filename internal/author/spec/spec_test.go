package spec_test

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/liftoff/liftoff/internal/author/build"
	"github.com/liftoff/liftoff/internal/author/spec"
)

func TestRefsHaveTheirPlaces(t *testing.T) {
	s := spec.Load("web.yaml", []byte(`version: 1
env: {ref: plain, url: {ref: Address}}
ssh_authorized_keys: [{ref: Key}]
signal:
  handle: {ref: Address}
`))
	var got []string
	for _, ref := range s.Refs() {
		got = append(got, fmt.Sprint(ref.Name, " ", ref.Path, " ", ref.At, " ", ref.NameAt.Column, " ", ref.Kind))
	}
	want := []string{
		fmt.Sprint("Address env.url web.yaml:2:19 30 ", spec.Text),
		fmt.Sprint("Key ssh_authorized_keys[0] web.yaml:3:23 29 ", spec.SSHKey),
		fmt.Sprint("Address signal.handle web.yaml:5:3 17 ", spec.Handle),
	}
	if !slices.Equal(got, want) || len(s.Findings) > 0 || !slices.Equal(spec.Names(s.Refs()), []string{"Address", "Key"}) {
		t.Errorf("got %q and %v", got, s.Findings)
	}
}

func TestBuildingLeavesASpecAsItWasLoaded(t *testing.T) {
	names, _ := filepath.Glob("../../../examples/*/liftoff.yaml")
	if len(names) == 0 {
		t.Fatal("found no examples")
	}
	for _, name := range names {
		data, _ := os.ReadFile(name)
		s, folder := spec.Load(name, data), os.DirFS(filepath.Dir(name))
		first := build.Spec(s, folder, build.Options{}, build.Show)
		build.Spec(s, folder, build.Options{}, build.Defer)
		again := build.Spec(s, folder, build.Options{}, build.Show)
		if first.UserData == nil || !bytes.Equal(first.UserData, again.UserData) || !reflect.DeepEqual(s, spec.Load(name, data)) {
			t.Errorf("%s has changed, or does not build: %v", name, first.Findings.Err())
		}
	}
}
