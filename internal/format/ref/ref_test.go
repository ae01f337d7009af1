package ref

import (
	"regexp"
	"testing"
)

func TestWords(t *testing.T) {
	if Named("a") == Named("b") {
		t.Error("two names have one word")
	}
	for _, word := range []string{Unknown, Named("Bucket"), Named("${a} 'b'\n")} {
		if !regexp.MustCompile(`^[a-z][a-z0-9]{0,62}$`).MatchString(word) {
			t.Errorf("%q needs quoting, or is no label", word)
		}
		if !In("a"+word+"b") || !Starts(" \t"+word) || Starts("a"+word) {
			t.Errorf("%q is not found where it is", word)
		}
		if got := Replace("a"+word+"1x "+word, "$1"); got != "a$11x $1" || In(got) {
			t.Errorf("got %q", got)
		}
	}
}
