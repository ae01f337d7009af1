package lint

import "github.com/liftoff/liftoff/internal/format/userdata"

// TypeTOML is [userdata.TypeTOML].
const TypeTOML = userdata.TypeTOML

// These are the functions of package userdata, which new code calls directly.
var (
	IsBottlerocket   = userdata.IsBottlerocket
	BottlerocketText = userdata.BottlerocketText
)
