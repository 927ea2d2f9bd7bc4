package discover_test

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/miekg/dns"

	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
)

func TestFaultySiteIsATemporaryFailure(t *testing.T) {
	other := record
	other.Domain = "b.example"
	for name, c := range map[string]struct {
		site http.HandlerFunc
		hint string
	}{
		"no document":    {http.NotFound, "status 404"},
		"another domain": {discover.Handler(other).ServeHTTP, `about "b.example"`},
		"a redirect": {func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == discover.Path {
				http.Redirect(w, r, "/moved", http.StatusFound)
				return
			}
			discover.Handler(record).ServeHTTP(w, r)
		}, "redirects are not followed"},
		"a long body that never ends": {func(w http.ResponseWriter, r *http.Request) {
			_, _ = io.WriteString(w, strings.Repeat(" ", 64<<10))
			<-r.Context().Done()
		}, "over 16384 bytes"},
		"a long header": {func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Padding", strings.Repeat("a", 64<<10))
			discover.Handler(record).ServeHTTP(w, r)
		}, "try later"},
		"a body cut short": {func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Length", "100")
		}, `"unexpected EOF"`},
		"not HTTP": {func(w http.ResponseWriter, _ *http.Request) {
			if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
				_, _ = io.WriteString(conn, "\x1b[2J\r\n\r\n")
				conn.Close()
			}
		}, "try later"},
	} {
		t.Run(name, func(t *testing.T) {
			internet, finder := published(t)
			internet.Publish(domain, c.site)
			wantTemporary(t, finder, c.hint)
		})
	}
}

func TestSiteWithoutAnAddressIsATemporaryFailure(t *testing.T) {
	wantTemporary(t, finderTold(t, func(w dns.ResponseWriter, query *dns.Msg) {
		if query.Question[0].Qtype == dns.TypeSRV {
			reply{answer: []string{offer}}.zone(t)(w, query)
		} else if err := w.WriteMsg(new(dns.Msg).SetRcode(query, dns.RcodeNameError)); err != nil {
			t.Error(err)
		}
	}), "lookup a.example.: no such host")
}

func TestUntrustedCertificateIsATemporaryFailure(t *testing.T) {
	internet, _ := published(t)
	config := internet.Config()
	config.Roots = discovertest.Start(t).Config().Roots
	wantTemporary(t, discover.New(config), "discovery.ca_file")
}

func TestStalledFetchEndsWithItsContext(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	released := make(chan struct{})
	defer close(released)
	internet, finder := published(t)
	internet.Publish(domain, http.HandlerFunc(func(http.ResponseWriter, *http.Request) {
		cancel()
		<-released
	}))
	if _, err := finder.Find(ctx, domain); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v, want the cancellation", err)
	}
}
