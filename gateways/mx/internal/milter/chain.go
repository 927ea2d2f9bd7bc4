// Package milter shows a message to mail filters, such as rspamd, OpenDKIM and
// clamav-milter, by Sendmail's milter protocol.
//
// [Open] a chain for each message. A filter may refuse, discard or quarantine the
// message, and add header fields; it cannot change what was received. An error is
// a filter's refusal, as an SMTP reply, or else says that a filter is out of action.
package milter

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"io"
	"net/netip"

	"example.org/ums/gateways/mx/internal/header"
)

// Envelope is what is known of a message at MAIL.
type Envelope struct {
	// Hostname is our own.
	Hostname string
	Client   netip.AddrPort
	// ClientName is the client's confirmed name in the DNS, if it has one.
	ClientName string
	Helo       string
	TLS        *tls.ConnectionState
	// From is written as in the command, without angle brackets.
	From string
}

// Outcome is what the filters want done with a message that none refused.
type Outcome struct {
	Discard, Quarantine bool
	// Fields are to go in front of the message. Each ends in CRLF.
	Fields []byte
}

// Chain is the filters' sessions for one message. The zero Chain has no filter.
type Chain struct {
	filters []*filter
	// id is the queue ID by which the filters' logs know the message.
	id      string
	outcome Outcome
}

// Open tells the filters of the client and the sender. Each address is HOST:PORT,
// or the path of a socket. The end of ctx ends the sessions.
func Open(ctx context.Context, addresses []string, e Envelope) (*Chain, error) {
	c := &Chain{id: rand.Text()[:12]}
	for _, address := range addresses {
		f, err := dial(ctx, address, &c.outcome)
		if err == nil {
			c.filters = append(c.filters, f)
			err = f.begin(e, c.id)
		}
		if err != nil {
			c.Close()
			return nil, err
		}
	}
	return c, nil
}

// Rcpt tells them of a recipient. A refusal is of that one only.
func (c *Chain) Rcpt(to string) error {
	for _, f := range c.filters {
		if err := f.rcpt(to); err != nil {
			return err
		}
	}
	return nil
}

// NeedsBody reports whether some filter has yet to make up its mind.
func (c *Chain) NeedsBody() bool {
	for _, f := range c.filters {
		if f.listening() {
			return true
		}
	}
	return false
}

// Check shows each filter the message, with the fields that those before it
// added. open reads the whole message, and is called only if [Chain.NeedsBody].
func (c *Chain) Check(h header.Header, open func() io.Reader) (Outcome, error) {
	for _, f := range c.filters {
		if err := f.check(c.id, h, open); err != nil {
			return Outcome{}, err
		}
	}
	return c.outcome, nil
}

// Close ends the sessions.
func (c *Chain) Close() {
	for _, f := range c.filters {
		f.close()
	}
}
