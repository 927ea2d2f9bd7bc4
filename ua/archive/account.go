package archive

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"net/url"
	"strings"
	"time"

	"github.com/emersion/go-imap/v2"
	"github.com/emersion/go-imap/v2/imapclient"
	"github.com/emersion/go-sasl"
)

// How long an IMAP server may take to connect, and then stay silent.
const (
	dialPatience = 30 * time.Second
	patience     = 5 * time.Minute
)

// account is one at an IMAP server.
type account struct {
	user, password string
	host, port     string
	implicit       bool // TLS comes first, and not by STARTTLS
	authorities    *x509.CertPool
	// folder is the one that the URL names, with slashes between its levels.
	folder string
}

// parseAccount reads a URL as in RFC 5092. No error repeats it, since it may hold a password.
func parseAccount(text string) (account, error) {
	u, err := url.Parse(text)
	if err != nil || u.Scheme != "imaps" && u.Scheme != "imap" || u.User.Username() == "" || u.Hostname() == "" || u.RawQuery+u.Fragment != "" {
		return account{}, errors.New("that is not a URL to import from; write imaps://USER@HOST[:PORT]/[FOLDER], with %25, %23 and %3F for %, # and ?")
	}
	a := account{user: u.User.Username(), host: strings.ToLower(u.Hostname()), implicit: u.Scheme == "imaps", folder: strings.Trim(u.Path, "/")}
	a.password, _ = u.User.Password()
	a.port = cmp.Or(u.Port(), map[string]string{"imaps": "993", "imap": "143"}[u.Scheme])
	return a, nil
}

func (a account) String() string { return a.user + " at " + a.host }

// server tells two servers apart, as two tunnels to one host may be, but not the
// two standard ports of one.
func (a account) server() string {
	if a.port == "143" || a.port == "993" {
		return a.host
	}
	return net.JoinHostPort(a.host, a.port)
}

// connect logs in. The connection ends with ctx at the latest.
func (a account) connect(ctx context.Context) (*imapclient.Client, error) {
	dialer := net.Dialer{Timeout: dialPatience}
	conn, err := dialer.DialContext(ctx, "tcp", net.JoinHostPort(a.host, a.port))
	if err != nil {
		return nil, fmt.Errorf("cannot reach the IMAP server: %w", err)
	}
	release := context.AfterFunc(ctx, func() { conn.Close() })
	client, err := a.secure(ctx, patient{conn})
	if err == nil {
		err = a.logIn(client)
	}
	if err != nil {
		release()
		conn.Close()
		return nil, err
	}
	return client, nil
}

func (a account) secure(ctx context.Context, conn net.Conn) (client *imapclient.Client, err error) {
	config := &tls.Config{ServerName: a.host, RootCAs: a.authorities}
	advice := "if it speaks TLS from the start, use imaps://"
	ctx, cancel := context.WithTimeout(ctx, dialPatience)
	defer cancel()
	defer context.AfterFunc(ctx, func() { conn.Close() })()
	switch {
	case a.implicit:
		secured := tls.Client(conn, config)
		if advice, err = "if it uses STARTTLS, use imap://", secured.Handshake(); err == nil {
			client = imapclient.New(secured, nil)
		}
	case a.mayBePlain(conn.RemoteAddr()):
		client = imapclient.New(conn, nil)
	default:
		client, err = imapclient.NewStartTLS(conn, &imapclient.Options{TLSConfig: config})
	}
	if err == nil {
		err = client.WaitGreeting()
	}
	if _, unverified := errors.AsType[*tls.CertificateVerificationError](err); unverified {
		advice = "use the name in its certificate and, if that is a private one, give its authority with --ca-file"
	}
	if err != nil {
		return nil, fmt.Errorf("no secure connection to %s, so no password was sent: %w; %s", a.host, err, advice)
	}
	return client, nil
}

// mayBePlain reports whether a password may go to a server without TLS.
func (a account) mayBePlain(server net.Addr) bool {
	tcp, ok := server.(*net.TCPAddr)
	return ok && tcp.IP.IsLoopback() && a.authorities == nil
}

func (a account) logIn(client *imapclient.Client) (err error) {
	if client.Caps().Has(imap.AuthCap(sasl.Plain)) {
		err = client.Authenticate(sasl.NewPlainClient("", a.user, a.password))
	} else {
		err = client.Login(a.user, a.password).Wait()
	}
	if err != nil {
		return fmt.Errorf("cannot log in as %s (%w); check the name and the password, which some providers want to be an app password", a, err)
	}
	// The client would send names in UTF-8 to a server that merely offers IMAP4rev2,
	// which takes them so only after ENABLE (RFC 9051 appendix A).
	if offered := client.Caps(); offered.Has(imap.CapIMAP4rev1) {
		delete(offered, imap.CapIMAP4rev2)
	}
	return nil
}

// patient is a connection that fails only on silence. The client's own deadlines
// are for a whole message, which may be large, and are missing between responses.
type patient struct{ net.Conn }

func (patient) SetReadDeadline(time.Time) error { return nil }

func (p patient) Read(b []byte) (int, error) {
	if err := p.Conn.SetReadDeadline(time.Now().Add(patience)); err != nil {
		return 0, err
	}
	return p.Conn.Read(b)
}
