package settings

type File struct{}
type Packages struct{}
type Certificates struct{}

func readFiles(value) []File              { return nil }
func readPackages(value) Packages         { return Packages{} }
func readCertificates(value) Certificates { return Certificates{} }
func readFinalMessage(value) string       { return "" }
