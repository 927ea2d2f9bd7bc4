// Package rekey replaces a user's keys by their next generation, and brings each
// of their devices to it. Both take the root key, which no device stores.
//
// [Replace] copies the state log and then has the agent change over in one commit,
// which shuts out every device. [Fetch] makes a device's new keyring. Once that is
// on disk and the cache has been opened with it, [Confirm] lets the device in again.
// So the agent never hears from a device with old keys, and each step can be repeated.
package rekey

import (
	"context"
	"fmt"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/keyring"
	"example.org/ums/ua/internal/replica"
	"example.org/ums/ua/internal/uplink"
)

func ask(ctx context.Context, ring keyring.Ring, root keys.Root, holds keys.Generation) (keys.Certificate, error) {
	address := ring.Certificate.Address
	if root.Signer().Public() != ring.Certificate.Identity.Root {
		return keys.Certificate{}, wire.Denied.Errorf("this is not the recovery phrase of %s", address)
	}
	signature := root.Signer().Sign("rekey", wire.RecoveryStatement(ring.Agent.Key, ring.Signer().Public(), address.Name()))
	return uplink.AsGuest(ctx, uplink.New(ring, nil), wire.Rekey, wire.RekeyRequest{Name: address.Name(), Signature: signature, Holds: holds})
}

// Fetch returns a device's keyring with the account's present keys, which are
// never earlier than those that it has.
func Fetch(ctx context.Context, ring keyring.Ring, root keys.Root) (keyring.Ring, error) {
	c, err := ask(ctx, ring, root, 0)
	if err != nil || c.Identity.Generation <= ring.Generation() {
		return ring, err
	}
	share, identity := keyring.FullShare(root, min(c.Identity.Generation, wire.MaxGeneration))
	if c.Verify() != nil || c.Address != ring.Certificate.Address || c.Issuer != ring.Agent.Key || c.Identity != identity {
		return ring, fmt.Errorf("the server gave a certificate that is not that of %s", ring.Certificate.Address)
	}
	if ring.Own != nil {
		own, _, _ := replica.FirstTargets(share.Account)
		route, err := own.Route(ring.Agent.Domain)
		if err != nil {
			return ring, err
		}
		share = keyring.Share{Voice: share.Voice, Own: &route, FormerVoices: ring.Voices()}
	}
	ring.Certificate, ring.Share = c, share
	return ring, nil
}

// Confirm tells the agent that a device uses the keys in its keyring.
func Confirm(ctx context.Context, ring keyring.Ring, root keys.Root) error {
	_, err := ask(ctx, ring, root, ring.Generation())
	return err
}
