package settings

type Accounts struct{}
type SSH struct{}
type Names struct{}

func readAccounts(value) Accounts { return Accounts{} }
func readSSH(value) SSH           { return SSH{} }
func readNames(value) Names       { return Names{} }
func readTimezone(value) string   { return "" }
