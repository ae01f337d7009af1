package cfnwire

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/author/cfntemplate"
)

// layouts mark each line that wiring adds with +, and each that it removes with -.
var layouts = map[string]string{
	"comments and short tags": `
 # top

 Resources:
     R:   # the server
         Properties:
             Tags:
             - {Key: 이름, Value: !Ref Name} # why
               # - {Key: old}
+            UserData:
+              Fn::Base64: |
+                #!/bin/sh
+
+                echo "a: b" # <c>

         # about the type
         Type: AWS::EC2::Instance
+        CreationPolicy:
+          ResourceSignal:
+            Count: 1
+            Timeout: PT15M

 # the end`,
	"old user data": `
 Resources:
   R:
     Type: AWS::EC2::Instance
     CreationPolicy: {ResourceSignal: {Timeout: PT1H}}
     Properties:
-      UserData: !Base64 # first
-        # second
-        Fn::Sub: | # third
-          echo 'old
-
-          # of the script
+      # first
+      # second
+      # third
+      UserData:
+        Fn::Base64: |
+          #!/bin/sh
+
+          echo "a: b" # <c>
       # about the image
       ImageId: it's`,
	"JSON": `
 {
 	"Resources": {
 		"R": {
 			"Type": "AWS::EC2::Instance",
-			"CreationPolicy": {"ResourceSignal": {"Count": "1"}},
+			"CreationPolicy": {"ResourceSignal": {"Count": "1", "Timeout": "PT15M"}},
 			"Properties": {
-				"ImageId": "\/\ud83d\ude80 \" }"
+				"ImageId": "\/\ud83d\ude80 \" }",
+				"UserData": {
+					"Fn::Base64": "#!/bin/sh\n\necho \"a: b\" # <c>\n"
+				}
 			}
 		}
 	}
 }`,
	"flow style": `
 Resources:
   R: {
     Type: AWS::EC2::Instance,
-    Properties: {ImageId: !Ref A,},
+    Properties: {ImageId: !Ref A, "UserData": {"Fn::Base64": "#!/bin/sh\n\necho \"a: b\" # <c>\n"}},
     CreationPolicy: {ResourceSignal: {Timeout: PT1H}} # long
   }`,
}

func side(layout string, drop byte) string {
	var text strings.Builder
	for _, line := range strings.Split(layout, "\n")[1:] {
		if line += " "; line[0] != drop {
			text.WriteString(strings.TrimSuffix(line[1:], " ") + "\n")
		}
	}
	return text.String()
}

func TestLayoutSurvives(t *testing.T) {
	for name, layout := range layouts {
		for _, save := range []func(string) string{
			func(s string) string { return s },
			func(s string) string { return "\ufeff\r\n" + strings.ReplaceAll(s, "\n", "\r\n") },
		} {
			if got, _, _ := mustWire(t, save(side(layout, '+')), signalling("R")); got != save(side(layout, '-')) {
				t.Errorf("%s: got\n%s", name, got)
			}
		}
	}
}

// drawTemplate writes an instance among awkward neighbours, and numbers its comments.
func drawTemplate(t *rapid.T) string {
	step, comments := strings.Repeat(" ", rapid.IntRange(1, 4).Draw(t, "step")), 0
	values := []string{
		"plain", "it's %s", "!Ref 한글 %s", `"a \" # b"`, "'a '' \n\t\t: b'", "long\n\t'words - [here", "", "{}", "!GetAtt [A, B] %s",
		"|\n\ta: 'b\n\n\t# c", "|+ %s\n\ta\n", ">-\n\ta\n\t  b", "!Sub |2\n    a\n  b", "\n- a\n- b: |\n    c\n  d: e", "\n\t%s\n\tA: [a, %s\n\t  \"]\"]",
		"!Base64\n\tFn::Join:\n\t- ''\n\t- - a %s\n\t  - |\n\t    # b", "&x {a: b}", "\"\u2028\t\t\t\t\t\t\t\t\t\t\t\t\"",
	}
	entry := func(key string) string {
		gap := rapid.SampledFrom([]string{"", "", "\n", "%s\n", "\n%s\n\n"}).Draw(t, "gap")
		return gap + key + ": " + strings.ReplaceAll(rapid.SampledFrom(values).Draw(t, key), "\t", step)
	}
	nest := func(key string, entries ...string) string {
		return key + ":" + strings.ReplaceAll("\n"+strings.Join(rapid.Permutation(entries).Draw(t, "order"), "\n"), "\n", "\n"+step)
	}
	properties := []string{entry("A"), entry("'B'"), entry("UserData")}[:rapid.IntRange(1, 3).Draw(t, "properties")]
	text := nest("Resources", nest("R", "Type: "+cfntemplate.Instance, entry("Metadata"), nest("Properties", properties...)), nest("S", "Type: X", entry("C")))
	text = regexp.MustCompile("%s").ReplaceAllStringFunc(text, func(string) string { comments++; return fmt.Sprintf("# note %d.", comments) })
	text += rapid.SampledFrom([]string{"", "\n", "\n\n# end", "\n...\n", "\nOutputs: {}\n"}).Draw(t, "end")
	return strings.ReplaceAll(text, "\n", rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "newline"))
}

