package mtasts_test

import (
	"io"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/ta/discover"
	"example.org/ums/ta/discover/discovertest"
)

const day = 24 * time.Hour

var (
	strict = mtasts.Policy{Mode: mtasts.Enforce, MX: []string{"mx.b.example", "*.Farm.example"}, MaxAge: 7 * day}
	lax    = mtasts.Policy{Mode: mtasts.None, MaxAge: 7 * day}
	absent mtasts.Policy
)

func TestParse(t *testing.T) {
	got, err := mtasts.Parse("version:STSv1\nmode: enforce \r\nmode: none\nx: y\n\nmx: mx.b.example\nmx: *.Farm.example\nmax_age: 604800")
	if err != nil || !reflect.DeepEqual(got, strict) {
		t.Errorf("got %+v, %v", got, err)
	}
	for good, bad := range map[string]string{"STSv1": "STSv2", "enforce": "strict", "604800": "-1", "mx:": "host:"} {
		if got, err := mtasts.Parse(strings.ReplaceAll(strict.String(), good, bad)); err == nil {
			t.Errorf("with %s: got %+v", bad, got)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(strict.String())
	f.Add("version: STSv1\nmode: none\nmax_age: 99999999999")
	f.Fuzz(func(t *testing.T, text string) {
		if policy, err := mtasts.Parse(text); err == nil {
			if again, err := mtasts.Parse(policy.String()); err != nil || !reflect.DeepEqual(again, policy) || policy.MaxAge > 366*day {
				t.Errorf("%+v came back as %+v, %v", policy, again, err)
			}
		}
	})
}

func TestAWildcardIsOneLabel(t *testing.T) {
	for host, want := range map[string]bool{
		"mx.b.example": true, "a.farm.example": true, "farm.example": false, "a.b.farm.example": false, "a.mx.b.example": false,
	} {
		if strict.Lists(host) != want {
			t.Errorf("%s: want %t", host, want)
		}
	}
}

// sender asks about b.example, with a clock of its own.
type sender struct {
	*discovertest.Internet
	t   *testing.T
	dir string
	now time.Time
}

func newSender(t *testing.T) *sender {
	t.Parallel()
	return &sender{discovertest.Start(t), t, t.TempDir(), time.Now()}
}

func (s *sender) announce(records ...string) {
	s.Withdraw("_mta-sts.b.example")
	for _, record := range records {
		s.Add(`_mta-sts.b.example TXT "` + record + `"`)
	}
}

func (s *sender) serve(site http.Handler) { s.Serve("mta-sts.b.example", site) }

// finds asks a new cache each time, as after a restart.
func (s *sender) finds(after time.Duration, want mtasts.Policy) {
	s.t.Helper()
	s.now = s.now.Add(after)
	network := s.Config()
	finder := discover.New(network)
	got, err := mtasts.NewCache(mtasts.Config{
		Dir: s.dir, Resolver: finder.Resolver(), Dial: finder.DialGuarded, Roots: network.Roots, HTTPSPort: network.HTTPSPort,
		Now: func() time.Time { return s.now }, Log: slog.New(slog.DiscardHandler),
	}).Policy(s.t.Context(), "b.example")
	if err != nil || !reflect.DeepEqual(got, want) {
		s.t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestAPolicyIsAnnouncedExactlyOnce(t *testing.T) {
	s := newSender(t)
	s.serve(strict)
	for _, records := range [][]string{nil, {"v=STSv1; id=1", "v=STSv1; id=2"}, {"v=STSv1;"}, {"v=STSv10; id=1"}, {"v=STSv1; id=a-b"}} {
		s.announce(records...)
		s.finds(0, absent)
	}
	s.announce("v=spf1 -all", "v=STSv1;id=1; x=y")
	s.finds(0, strict)
}

func TestAPolicyHoldsUntilItExpires(t *testing.T) {
	s := newSender(t)
	s.serve(strict)
	s.announce(strict.Record())
	s.finds(0, strict)
	s.serve(http.NotFoundHandler())
	s.finds(2*day, strict)
	s.announce(lax.Record())
	s.finds(0, strict)
	s.Break("_mta-sts.b.example")
	s.finds(4*day, strict)
	s.finds(2*day, absent)
}

func TestAPolicyIsFetchedWhenItChangesOrAges(t *testing.T) {
	s := newSender(t)
	s.serve(http.NotFoundHandler())
	s.announce(strict.Record())
	s.finds(0, absent)
	s.serve(strict)
	s.finds(time.Minute, absent)
	s.finds(5*time.Minute, strict)
	s.serve(lax)
	s.finds(time.Hour, strict)
	s.announce(lax.Record())
	s.finds(0, lax)
	s.serve(strict)
	s.finds(day, strict)
}

func TestADamagedFileIsMendedAndAnOldOneRemoved(t *testing.T) {
	s := newSender(t)
	for _, name := range []string{"b.example", "old.example"} {
		if err := os.WriteFile(filepath.Join(s.dir, name), []byte("{"), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	s.serve(strict)
	s.announce(strict.Record())
	s.finds(400*day, strict)
	if files, _ := os.ReadDir(s.dir); len(files) != 1 || files[0].Name() != "b.example" {
		t.Errorf("left %v", files)
	}
}

func TestOnlyAPlainAnswerIsAPolicy(t *testing.T) {
	for name, site := range map[string]http.HandlerFunc{
		"a redirect": func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == mtasts.Path {
				http.Redirect(w, r, "/moved", http.StatusFound)
			}
			strict.ServeHTTP(w, r)
		},
		"a page": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/html")
			_, _ = io.WriteString(w, strict.String())
		},
		"too long": func(w http.ResponseWriter, r *http.Request) {
			strict.ServeHTTP(w, r)
			_, _ = io.WriteString(w, strings.Repeat("\n", 64<<10))
		},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSender(t)
			s.serve(site)
			s.announce(strict.Record())
			s.finds(0, absent)
		})
	}
}
