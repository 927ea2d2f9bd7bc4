package smtpd

import (
	"crypto/tls"
	"net"
	"net/netip"
	"strings"
	"time"
	"unicode"
)

// maxPath is the longest address of RFC 5321 section 4.5.3.1.3.
const maxPath = 254

// Client is the other end of a connection. It changes only between the calls of
// its session.
type Client struct {
	Addr net.Addr
	// Helo is the name that it last gave itself, which may be anything.
	Helo string
	// TLS is nil on a connection without it.
	TLS *tls.ConnectionState
	// Dismiss ends the connection with a 421, as soon as it would wait for the
	// client. Any goroutine may call it.
	Dismiss func(reply error)
	// QueueID is for the session to set in Data, to name the message in the reply.
	QueueID string

	by       string
	utf8     bool
	loggedIn bool
}

// IP returns the client's address, which is invalid if it has none.
func (c *Client) IP() netip.Addr {
	at, _ := netip.ParseAddrPort(c.Addr.String())
	return at.Addr().Unmap().WithZone("")
}

// Received returns the trace field of RFC 5321 section 4.4, with its last CRLF.
// It names a recipient only if there is just one, and so gives away no Bcc. Of a
// client that has logged in it gives neither name nor address, which would tell
// every reader where the writer was.
func (c *Client) Received(to []string, now time.Time) string {
	var b strings.Builder
	b.WriteString("Received: ")
	if !c.loggedIn {
		b.WriteString("from " + c.name() + " (" + c.literal() + ")\r\n\t")
	}
	b.WriteString("by " + c.by + " (ums) with " + c.protocol())
	if c.TLS != nil {
		b.WriteString("\r\n\t(" + tls.VersionName(c.TLS.Version) + ", " + tls.CipherSuiteName(c.TLS.CipherSuite) + ")")
	}
	if len(to) == 1 && len(to[0]) <= maxPath && Quoted(to[0]) == to[0] {
		b.WriteString("\r\n\tfor <" + to[0] + ">")
	}
	b.WriteString(";\r\n\t" + now.Format(time.RFC1123Z) + "\r\n")
	return b.String()
}

// name is Helo, if that can be read as nothing but a name or an address.
func (c *Client) name() string {
	odd := func(r rune) bool { return !isAlphanumeric(r) && !strings.ContainsRune("-._:", r) }
	bare := c.Helo
	if strings.HasPrefix(bare, "[") && strings.HasSuffix(bare, "]") {
		bare = bare[1 : len(bare)-1]
	}
	if bare == "" || len(bare) > maxPath || strings.ContainsFunc(bare, odd) {
		return "unknown"
	}
	return c.Helo
}

func (c *Client) literal() string {
	switch ip := c.IP(); {
	case ip.Is4():
		return "[" + ip.String() + "]"
	case ip.Is6():
		return "[IPv6:" + ip.String() + "]"
	}
	return "local"
}

// protocol is the name of RFC 3848, or of RFC 6531 section 4.3.
func (c *Client) protocol() string {
	name := "ESMTP"
	if c.utf8 {
		name = "UTF8SMTP"
	}
	if c.TLS != nil {
		name += "S"
	}
	if c.loggedIn {
		name += "A"
	}
	return name
}

// Quoted returns an address from the envelope as it is written in a command or a
// header: with its local part in quotes, if that needs them (RFC 5321 section 4.1.2).
func Quoted(address string) string {
	at := strings.LastIndexByte(address, '@')
	if at < 0 || !strings.ContainsFunc(address[:at], isSpecial) {
		return address
	}
	return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(address[:at]) + `"` + address[at:]
}

func isSpecial(r rune) bool { return r <= ' ' || strings.ContainsRune(`()<>[]:;@\,"`, r) }

func isAlphanumeric(r rune) bool {
	return r <= unicode.MaxASCII && (unicode.IsLetter(r) || unicode.IsDigit(r))
}
