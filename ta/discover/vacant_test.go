package discover_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
)

func TestVacant(t *testing.T) {
	internet := discovertest.Start(t)
	internet.Add("mx.org MX 10 mail.mx.org", "null.org MX 0 .", "a.org A 127.0.0.1", "aaaa.org AAAA ::1", `txt.org TXT "hello"`,
		"_ums._tcp.srv.org SRV 0 0 443 srv.org", "_ums._tcp.none.org SRV 0 0 0 .")
	for _, name := range []keys.Domain{"broken.org", "notexample", "example.org", "broken.example", "a.b.internal", "nas.home.arpa"} {
		internet.Break(name)
	}
	finder := discover.New(internet.Config())
	for want, names := range map[string][]keys.Domain{
		"vacant":  {"unknown.org", "txt.org", "broken.example", "a.b.internal", "nas.home.arpa"},
		"taken":   {"mx.org", "null.org", "a.org", "aaaa.org", "srv.org", "none.org"},
		"unknown": {"broken.org", "notexample", "example.org", "Not A Domain"},
	} {
		for _, name := range names {
			got := "taken"
			if vacant, err := finder.Vacant(t.Context(), name); err != nil {
				got = "unknown"
			} else if vacant {
				got = "vacant"
			}
			check.Equal(t, string(name), got, want)
		}
	}
}
