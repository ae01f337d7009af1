// Package mistakes holds lint to the mistakes that people commonly make.
//
// Each kind of mistake is one archive in testdata, with at least three spellings
// of it and a twin, which differs only in being correct. The text above the files
// gives the commands to run among them, and under each what it must find:
//
//	# A comment.
//	lint boot.sh
//		boot.sh:3 warning unset-variable: part of the message ... part of the hint
//	lint --target eks-managed twin.sh
//
// Every error and warning must be listed, and a note may be. A finding about a
// whole file has no line, and the colon and words after the rule are optional.
// Words that start with ! must not be said.
//
// Each command is run again on the files as Windows saves them, and must find the
// same. Where that rightly changes the result, as CRLF does for a bare script,
// the line "differs crlf bom utf16", or some of those, goes under the command.
// A name that ends in .base64 is written decoded, without that ending, and is
// never saved in another way.
package mistakes
