package s3url

import "testing"

func FuzzParse(f *testing.F) {
	f.Add("s3://bucket/a b?c")
	f.Fuzz(func(t *testing.T, text string) {
		object, err := Parse(text)
		if again, _ := Parse(object.String()); err == nil && again != object {
			t.Errorf("%+v became %+v", object, again)
		}
	})
}