// keepsLines reports whether each line of the source is in the result, in order.
func keepsLines(source, wired string) bool {
	rest := strings.Split(strings.ReplaceAll(wired, "\r", ""), "\n")
	for line := range strings.SplitSeq(strings.ReplaceAll(source, "\r", ""), "\n") {
		i := slices.Index(rest, line)
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	return true
}

func TestAnyLayoutIsWired(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		source := drawTemplate(t)
		if _, findings := parse("t", source); findings.HasErrors() {
			t.Skip(findings)
		}
		wired, _, _ := mustWire(t, source, signalling("R"))
		for _, comment := range regexp.MustCompile(`# note \d+\.`).FindAllString(source, -1) {
			if strings.Count(wired, comment) != 1 {
				t.Fatalf("%s is lost or doubled in\n%s\nfrom\n%s", comment, wired, source)
			}
		}
		if !strings.Contains(source, "UserData") && !keepsLines(source, wired) {
			t.Fatalf("lines have changed in\n%s\nfrom\n%s", wired, source)
		}
		if strings.Contains(source, "\r") && strings.Count(wired, "\r\n") != strings.Count(wired, "\n") {
			t.Fatalf("mixed line ends in %q", wired)
		}
	})
}

func TestCorpus(t *testing.T) {
	const folder = "../../../../shared/corpus/templates"
	files, err := os.ReadDir(folder)
	if errors.Is(err, fs.ErrNotExist) {
		t.Skip("the corpus of published templates is not beside this checkout")
	}
	for _, file := range files {
		t.Run(file.Name(), func(t *testing.T) {
			data, _ := os.ReadFile(filepath.Join(folder, file.Name()))
			source, _ := parse("t", string(data))
			launchers := ofType(source.Template, cfntemplate.Instance, cfntemplate.Group)
			if len(launchers) == 0 {
				t.Fatal("nothing to wire")
			}
			for _, launcher := range launchers {
				request := signalling(launcher.ID)
				request.Deadline /= 5
				wired, _, findings := mustWire(t, string(data), request)
				if json.Valid(data) != json.Valid([]byte(wired)) || !strings.Contains(wired, "# <c>") {
					t.Errorf("got\n%s", wired)
				}
				t.Log(findings)
			}
		})
	}
}

func FuzzTemplate(f *testing.F) {
	for _, layout := range layouts {
		f.Add(side(layout, '+'))
	}
	f.Add(resources("T: {TEMPLATE}", "R: {GROUP, Properties: {FROM_T, MinSize: !If [A, 1, 2]}}"))
	f.Add(resources("A: &a {INSTANCE}", "R: {CONDITION, <<: *a}"))
	f.Fuzz(func(t *testing.T, source string) {
		wired, _, findings := Template("t", []byte(source), signalling("R"))
		if slices.ContainsFunc(findings, func(f diag.Finding) bool { return f.Message == "" }) || findings.HasErrors() != (wired == nil) {
			t.Fatalf("%q with %s", wired, findings)
		}
		if wired != nil {
			mustWire(t, source, signalling("R"))
		}
	})
}
