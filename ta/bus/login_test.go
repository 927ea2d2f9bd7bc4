package bus

import (
	"crypto/tls"
	"errors"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/wire/link"
)

func TestServerKeyIsPinned(t *testing.T) {
	s := start(t, Config{})
	_, err := link.Dial(t.Context(), link.Config{
		Address: s.Address(), ServerKey: newSigner().Public(), Signer: newSigner(), Lane: link.Guest,
	})
	if !errors.Is(err, link.ErrWrongKey) {
		t.Fatal(err)
	}
}

func TestAdmitDecidesByLaneAndKey(t *testing.T) {
	known := newSigner()
	s := start(t, Config{Admit: func(lane link.Lane, key keys.Public) bool {
		if lane == link.Peer {
			panic("on purpose")
		}
		return lane == link.Device && key == known.Public()
	}})
	if _, err := tryDial(t, s, link.Device, newSigner()); !errors.Is(err, link.ErrRefused) {
		t.Errorf("another key: %v", err)
	}
	if _, err := tryDial(t, s, link.Operator, known); !errors.Is(err, link.ErrRefused) {
		t.Errorf("another lane: %v", err)
	}
	if _, err := tryDial(t, s, link.Peer, known); err == nil || errors.Is(err, link.ErrRefused) {
		t.Errorf("a panic in Admit: %v", err)
	}
	wantEcho(t, dial(t, s, link.Device, known))
}

func TestHandshakeMustProveAKey(t *testing.T) {
	s := start(t, Config{})
	for name, spoil := range map[string]func(*tls.Config){
		"no certificate": func(c *tls.Config) { c.Certificates = nil },
		"another's certificate": func(c *tls.Config) {
			c.Certificates[0].Certificate = newSigner().TLSCertificate().Certificate
		},
		"a chain": func(c *tls.Config) {
			c.Certificates[0].Certificate = append(c.Certificates[0].Certificate, c.Certificates[0].Certificate...)
		},
		"no ALPN": func(c *tls.Config) { c.NextProtos = nil },
		"TLS 1.2": func(c *tls.Config) { c.MaxVersion = tls.VersionTLS12 },
	} {
		config := clientTLS(newSigner())
		spoil(config)
		if said := newRaw(t, tls.Client(openSocket(t, s), config)).expectCut(); said != "" {
			t.Errorf("%s: the server said %q", name, said)
		}
	}
}

func TestNothingIsSaidInTheClear(t *testing.T) {
	s := start(t, Config{})
	r := newRaw(t, openSocket(t, s))
	r.say(`CONNECT {"auth_token":%q}`+"\r\nPING", s.token)
	if said := r.expectCut(); strings.Contains(said, "INFO") || strings.Contains(said, "PONG") {
		t.Fatalf("the server said %q", said)
	}
}

func TestLoginNeedsALane(t *testing.T) {
	s := start(t, Config{})
	for _, line := range []string{
		"SUB > 1",
		"CONNECT {}",
		`CONNECT {"user":"*"}`,
		`CONNECT {"auth_token":"` + s.token + `"}`,
		`CONNECT {"user":"guest","account":"$SYS"}`,
	} {
		r := greeted(t, s, newSigner())
		r.say("%s\r\nPING", line)
		if said := r.expectCut(); strings.Contains(said, "PONG") {
			t.Errorf("%s: the server said %q", line, said)
		}
	}
}

func TestInsideConnectionsNeedTheToken(t *testing.T) {
	pipe, err := start(t, Config{}).nats.InProcessConn()
	if err != nil {
		t.Fatal(err)
	}
	defer pipe.Close()
	r := newRaw(t, pipe)
	r.expect("INFO")
	r.say(`CONNECT {"auth_token":"a guess"}`)
	r.expect("-ERR 'Authorization Violation'")
}

func TestSecondConnectEndsTheConnection(t *testing.T) {
	s := start(t, Config{})
	for _, lane := range []link.Lane{link.Guest, link.Operator} {
		r := loggedIn(t, s, link.Guest, newSigner())
		r.say(`CONNECT {"user":%q}`+"\r\nPING", lane)
		if said := r.expectCut(); strings.Contains(said, "PONG") {
			t.Errorf("%s: the server said %q", lane, said)
		}
	}
}

