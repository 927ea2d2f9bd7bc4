package discover_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"example.org/ums/ta/discover"
)

func TestGuardSeesTheResolvedAddress(t *testing.T) {
	internet, finder := published(t)
	port := internet.Config().HTTPSPort
	var seen []string
	finder.WatchGuard(func(address string) { seen = append(seen, address) })

	wantRecord(t, finder, record)
	conn, err := finder.DialGuarded(t.Context(), "tcp", fmt.Sprintf("%s:%d", domain, port))
	if err != nil {
		t.Fatal(err)
	}
	conn.Close()

	site := fmt.Sprintf("127.0.0.1:%d", port)
	if !slices.Equal(seen, []string{site, site}) {
		t.Errorf("the guard saw %q, want %s for the fetch and for the dial", seen, site)
	}
}

func TestDialTrustedNeedsNoAllowedRange(t *testing.T) {
	internet, _ := published(t)
	config := internet.Config()
	config.Allow = nil
	for _, host := range []string{"a.example", "A.example.", "127.0.0.1"} {
		conn, err := discover.New(config).DialTrusted(t.Context(), "tcp", fmt.Sprintf("%s:%d", host, config.HTTPSPort))
		if err != nil {
			t.Fatal(err)
		}
		conn.Close()
	}
}

func TestDialRefusesAMalformedEndpoint(t *testing.T) {
	_, finder := published(t)
	if _, err := finder.DialGuarded(t.Context(), "tcp", "a.example"); err == nil || !strings.Contains(err.Error(), "not a host and port") {
		t.Errorf("got %v, want a refusal", err)
	}
}
