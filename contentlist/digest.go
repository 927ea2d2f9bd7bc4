package contentlist

import "example.org/ums/keys"

const (
	saltSize        = 16
	fingerprintSize = 12

	fingerprintLabel keys.Label = "content list fingerprint"
)

// salt is drawn afresh for each request. A poster cannot pick IDs whose short
// fingerprints collide under a salt that does not exist yet. The reply repeats
// it, which tells that reply from any other.
type salt [saltSize]byte

func newSalt() salt {
	random := keys.NewSecret()
	return salt(random[:saltSize])
}

// digest is a [Summary] shortened for the wire.
type digest struct {
	count       uint64
	fingerprint [fingerprintSize]byte
}

func (s salt) digest(n *node) digest {
	hash := n.sum()
	salted := keys.Sum(fingerprintLabel, s[:], hash[:])
	return digest{n.count, [fingerprintSize]byte(salted[:])}
}
