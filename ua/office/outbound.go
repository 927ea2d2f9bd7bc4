package office

import (
	"context"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/target"
	"example.org/ums/tism"
)

// Relay returns the gateway for a server's queue. It opens each post, and gives
// the carrier those that their senders have the right to send.
func (o *Office) Relay(carrier Carrier) wire.Relay { return relay{o, carrier} }

type relay struct {
	*Office
	carrier Carrier
}

// batch is the posts of a consignment that can share one SMTP transaction.
type batch struct {
	message tism.Opened
	from    string
	to      []string
	places  []int // in the consignment
}

func (r relay) Send(ctx context.Context, c wire.Consignment) []error {
	if c.Mailing != nil {
		return []error{r.sendCopy(ctx, c)}
	}
	results := make([]error, len(c.Items))
	var batches []*batch
	for place, item := range c.Items {
		post, err := r.open(c, item)
		done := err != nil
		if !done {
			done, err = r.toList(ctx, c, item, post)
		}
		if results[place] = err; done {
			continue
		}
		at := slices.IndexFunc(batches, func(b *batch) bool { return b.from == post.Envelope.From })
		if at < 0 {
			at, batches = len(batches), append(batches, &batch{message: post.Opened, from: post.Envelope.From})
		}
		b := batches[at]
		b.to, b.places = append(b.to, post.Envelope.To[0]), append(b.places, place)
	}
	for _, b := range batches {
		for i, result := range r.carry(ctx, c, b) {
			results[b.places[i]] = result
		}
	}
	return results
}

// open reads a post, and checks what it says of itself.
func (r relay) open(c wire.Consignment, item target.Item) (target.Post, error) {
	post, err := r.mailbox.Open(item)
	switch {
	case err != nil:
		return post, denied("the gateway cannot open the post: %v", err)
	case !r.vouchesFor(post.Sender, c.From):
		return post, denied("the post is not signed by %s, who queued it", c.From.At(r.porter.Home))
	case post.Type != tism.Mail:
		return post, denied("only mail can go to the internet, and this is %.80q", post.Type)
	case post.Envelope == nil || len(post.Envelope.To) != 1:
		return post, denied("a post for the internet must have one recipient")
	}
	if to, sound := parseAddress(post.Envelope.To[0]); !sound || to.domain != c.Domain {
		return post, denied("%.80q is not an address at %s", post.Envelope.To[0], c.Domain)
	}
	return post, nil
}

// vouchesFor reports whether a certificate is this server's for one of its users.
func (r relay) vouchesFor(c keys.Certificate, name keys.Name) bool {
	return c.Address == name.At(r.porter.Home) && c.Issuer == r.porter.Speaker.Certificate.Issuer && c.Verify() == nil
}

// denied has the status for a delivery that is not authorised (RFC 3463 section 3.8).
func denied(format string, args ...any) error {
	return wire.Denied.Errorf(format, args...).WithStatus("5.7.1")
}

// carry returns a result for each of a batch's recipients.
func (r relay) carry(ctx context.Context, c wire.Consignment, b *batch) []error {
	message, err := r.outgoing(ctx, c, b)
	if err != nil {
		return slices.Repeat([]error{err}, len(b.to))
	}
	return r.offer(ctx, message)
}

// offer returns the carrier's result for each recipient.
func (r relay) offer(ctx context.Context, message Outgoing) []error {
	if results := r.carrier.Carry(ctx, message); len(results) == len(message.To) {
		return results
	}
	return slices.Repeat([]error{wire.Unavailable.Errorf("the carrier's results do not fit the recipients")}, len(message.To))
}

func (r relay) outgoing(ctx context.Context, c wire.Consignment, b *batch) (Outgoing, error) {
	text := text{b.message, c.Chunks}
	header, _, err := text.read()
	if err != nil {
		return Outgoing{}, err
	}
	author, err := r.authorise(ctx, c, b.from, header)
	if err != nil {
		return Outgoing{}, err
	}
	domains, err := r.Domains(ctx)
	if err != nil {
		return Outgoing{}, err
	}
	own := slices.Contains(domains, c.Domain)
	if own && !c.Migrating {
		return Outgoing{}, wire.NotFound.Errorf("there is no such address at %s; check the spelling", c.Domain).WithStatus("5.1.1")
	}
	return Outgoing{From: b.from, To: b.to, Domain: c.Domain, Own: own, Author: author, Open: text.open}, nil
}
