package discover_test

import (
	"errors"
	"reflect"
	"strings"
	"testing"
	"unicode"

	"example.org/ums/keys"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
)

const domain keys.Domain = "a.example"

var record = discover.Record{
	Domain:    domain,
	Key:       keys.Secret{1}.Signer().Public(),
	Endpoints: []string{"ums.a.example:4642", "[2001:db8::1]:4642"},
}

// published returns an internet that holds record, and a finder that uses it.
func published(t *testing.T) (*discovertest.Internet, *discover.Finder) {
	t.Helper()
	internet := discovertest.Start(t)
	internet.Publish(domain, discover.Handler(record))
	return internet, discover.New(internet.Config())
}

func wantRecord(t *testing.T, finder *discover.Finder, want discover.Record) {
	t.Helper()
	if got, err := finder.Find(t.Context(), want.Domain); err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v; want %v", got, err, want)
	}
}

func wantNoAgent(t *testing.T, finder *discover.Finder) {
	t.Helper()
	if _, err := finder.Find(t.Context(), domain); !errors.Is(err, discover.ErrNoAgent) {
		t.Errorf("got %v, want ErrNoAgent", err)
	}
}

func wantTemporary(t *testing.T, finder *discover.Finder, hint string) {
	t.Helper()
	_, err := finder.Find(t.Context(), domain)
	if err == nil || errors.Is(err, discover.ErrNoAgent) {
		t.Fatalf("got %v, want a temporary failure", err)
	}
	if text := err.Error(); !strings.Contains(text, hint) || strings.ContainsFunc(text, unicode.IsControl) {
		t.Errorf("got %q, want one line with %q", text, hint)
	}
}

func TestFindFollowsEveryChange(t *testing.T) {
	internet := discovertest.Start(t)
	finder := discover.New(internet.Config())
	wantNoAgent(t, finder)

	internet.Publish(domain, discover.Handler(record))
	wantRecord(t, finder, record)

	internet.Break(domain)
	wantTemporary(t, finder, "servfail")

	moved := record
	moved.Endpoints = []string{"new.a.example:4642"}
	internet.Publish(domain, discover.Handler(moved))
	wantRecord(t, finder, moved)

	internet.Withdraw(domain)
	wantNoAgent(t, finder)
}

func TestFindKeepsDomainsApart(t *testing.T) {
	internet, finder := published(t)
	other := discover.Record{Domain: "b.example", Key: keys.Secret{2}.Signer().Public(), Endpoints: []string{"b.example:1"}}
	internet.Publish(other.Domain, discover.Handler(other))
	wantRecord(t, finder, record)
	wantRecord(t, finder, other)
}

func TestFindRefusesAMalformedDomain(t *testing.T) {
	_, finder := published(t)
	for _, bad := range []keys.Domain{"", "A.example", "a.example/x", "a.example:1"} {
		if _, err := finder.Find(t.Context(), bad); err == nil || errors.Is(err, discover.ErrNoAgent) {
			t.Errorf("%q: got %v, want a refusal", bad, err)
		}
	}
}
