// Package relay carries mail to the internet by SMTP: signed with DKIM, and
// straight to a domain's mail exchangers, through a smarthost, or to the
// organisation's old server.
//
// Start with [New]. [Carrier.Carry] tries once and keeps nothing of a message:
// the queue, its retries and its reports are the target agent's.
package relay

import (
	"cmp"
	"context"
	"crypto/x509"
	"log/slog"
	"net"
	"path/filepath"
	"time"

	"example.org/ums/gateways/internal/lookup"
	"example.org/ums/gateways/relay/mtasts"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/office"
)

const (
	// maxTry bounds one call of Carry, whatever the hosts do.
	maxTry = 30 * time.Minute
	// policyDir holds other domains' MTA-STS policies.
	policyDir = "mta-sts"
)

// Dial connects to a HOST:PORT.
type Dial func(ctx context.Context, network, address string) (net.Conn, error)

// Config says who the carrier is, and how it reaches the network.
type Config struct {
	// Hostname is this server's, as said in EHLO.
	Hostname keys.Domain
	// Key signs for every domain.
	Key *Key
	// Dir is the server's data directory.
	Dir string

	Resolver *net.Resolver
	// DialGuarded is given every address that was learnt from DNS, and
	// DialTrusted only the smarthost and the old server.
	DialGuarded, DialTrusted Dial
	// Roots vouch for other servers; nil means the system's.
	Roots *x509.CertPool
	// SMTPPort and HTTPSPort are other domains'; 0 means 25 and 443.
	SMTPPort, HTTPSPort uint16

	// Smarthost, if it has an address, takes all mail for other domains.
	Smarthost Smarthost
	// OldServer is the HOST:PORT that takes mail for the organisation's own.
	OldServer string

	// Log hears of no message's content; nil means none.
	Log *slog.Logger
}

// Carrier is an [office.Carrier]. It is safe for concurrent use, and keeps no
// connection between calls, so it needs no closing.
type Carrier struct {
	config   Config
	policies *mtasts.Cache
}

// New touches neither the disk nor the network.
func New(config Config) *Carrier {
	config.Resolver = lookup.Careful(config.Resolver)
	config.SMTPPort = cmp.Or(config.SMTPPort, 25)
	config.Log = cmp.Or(config.Log, slog.New(slog.DiscardHandler))
	return &Carrier{config, mtasts.NewCache(mtasts.Config{
		Dir: filepath.Join(config.Dir, policyDir), Resolver: config.Resolver, Dial: config.DialGuarded,
		Roots: config.Roots, HTTPSPort: config.HTTPSPort, Now: time.Now, Log: config.Log,
	})}
}

// Carry offers a message to one host after another, until each recipient is
// taken or refused for good. Every error that it returns is a [*wire.Error].
func (c *Carrier) Carry(ctx context.Context, message office.Outgoing) []error {
	ctx, cancel := context.WithTimeout(ctx, maxTry)
	defer cancel()
	envelope := newEnvelope(message)
	if err := c.carry(ctx, message, envelope); err != nil {
		envelope.pending().fail(err)
	}
	return envelope.results()
}

func (c *Carrier) carry(ctx context.Context, message office.Outgoing, envelope envelope) error {
	if len(envelope.pending()) == 0 {
		return nil
	}
	hosts, err := c.route(ctx, message)
	if err != nil {
		return err
	}
	mail, err := prepare(message, c.config.Key)
	if err != nil {
		return err
	}
	for i, host := range hosts {
		if !c.visit(ctx, host, envelope, mail, i == 0) || len(envelope.pending()) == 0 {
			break
		}
	}
	return nil
}

// route returns at least one host, the best first.
func (c *Carrier) route(ctx context.Context, message office.Outgoing) ([]host, error) {
	switch {
	case message.Own && c.config.OldServer == "":
		return nil, failure(wire.NotFound, "5.1.1", "%s has no such user", message.Domain)
	case message.Own:
		return []host{{address: c.config.OldServer, dial: c.config.DialTrusted}}, nil
	case c.config.Smarthost.Address != "":
		return []host{c.config.Smarthost.host(c.config.DialTrusted)}, nil
	default:
		return c.exchangers(ctx, message.Domain)
	}
}

// visit offers the mail to one host, and reports whether another may be tried.
func (c *Carrier) visit(ctx context.Context, host host, envelope envelope, mail *mail, best bool) bool {
	session, err := c.connect(ctx, host)
	if err != nil {
		envelope.pending().fail(host.unreachable(err))
		return ctx.Err() == nil
	}
	defer session.close()
	if host.stranger && session.answersTo(c.config.Hostname) {
		// A worse host than this one would send the mail back here.
		if best {
			envelope.pending().fail(loopsBack(host.name()))
		}
		return false
	}
	session.send(envelope, mail)
	// A host that has the whole message and gave no verdict may be delivering it.
	return !session.awaitsVerdict.Load() && ctx.Err() == nil
}
