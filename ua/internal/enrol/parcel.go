package enrol

import (
	"fmt"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/keyring"
)

// parcel is what one device leaves with the agent for the next.
type parcel struct {
	keyring.Share `cbor:"1,keyasint"`
	Identity      keys.Identity `cbor:"2,keyasint"`
	// Pins are state records, for a device that will never read the state log.
	Pins [][]byte `cbor:"3,keyasint,omitempty"`
}

func fullParcel(share keyring.Share, identity keys.Identity) parcel {
	return parcel{Share: share, Identity: identity}
}

func (p parcel) seal(link wire.JoinLink) []byte {
	return link.Secret.Cipher("parcel").Seal(codec.Encode(p), []byte(link.Address()))
}

func openParcel(link wire.JoinLink, sealed []byte) (parcel, error) {
	var p parcel
	plain, err := link.Secret.Cipher("parcel").Open(sealed, []byte(link.Address()))
	if err == nil {
		err = codec.Decode(plain, &p)
	}
	if err != nil {
		return p, fmt.Errorf("the keys left for this device: %w", err)
	}
	return p, nil
}
