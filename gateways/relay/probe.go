package relay

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ua/office"
)

// Probe goes as far towards sending to a domain as it can without a message: the
// route, the greeting, TLS and any login. It returns the address of the host that
// would be offered the mail. With own, the domain is one of the organisation's.
func (c *Carrier) Probe(ctx context.Context, domain keys.Domain, own bool) (string, error) {
	hosts, err := c.route(ctx, office.Outgoing{Domain: domain, Own: own})
	for _, h := range hosts {
		session, failure := c.connect(ctx, h)
		if failure == nil {
			session.close()
			return h.address, nil
		}
		if err == nil {
			err = h.unreachable(failure)
		}
	}
	return "", err
}
