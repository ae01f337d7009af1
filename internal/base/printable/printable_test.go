package printable

import "testing"

func TestControlCharactersAreSpeltOut(t *testing.T) {
	const hostile = "한글\x1b[2J\r\u202e\xff\n\tend"
	if got, want := Text(hostile), `한글\x1b[2J\r\u202e`+"\ufffd\n\tend"; got != want {
		t.Errorf("Text = %q, want %q", got, want)
	}
	if got, want := Line("a\nb\tc"), `a\nb\tc`; got != want {
		t.Errorf("Line = %q, want %q", got, want)
	}
}