func TestKickCutsEveryConnectionOfOneKey(t *testing.T) {
	s := start(t, Config{})
	revoked := newSigner()
	conns := []*link.Conn{dial(t, s, link.Device, revoked), dial(t, s, link.Device, revoked), dial(t, s, link.Guest, revoked)}
	other := dial(t, s, link.Device, newSigner())
	s.Kick(revoked.Public())
	for _, conn := range conns {
		await(t, "the cut", conn.Done())
	}
	wantEcho(t, other)
	if got := s.Connections(); got != 1 {
		t.Errorf("%d connections", got)
	}
}

func TestKickCatchesALoginThatAdmitHasPassed(t *testing.T) {
	var server atomic.Pointer[Server]
	s := start(t, Config{Admit: func(_ link.Lane, key keys.Public) bool {
		server.Load().Kick(key)
		return true
	}})
	server.Store(s)
	if _, err := tryDial(t, s, link.Device, newSigner()); err == nil || s.Connections() != 0 {
		t.Fatalf("%d connections: %v", s.Connections(), err)
	}
}

func TestLoginsOverQuotaAreNotRefusals(t *testing.T) {
	twice := Rate{PerSecond: 1e-6, Burst: 2}
	for name, limits := range map[string]Limits{
		"connections of a key":      {PerKey: Quota{Connections: 2}},
		"connections of an address": {PerAddress: Quota{Connections: 2}},
		"connections of a lane":     {Total: Quota{Connections: 2}},
		"logins of a key":           {PerKey: Quota{Logins: twice}},
		"logins of an address":      {PerAddress: Quota{Logins: twice}},
		"logins of a lane":          {Total: Quota{Logins: twice}},
	} {
		t.Run(name, func(t *testing.T) {
			s := start(t, Config{Limits: limit(link.Guest, limits)})
			signer := newSigner()
			first := dial(t, s, link.Guest, signer)
			dial(t, s, link.Guest, signer)
			if _, err := tryDial(t, s, link.Guest, signer); err == nil || errors.Is(err, link.ErrRefused) {
				t.Errorf("a third login: %v", err)
			}
			if _, err := tryDial(t, s, link.Guest, newSigner()); (err == nil) != (limits.PerKey != Quota{}) {
				t.Errorf("another key: %v", err)
			}
			wantEcho(t, dial(t, s, link.Device, signer))
			if strings.HasPrefix(name, "connections") {
				first.Close()
				check.Eventually(t, "there is room", func() bool { _, err := tryDial(t, s, link.Guest, signer); return err == nil })
			}
		})
	}
}

func TestCrowdsFromOneAddressGetIn(t *testing.T) {
	s := start(t, Config{})
	profile := newSigner()
	visit := func(lane link.Lane, signer keys.Signer) {
		conn, err := tryDial(t, s, lane, signer)
		if err != nil {
			t.Error(err)
			return
		}
		wantEcho(t, conn)
		conn.Close()
	}
	var visitors sync.WaitGroup
	for range 20 {
		visitors.Go(func() {
			for range 5 {
				visit(link.Device, profile)
				visit(link.Guest, newSigner())
				visit(link.Guest, newSigner())
			}
		})
	}
	visitors.Wait()
}

func TestConnectionsExpire(t *testing.T) {
	s := start(t, Config{Limits: limit(link.Guest, Limits{Lifetime: 50 * time.Millisecond})})
	r := greeted(t, s, newSigner())
	r.say(`CONNECT {"user":"guest"}`)
	if said := r.expectCut(); !strings.Contains(said, "Expired") {
		t.Fatalf("the server said %q", said)
	}
}

func TestHandshakesAreBoundedByAddress(t *testing.T) {
	s := start(t, Config{})
	s.roster.mu.Lock()
	s.roster.arrivalQuota.Connections = 2
	s.roster.mu.Unlock()
	seated := dial(t, s, link.Device, newSigner())
	greeted(t, s, newSigner())
	greeted(t, s, newSigner())
	if _, err := tryDial(t, s, link.Device, newSigner()); err == nil || errors.Is(err, link.ErrRefused) {
		t.Errorf("a third handshake: %v", err)
	}
	wantEcho(t, seated)
}

func TestMuteSocketsAreShed(t *testing.T) {
	s := start(t, Config{})
	seated := dial(t, s, link.Device, newSigner())
	before := s.nats.NumClients()
	for range 5 {
		openSocket(t, s)
	}
	check.Eventually(t, "the sockets are counted", func() bool { return s.nats.NumClients() == before+5 })
	s.shedStrangers(2)
	if got := s.nats.NumClients() - before; got > 2 {
		t.Errorf("%d mute sockets are left", got)
	}
	wantEcho(t, seated)
}
