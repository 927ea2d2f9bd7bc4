package device

import (
	"context"

	"example.org/ums/keys"
	"example.org/ums/ua/internal/people"
)

// Judge says how far each certificate can be believed, and writes nothing down.
// It leaves out those that are forged, or of people whom the user has blocked.
func (d *Device) Judge(ctx context.Context, certificates []keys.Certificate) (map[keys.Certificate]people.Trust, error) {
	var sound []keys.Certificate
	var domains []keys.Domain
	for _, c := range certificates {
		if d.checkCertificates(c) == nil {
			sound, domains = append(sound, c), append(domains, c.Address.Domain())
		}
	}
	issuers := d.ownIssuer()
	if err := d.askIssuers(ctx, domains, issuers); err != nil {
		return nil, err
	}
	return Peek(d, func(s Tx) map[keys.Certificate]people.Trust {
		judged := map[keys.Certificate]people.Trust{}
		for _, c := range sound {
			if trust := s.TrustGiven(c, issuers); trust != people.Forged && !s.Shuns(c) {
				judged[c] = trust
			}
		}
		return judged
	})
}

// Meet does for the signers of posts that stay out of the cache what receiving those
// would: it pins each key at first sight. The certificates must have been verified.
// Then is called in the same transaction, which writes only if there is news.
func (d *Device) Meet(ctx context.Context, certificates []keys.Certificate, then func(Tx)) error {
	var domains []keys.Domain
	for _, c := range certificates {
		domains = append(domains, c.Address.Domain())
	}
	return d.WithIssuers(ctx, domains, func(s Tx) {
		for _, c := range certificates {
			if !s.Shuns(c) {
				s.Meet(c)
			}
		}
		then(s)
	})
}
