package lists

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
)

// standing is how far a certificate can be believed.
type standing int

const (
	forged standing = iota
	unknown
	verified
)

func (m *Manager) standingOf(ctx context.Context, c keys.Certificate) (standing, error) {
	if sound := c.Verify() == nil; !sound {
		return forged, nil
	}
	issuers, err := wire.Issuers.Call(ctx, m.Porter.Caller, []keys.Domain{c.Address.Domain()})
	switch {
	case err != nil || len(issuers[0].Keys) == 0:
		return unknown, err
	case slices.Contains(issuers[0].Keys, c.Issuer):
		return verified, nil
	}
	return forged, nil
}

// byline says who wrote a post. It goes by the signature, never by a name that the
// author chose, and has no @, which filters take for a sign of fraud.
func (m *Manager) byline(ctx context.Context, head tism.Head) (string, error) {
	inWords := func(address string) string { return strings.Replace(address, "@", " at ", 1) }
	if head.Author == m.Porter.Speaker.Certificate {
		from, _ := wire.ParseSubscriber(head.From) // An odd one could pass for other words.
		if head.Origin == tism.Hook {
			label, _, _ := strings.Cut(from, "@")
			return label + " (by webhook)", nil
		}
		return cmp.Or(inWords(from), "someone") + " (by mail)", nil
	}
	signer := inWords(string(head.Author.Address))
	switch standing, err := m.standingOf(ctx, head.Author); {
	case standing != verified:
		return "not verified: " + signer, err
	case head.Origin != "":
		return "mail passed on by " + signer, nil
	}
	return signer, nil
}
