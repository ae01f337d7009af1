package script

import "mvdan.cc/sh/v3/syntax"

// checkCommands applies the rules about particular programs.
func (c *checker) checkCommands(*syntax.File) {}
