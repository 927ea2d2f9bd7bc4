package discover

import (
	"strings"
	"testing"
)

func TestCheckEndpoint(t *testing.T) {
	for _, good := range []string{
		"a.example:1", "A.Example.:65535", "localhost:4642", "node_1.a-b.example:80",
		"192.0.2.1:4642", "[2001:db8::1]:4642",
	} {
		if err := CheckEndpoint(good); err != nil {
			t.Error(err)
		}
	}
	for _, bad := range []string{
		"", "a.example", "a.example:", ":4642", ".:4642",
		"a.example:0", "a.example:080", "a.example:+80", "a.example:65536", "a.example:https",
		"a..example:1", "-a.example:1", "a b.example:1", "a.example\n:1", "bücher.example:1",
		"tls://a.example:1", "me@a.example:1", "a.example,b.example:1",
		"192.0.2:1", "2001:db8::1:1", "[fe80::1%eth0]:1", "[a.example]:1", "[192.0.2.1]:1",
		strings.Repeat("a", 64) + ".example:1", strings.Repeat("a.", 127) + "a:1",
	} {
		if CheckEndpoint(bad) == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestRooted(t *testing.T) {
	for endpoint, want := range map[string]string{
		"a.example:1":     "a.example.:1",
		"a.example.:1":    "a.example.:1",
		"intranet:1":      "intranet.:1",
		"localhost:1":     "localhost:1",
		"192.0.2.1:1":     "192.0.2.1:1",
		"[2001:db8::1]:1": "[2001:db8::1]:1",
	} {
		if got := rooted(endpoint); got != want {
			t.Errorf("rooted(%q) = %q, want %q", endpoint, got, want)
		}
	}
}
