package door

import (
	"crypto/tls"
	"log/slog"
	"net/http"
	"testing"

	"example.org/ums/internal/check"
)

// certified loads certificates from an authority, and serves the web door that
// its challenge needs.
func certified(t *testing.T, a *authority, log *journal, pages func(*Certificates) http.Handler) (*Certificates, Settings) {
	s := Settings{
		ACME:  &ACME{Directory: a.URL + "/directory"},
		Names: []string{"Mail.A.example", "autoconfig.a.example"}, Dir: t.TempDir(), Log: log.logger(),
	}
	certificates := check.Must(s.Load())(t)
	web := &http.Server{Handler: pages(certificates), ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug)}
	t.Cleanup(func() { web.Close() })
	listener := openLocal(t, nil).Listener
	if a.challenge == "tls-alpn-01" {
		listener = tls.NewListener(listener, certificates.Web)
	}
	a.mu.Lock()
	defer a.mu.Unlock()
	a.address = listener.Addr().String()
	go func() { _ = web.Serve(listener) }()
	return certificates, s
}

func TestACME(t *testing.T) {
	for _, challenge := range []string{"tls-alpn-01", "http-01"} {
		t.Run(challenge, func(t *testing.T) {
			var log journal
			a := newAuthority(t, challenge)
			certificates, settings := certified(t, a, &log, func(c *Certificates) http.Handler { return c.Challenges(http.NotFoundHandler()) })
			if ends := certificates.Expiry(); !ends.IsZero() {
				t.Errorf("with no certificate, the expiry is %v", ends)
			}
			shown := check.Must(shake(t, certificates.Mail, a.client("mail.a.example")))(t)
			if ends := certificates.Expiry(); !ends.Equal(shown.NotAfter) {
				t.Errorf("the expiry is %v, want %v", ends, shown.NotAfter)
			}
			certificates.Obtain()
			log.want(t, 2, "have a certificate")
			orders := a.ordered()

			held := check.Must(settings.Held("autoconfig.a.example"))(t)
			check.OK(t, held.Leaf.VerifyHostname("autoconfig.a.example"))

			restarted := check.Must(settings.Load())(t)
			check.Must(shake(t, restarted.Web, a.client("autoconfig.a.example")))(t)
			for _, name := range []string{"", "stranger.example"} {
				client := trusting()
				client.ServerName = name
				if err := check.Must(shake(t, restarted.Mail, client))(t).VerifyHostname("mail.a.example"); err != nil {
					t.Errorf("asking for %q: %v", name, err)
				}
			}
			if more := a.ordered() - orders; more != 0 {
				t.Errorf("%d more orders, for a restart or a stranger's name", more)
			}
		})
	}
}

func TestAFailedChallengeIsExplainedOnce(t *testing.T) {
	var log journal
	a := newAuthority(t, "http-01")
	certificates, _ := certified(t, a, &log, func(c *Certificates) http.Handler {
		c.Challenges(nil)
		return http.NotFoundHandler() // Some other server has port 80.
	})
	for range 3 {
		if _, err := shake(t, certificates.Mail, trusting()); err == nil {
			t.Fatal("there is a certificate")
		}
	}
	log.want(t, 1, "the name must lead to this server")
}
