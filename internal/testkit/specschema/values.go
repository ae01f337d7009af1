package specschema

import "github.com/google/jsonschema-go/jsonschema"

type schema = jsonschema.Schema

func defined(name string) *schema { return &schema{Ref: "#/definitions/" + name} }

func anyOf(choices ...*schema) *schema { return &schema{AnyOf: choices} }

func name() *schema { return &schema{Types: []string{"string", "number"}, MinLength: new(1)} }

// tuple is a list of exactly these items.
func tuple(items ...*schema) *schema {
	return &schema{Type: "array", ItemsArray: items, MinItems: new(len(items)), MaxItems: new(len(items))}
}

func call(function, about string, argument *schema) *schema {
	argument.Description = about
	return closed(map[string]*schema{function: argument}, function)
}

// subText has each ${ closed round a name, or escaped as ${!.
func subText() *schema {
	text := scalar()
	text.Pattern = `^([^$]|\$+[^${]|\$+\{(!|\s*[\w:.-]+\s*\}))*\$*$`
	return text
}

// lookups are the functions that can stand for text or for a list, whichever result names.
func lookups(result string) []*schema {
	const aboutRef = "A parameter, a resource or RESOURCE.ATTRIBUTE, filled by --set or by CloudFormation."
	return []*schema{
		call("ref", aboutRef, name()),
		call("Ref", aboutRef, name()),
		call("Fn::GetAtt", "An attribute of a resource.", anyOf(&schema{Type: "string", Pattern: `^[^.]+\..+$`}, tuple(name(), name()))),
		call("Fn::FindInMap", "A mapping of the template, and two keys.", tuple(defined("value"), defined("value"), defined("value"))),
		call("Fn::If", "A condition of the template, and the values if it holds and if not.", tuple(name(), defined(result), defined(result))),
	}
}

// definitions has what may stand wherever a ref may.
func definitions() map[string]*schema {
	const aboutSub = "Text in which each ${NAME} is a ref. ${!NAME} is the text ${NAME}."
	sub := func() *schema {
		return anyOf(subText(), tuple(scalar(), &schema{Type: "object", AdditionalProperties: defined("value")}))
	}
	return map[string]*schema{
		"value": anyOf(append(append([]*schema{scalar()}, lookups("value")...),
			call("sub", aboutSub, sub()),
			call("Fn::Sub", aboutSub, sub()),
			call("Fn::ImportValue", "The name of another stack's export.", &schema{AllOf: []*schema{defined("value")}, MinLength: new(1)}),
			call("Fn::Join", "A delimiter and a list.", tuple(scalar(), defined("list"))),
		)...),
		"list": anyOf(append(lookups("list"), &schema{Type: "array", Items: defined("value")})...),
	}
}
