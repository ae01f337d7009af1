package cfntemplate_test

import (
	"testing"

	"github.com/liftoff/liftoff/internal/author/cfntemplate"
)

func TestAStructureIsEvaluatedAsJSON(t *testing.T) {
	for written, want := range map[string]string{
		`{z: !Sub "${Word}!", a: [1, true, "", null]}`:                   `{"z":"hello!","a":[1,true,"",null]}`,
		`{mode: 000644, version: 1.10}`:                                  `{"mode":"000644","version":"1.10"}`,
		`{a: "is {{resolve:ssm:/p}}"}`:                                   `{"a":"is given"}`,
		`{a: !If [Never, x, {b: !Ref Word}]}`:                            `{"a":{"b":"hello"}}`,
		`{a: !Ref AWS::NoValue, b: [!If [Never, x, !Ref AWS::NoValue]]}`: `{"b":[]}`,
		`{a: !Split [",", "x,y"], b: {"Fn::Base64": hi}}`:                `{"a":["x","y"],"b":"aGk="}`,
		`{a: {"Fn::Transform": {Name: M}, b: c}}`:                        "Fn::Transform",
	} {
		template, findings := cfntemplate.Parse("t", []byte(`Parameters: {Word: {Type: String, Default: hello}}
Conditions: {Never: !Equals [a, b]}
Resources: {R: {Type: T, Metadata: `+written+`}}`))
		if template == nil {
			t.Fatal(findings)
		}
		r := template.Resource("R")
		cases := template.Evaluator(cfntemplate.Inputs{Defaults: true, Values: map[string]string{"{{resolve:ssm:/p}}": "given"}}).AsJSON(r, r.Get("Metadata"))
		got := string(cases[0].Data)
		if cases[0].Gap != nil {
			got = cases[0].Gap.What
		}
		if len(cases) != 1 || got != want {
			t.Errorf("%s gives %d cases and %s, want %s", written, len(cases), got, want)
		}
	}
}
