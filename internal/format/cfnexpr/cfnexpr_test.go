package cfnexpr_test

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/liftoff/liftoff/diag"
	"github.com/liftoff/liftoff/internal/format/cfnexpr"
	"github.com/liftoff/liftoff/internal/format/plan"
	"github.com/liftoff/liftoff/internal/format/yamlx"
)

func parse(text string) (cfnexpr.Expr, diag.Findings) {
	node, findings := yamlx.Parse([]byte(text), yamlx.InFile("spec"))
	if node == nil {
		return cfnexpr.Expr{}, findings
	}
	return cfnexpr.Parse("key", node)
}

func fill(e cfnexpr.Expr, values map[string]string) cfnexpr.Expr {
	return e.Fill(func(e cfnexpr.Expr) (string, bool) {
		value, known := values[e.Name()]
		return value, known
	})
}

var sound = map[string]string{
	`!Ref B`:                             `{"Ref":"B"}`,
	`{sub: "${B.Arn}"}`:                  `{"Fn::GetAtt":["B","Arn"]}`,
	`!GetAtt [B, Endpoint.Address]`:      `{"Fn::GetAtt":["B","Endpoint.Address"]}`,
	`{sub: "${A}/${B}/${!C}"}`:           `{"Fn::Sub":"${!B}/${B}/${!C}"}`,
	`!Sub ["${x}-${B}", {x: !Ref A}]`:    `{"Fn::Sub":"${!B}-${B}"}`,
	`!Join [" ", !Ref List]`:             `"a b"`,
	`!Join [" ", !Ref B]`:                `{"Fn::Join":[" ",{"Ref":"B"}]}`,
	`!Join ["${", [a, {ref: B}]]`:        `{"Fn::Join":["",["a${",{"Ref":"B"}]]}`,
	`!Join [-, [1.10, !ImportValue x]]`:  `{"Fn::Sub":["1.10-${ImportValue1}",{"ImportValue1":{"Fn::ImportValue":"x"}}]}`,
	`!ImportValue {sub: "${Env}-db"}`:    `"db.internal"`,
	`!FindInMap [M, !Ref Env, !Ref B]`:   `{"Fn::FindInMap":["M","prod",{"Ref":"B"}]}`,
	`!If [Off, !Ref B, !Ref Env]`:        `"prod"`,
	`{Fn::If: [C, {Ref: Env}, !Ref B ]}`: `{"Fn::If":["C","prod",{"Ref":"B"}]}`,
}

func TestFillLeavesTheRestToCloudFormation(t *testing.T) {
	values := map[string]string{"A": "${B}", "List": "a, b", "Env": "prod", "ImportValue:prod-db": "db.internal", "If:Off": "false"}
	for text, want := range sound {
		e, findings := parse(text)
		if got := string(fill(e, values).Function().JSON()); findings != nil || got != want {
			t.Errorf("%s gave %s %s, want %s", text, got, findings, want)
		}
	}
}

func TestParseRefuses(t *testing.T) {
	bomb := "!Ref A"
	for range 12 {
		bomb = `!Sub ["` + strings.Repeat("${a}", 50) + `", {a: ` + bomb + ` }]`
	}
	for text, want := range map[string]string{
		`!Select [0, [a]]`: `cannot use the function "Select"`, `!GetAtt A`: "RESOURCE.ATTRIBUTE", `!If [C, a]`: "CONDITION",
		`{sub: "${A"}`: "never closed", `{sub: "${A:-b}"}`: "${!NAME}", `{sub: }`: "Sub in a form", `!Join [a, b]`: "not a list",
		`{Sub: a}`: "write it as {sub:", `!!binary YQ==`: "the tag", `!If [C, [a], b]`: "must be text", bomb: "64 KiB",
	} {
		if _, findings := parse(text); len(findings) != 1 || !strings.Contains(findings[0].Message+findings[0].Hint, want) {
			t.Errorf("%.60s gave %s, want %s", text, findings, want)
		}
	}
}

func TestTextStaysText(t *testing.T) {
	awkward := rapid.Map(rapid.SliceOfN(rapid.SampledFrom([]string{"a", "$", "{", "}", "!", "${", "${B}", "${!B}", "\n", `"`, "é"}), 0, 6),
		func(words []string) string { return strings.Join(words, "") })
	rapid.Check(t, func(t *rapid.T) {
		a, b := awkward.Draw(t, "a"), awkward.Draw(t, "b")
		e, _ := parse(`{sub: "${A}${B}${A}"}`)
		written := fill(e, map[string]string{"A": a}).Function()
		again, findings := cfnexpr.Parse("key", written)
		if got := fill(again, map[string]string{"B": b}); findings != nil || got.Op != cfnexpr.Text || got.Text != a+b+a {
			t.Fatalf("%s gave %q %s", written.JSON(), got, findings)
		}
	})
}

func FuzzParse(f *testing.F) {
	for text := range sound {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		e, findings := parse(text)
		if findings != nil {
			return
		}
		if value := plan.ValueOf(e); value.Pattern() != e.Pattern() || !value.Function().Equal(e.Function()) {
			t.Errorf("%s changes on its way through a plan's value", e)
		}
	})
}
