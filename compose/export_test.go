package compose

import "reflect"

// SpecType is for the test that generates the JSON Schema.
var SpecType = reflect.TypeFor[spec]()
