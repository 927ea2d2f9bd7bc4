package lists

import (
	"cmp"
	"context"
	"strings"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/tism"
	"example.org/ums/ua/internal/people"
	"example.org/ums/ua/internal/vouch"
)

// standingOf says how far a certificate can be believed.
func (m *Manager) standingOf(ctx context.Context, c keys.Certificate) (people.Trust, error) {
	judged, err := vouch.Judge(ctx, m.Porter.Caller, c)
	return judged[c], err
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
	case standing != people.Verified:
		return "not verified: " + signer, err
	case head.Origin != "":
		return "mail passed on by " + signer, nil
	}
	return signer, nil
}
