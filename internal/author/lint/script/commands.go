package script

// checkCommands applies the rules about particular programs.
func (c *checker) checkCommands(run *commandRun) {
	c.checkDistribution(run)
	c.checkConffiles(run)
	for _, call := range run.calls {
		c.checkMetadataCall(call, run)
		c.checkSwitchOfUser(call)
	}
	c.checkEndless(run)
}

// mentionedAnywhere searches this script and the user data around it.
func (c *checker) mentionedAnywhere(texts ...string) bool {
	for _, text := range texts {
		if c.mentions(text) || c.Whole.mentions(text) {
			return true
		}
	}
	return false
}
