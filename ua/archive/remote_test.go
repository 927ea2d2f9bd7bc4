package archive_test

import (
	"bytes"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"io"
	"log"
	"net"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapserver"
	"github.com/emersion/go-imap/v2/imapserver/imapmemserver"

	"example.org/ums/internal/check"
	"example.org/ums/ua"
	"example.org/ums/ua/archive"
	"example.org/ums/ua/intake"
)

// oldServer is an IMAP server with one account.
type oldServer struct {
	t           *testing.T
	account     *imapmemserver.User
	address     string
	authorities *x509.CertPool
	// written counts what it has sent. It hangs up in the middle of the word
	// "poison" as often as poisons says.
	written, poisons atomic.Int64
}

func newOldServer(t *testing.T, implicit bool) *oldServer {
	site := httptest.NewTLSServer(nil) // It has a certificate for loopback.
	site.Close()
	s := &oldServer{t: t, account: imapmemserver.NewUser("al@old.example", "pässword"), authorities: x509.NewCertPool()}
	s.authorities.AddCert(site.Certificate())
	store, secure := imapmemserver.New(), &tls.Config{Certificates: site.TLS.Certificates}
	store.AddUser(s.account)
	server := imapserver.New(&imapserver.Options{
		NewSession: func(*imapserver.Conn) (imapserver.Session, *imapserver.GreetingData, error) {
			return store.NewSession(), nil, nil
		},
		Caps:      imap.CapSet{imap.CapIMAP4rev1: {}, imap.CapIMAP4rev2: {}},
		TLSConfig: secure, InsecureAuth: true, Logger: log.New(io.Discard, "", 0),
	})
	listener := check.Must(net.Listen("tcp", "127.0.0.1:0"))(t)
	s.address, listener = listener.Addr().String(), watchedListener{listener, s}
	if implicit {
		listener = tls.NewListener(listener, secure)
	}
	go func() { _ = server.Serve(listener) }()
	t.Cleanup(func() { server.Close() })
	return s
}

type watchedListener struct {
	net.Listener
	server *oldServer
}

func (l watchedListener) Accept() (net.Conn, error) {
	conn, err := l.Listener.Accept()
	return watchedConn{conn, l.server}, err
}

type watchedConn struct {
	net.Conn
	server *oldServer
}

func (c watchedConn) Write(p []byte) (int, error) {
	if at := bytes.Index(p, []byte("poison")); at >= 0 && c.server.poisons.Add(-1) >= 0 {
		defer c.Close()
		p = p[:at+3]
	}
	c.server.written.Add(int64(len(p)))
	return c.Conn.Write(p)
}

var arrival = time.Date(2011, 2, 3, 4, 5, 6, 0, time.FixedZone("", 5*3600+1800))

func (s *oldServer) add(folder, text string, flags ...imap.Flag) {
	_ = s.account.Create(folder, nil) // It may be there.
	if text != "" {
		check.Must(s.account.Append(folder, strings.NewReader(text), &imap.AppendOptions{Flags: flags, Time: arrival}))(s.t)
	}
}

func (s *oldServer) into(u *user, scheme, path string, into ua.Folder) (intake.Totals, error) {
	return u.tryImport(scheme+"://al@old.example@"+s.address+path, archive.ImportOptions{
		Into: into, Authorities: s.authorities, Password: func(string) (string, error) { return "pässword", nil },
	})
}

func TestAnAccountIsImportedOnce(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newOldServer(t, true)
	large := mail("large") + strings.Repeat("0123456789", 200_000)
	s.add("INBOX", large)
	s.add("INBOX", mail("twice"), imap.FlagFlagged, "$Junk")
	s.add("INBOX", mail("twice"))
	s.add("Sent Messages", mail("sent"), imap.FlagSeen)
	s.add("R&D/Entwürfe", mail("deep"))
	s.add("Empty", "")
	if totals := check.Must(s.into(u, "imaps", "", ""))(t); totals != (intake.Totals{Imported: 5}) {
		t.Errorf("the totals are %+v", totals)
	}
	if first := u.everything()[0]; first.mail != large || first.received.Format(time.RFC3339) != arrival.Format(time.RFC3339) {
		t.Errorf("the first message has %d bytes, and came at %v", len(first.mail), first.received)
	}
	if status := check.Must(s.account.Status("INBOX", &imap.StatusOptions{NumUnseen: true}))(t); *status.NumUnseen != 3 {
		t.Errorf("%d of 3 are still unseen at the old server", *status.NumUnseen)
	}

	s.add("INBOX", mail("newer"))
	s.written.Store(0)
	if totals := check.Must(s.into(u, "imaps", "/", ""))(t); totals != (intake.Totals{Imported: 1, Present: 5}) || s.written.Load() > 50_000 {
		t.Errorf("the repeat gave %+v, and took %d bytes", totals, s.written.Load())
	}
	check.Must(s.into(u, "imaps", "/r&d", "old"))(t)
	u.has("inbox: large", `inbox: twice $Junk \Flagged`, "inbox: twice", "inbox: newer", `sent: sent \Seen`, "R&D/Entwürfe: deep", "Empty:", "old/Entwürfe: deep")
}

func TestABrokenConnectionCutsNoMessageShort(t *testing.T) {
	t.Parallel()
	u, s := newUser(t), newOldServer(t, false)
	s.authorities = nil // Loopback needs no TLS.
	for _, subject := range []string{"a", "poison", "b"} {
		s.add("INBOX", mail(subject))
	}
	s.poisons.Store(100)
	if totals := check.Must(s.into(u, "imap", "", ""))(t); totals != (intake.Totals{Imported: 2, Failed: 1}) {
		t.Errorf("with a message that always fails, the totals are %+v", totals)
	}
	wantLines(t, u.failed, "INBOX, UID 2")
	s.poisons.Store(1)
	if totals := check.Must(s.into(u, "imap", "", ""))(t); totals != (intake.Totals{Imported: 1, Present: 2}) {
		t.Errorf("with one break, the totals are %+v", totals)
	}
	u.has("inbox: a", "inbox: poison", "inbox: b")
}

func TestRefusedConnections(t *testing.T) {
	t.Parallel()
	u, implicit, upgrading := newUser(t), newOldServer(t, true), newOldServer(t, false)
	upgrading.add("INBOX", mail("a"))
	check.Must(upgrading.into(u, "imap", "", ""))(t)
	u.has("inbox: a")

	refusal := func(_ intake.Totals, err error) string { return fmt.Sprint(err) }
	refusals := []string{
		refusal(upgrading.into(u, "imap", "/absent", "")),
		refusal(upgrading.into(u, "imaps", "", "")),
		refusal(u.tryImport("imap://al@old.example:secret@"+upgrading.address, archive.ImportOptions{})),
		refusal(u.tryImport("pop3://al:secret@"+upgrading.address, archive.ImportOptions{})),
	}
	implicit.authorities, upgrading.authorities = x509.NewCertPool(), x509.NewCertPool()
	refusals = append(refusals, refusal(implicit.into(u, "imaps", "", "")), refusal(upgrading.into(u, "imap", "", "")))
	wantLines(t, refusals, "no such folder", "use imap://", "cannot log in", "not a URL", "--ca-file", "--ca-file")
	if all := strings.Join(refusals, "\n"); strings.Contains(all, "secret") {
		t.Errorf("a password is shown in:\n%s", all)
	}
}
