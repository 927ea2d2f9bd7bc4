package tatest

import (
	"context"
	"testing"
	"time"

	"example.org/ums/internal/check"
	"example.org/ums/keys"
	"example.org/ums/ta/internal/sample"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
	"example.org/ums/tism"
)

// Poster is a device with no user agent. It seals its posts beforehand, so that a benchmark
// of any server, in this process or not, measures little else.
type Poster struct {
	person *sample.Person
	config link.Config
}

// NewPoster founds the account of a join link.
func NewPoster(t testing.TB, invitation wire.JoinLink) *Poster {
	p := &Poster{sample.NewPerson(invitation.Address()), link.Config{ServerKey: invitation.Agent.Key, Signer: keys.NewSecret().Signer(), Lane: link.Device}}
	request := wire.JoinRequest{Token: invitation.Token(), Device: "poster", Founding: p.person.Founding}
	check.Must(wire.AsGuest(t.Context(), invitation.Agent.Endpoints, p.config, wire.Join, request))(t)
	return p
}

// Dial logs in at an address.
func (p *Poster) Dial(ctx context.Context, address string) (*link.Conn, error) {
	return wire.Dial(ctx, []string{address}, p.config)
}

// Seal returns a post to the account's own target, with a body of some size.
func (p *Poster) Seal(size int) wire.Post {
	now, own := tism.At(time.Now()), p.person.Own
	return own.Own(p.person.Post(own, p.person.Write(size, now), now))
}
