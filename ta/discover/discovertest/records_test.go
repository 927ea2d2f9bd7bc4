package discovertest_test

import (
	"errors"
	"net"
	"slices"
	"strings"
	"testing"

	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
)

func TestAddedRecordsAreServed(t *testing.T) {
	internet := discovertest.Start(t)
	finder := discover.New(internet.Config())
	resolver, long := finder.Resolver(), strings.Repeat("x", 255)
	internet.Add("b.example MX 10 mx.b.example", `B.example. IN TXT "`+strings.Repeat(long+`" "`, 7)+`end" ; too long for UDP`)

	if got, err := resolver.LookupMX(t.Context(), "b.example."); err != nil || len(got) != 1 || *got[0] != (net.MX{Host: "mx.b.example.", Pref: 10}) {
		t.Errorf("MX: got %v, %v", got, err)
	}
	if got, err := resolver.LookupTXT(t.Context(), "b.example."); err != nil || !slices.Equal(got, []string{strings.Repeat(long, 7) + "end"}) {
		t.Errorf("TXT: got %q, %v", got, err)
	}
	if _, err := finder.Find(t.Context(), "b.example"); !errors.Is(err, discover.ErrNoAgent) {
		t.Errorf("a domain with mail records alone: got %v", err)
	}
	internet.Withdraw("b.example")
	_, err := resolver.LookupMX(t.Context(), "b.example.")
	if failure, ok := errors.AsType[*net.DNSError](err); !ok || !failure.IsNotFound {
		t.Errorf("once withdrawn: got %v", err)
	}
}
