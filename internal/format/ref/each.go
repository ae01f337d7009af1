package ref

// Words lists each word in the text, with any repeats.
func Words(text string) []string { return word().FindAllString(text, -1) }

// ReplaceFunc puts what a function makes of each word in its place.
func ReplaceFunc(text string, with func(word string) string) string {
	return word().ReplaceAllStringFunc(text, with)
}
