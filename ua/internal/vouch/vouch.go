// Package vouch judges signers for the agents that run inside a server. They have no
// keys pinned, so they go by whether the server of a signer's domain issued the
// certificate.
package vouch

import (
	"context"
	"maps"
	"slices"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/people"
)

// Judge finds each certificate verified, unknown or forged. It asks the server once
// about each domain.
func Judge(ctx context.Context, operator wire.Caller, certificates ...keys.Certificate) (map[keys.Certificate]people.Trust, error) {
	judged, sound := map[keys.Certificate]people.Trust{}, map[keys.Domain][]keys.Certificate{}
	for _, c := range certificates {
		if judged[c] == "" && c.Verify() == nil {
			sound[c.Address.Domain()] = append(sound[c.Address.Domain()], c)
		}
		judged[c] = people.Forged
	}
	for domains := range slices.Chunk(slices.Collect(maps.Keys(sound)), wire.MaxItems) {
		issuers, err := wire.Issuers.Call(ctx, operator, domains)
		if err != nil {
			return nil, err
		}
		for i, issuer := range issuers {
			for _, c := range sound[domains[i]] {
				if slices.Contains(issuer.Keys, c.Issuer) {
					judged[c] = people.Verified
				} else if len(issuer.Keys) == 0 {
					judged[c] = people.Unknown
				}
			}
		}
	}
	return judged, nil
}
