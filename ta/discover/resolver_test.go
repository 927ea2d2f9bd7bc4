package discover

import (
	"os"
	"path/filepath"
	"slices"
	"testing"
)

func TestReadServers(t *testing.T) {
	file := filepath.Join(t.TempDir(), "resolv.conf")
	if servers, err := readServers(file); err == nil {
		t.Errorf("a missing file gave %q", servers)
	}
	for text, want := range map[string][]string{
		"search a.example\nnameserver 192.0.2.1\nnameserver 2001:db8::1\n": {"192.0.2.1:53", "[2001:db8::1]:53"},
		"search a.example\n": nil,
	} {
		if err := os.WriteFile(file, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := readServers(file); !slices.Equal(got, want) || (err != nil) != (want == nil) {
			t.Errorf("%q: got %q, %v; want %q", text, got, err, want)
		}
	}
}
