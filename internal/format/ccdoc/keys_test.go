package ccdoc

import (
	"bytes"
	_ "embed"
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/liftoff/liftoff/internal/format/rule"
	"github.com/liftoff/liftoff/internal/format/yamlx"
	"github.com/liftoff/liftoff/internal/rehearse/container"
	"github.com/liftoff/liftoff/internal/testkit/guesttest"
)

//go:embed testdata/validator.py
var validatorScript string

// validatorKeys has the JSON types that cloud-init takes, by path and key.
func validatorKeys(t *testing.T, image container.Image, paths []string) map[string]map[string][]string {
	request, _ := json.Marshal(paths)
	var stderr strings.Builder
	cmd := guesttest.Command(t, image, "python3", "-c", validatorScript)
	cmd.Stdin, cmd.Stderr = bytes.NewReader(request), &stderr
	response, err := cmd.Output()
	var keys map[string]map[string][]string
	if err != nil || json.Unmarshal(response, &keys) != nil || len(keys[""]) < 80 {
		t.Fatalf("%v: %s\n%s", err, response, stderr.String())
	}
	return keys
}

func TestKeyTableAgreesWithTheRealValidator(t *testing.T) {
	named := map[string]forms{"string": textForm, "boolean": boolForm, "integer": intForm, "array": listForm, "object": mapForm}
	confirmed := map[string]forms{}
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		for under, keys := range validatorKeys(t, image, slices.Sorted(maps.Keys(knownKeys()))) {
			for key, types := range keys {
				name := asRead(under, key)
				path := yamlx.Join(under, name)
				var theirs forms
				for _, jsonType := range types {
					theirs |= named[jsonType]
				}
				ours, known := knownKeys()[under][name]
				if confirmed[path] |= theirs; !known && under != yumRepo {
					t.Errorf("cloud-init knows %s, and we do not", path)
				} else if known && theirs&^ours != 0 {
					t.Errorf("%s: cloud-init takes %s, and we only %s", path, theirs, ours)
				}
			}
		}
	})
	for under, keys := range knownKeys() {
		for name, ours := range keys {
			path := yamlx.Join(under, name)
			// Rows of any form are of keys that the validator leaves out. It has ssh_keys
			// as a pattern, rpi is newer than both, and the module takes 0644 unquoted.
			beyond := ours == anyForm || under == "ssh_keys" || path == "rpi" || path == "write_files.permissions"
			if theirs, known := confirmed[path]; !beyond && theirs != ours {
				t.Errorf("%s: we take %s; known to a validator: %t, as %s", path, ours, known, theirs)
			}
		}
	}
}

func TestNoNestedKeyOfTheRealValidatorIsMisplaced(t *testing.T) {
	samples := map[string]string{"string": "a", "boolean": "true", "integer": "1", "array": "[a]", "object": "{a: b}"}
	guesttest.EachImage(t, func(t *testing.T, image container.Image) {
		for under, keys := range validatorKeys(t, image, append(slices.Sorted(maps.Keys(knownKeys()[""])), "")) {
			for key, types := range keys {
				for _, jsonType := range types {
					text := under + ": {" + key + ": " + samples[jsonType] + "}"
					config, _ := Parse(Source{Text: []byte(text)})
					if found := Check(config).String(); strings.Contains(found, rule.MisplacedKey.ID) {
						t.Errorf("%s gives %s", text, found)
					}
				}
			}
		}
	})
}

func TestEveryKeyOfAModuleIsKnown(t *testing.T) {
	for _, m := range modules {
		for key := range strings.FieldsSeq(m.keys) {
			if knownKeys()[""][key] == 0 {
				t.Errorf("%s has the unknown key %s", m.names, key)
			}
		}
	}
}
