package ref

// ReplaceFunc puts what a function makes of each word in its place.
func ReplaceFunc(text string, with func(word string) string) string {
	return word().ReplaceAllStringFunc(text, with)
}
