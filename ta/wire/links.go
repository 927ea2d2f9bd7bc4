package wire

import (
	"cmp"
	"errors"
	"fmt"
	"net"

	"example.org/ums/internal/linktext"
	"example.org/ums/keys"
)

// MaxEndpoints bounds the addresses of one target agent.
const MaxEndpoints = 16

// PeerLink says where a domain's target agent is, and with what key.
// It is no secret.
type PeerLink struct {
	Version keys.Version `cbor:"0,keyasint"`
	Domain  keys.Domain  `cbor:"1,keyasint"`
	Key     keys.Public  `cbor:"2,keyasint"`
	// Endpoints are HOST:PORT, the preferred one first.
	Endpoints []string `cbor:"3,keyasint"`
}

// ParsePeerLink reads the form that Link writes.
func ParsePeerLink(text string) (PeerLink, error) {
	var link PeerLink
	if err := linktext.Parse(linktext.Peer, text, &link); err != nil {
		return PeerLink{}, err
	}
	return link, link.Check()
}

// Link spells the link for a person to pass on.
func (l PeerLink) Link() string { return linktext.Format(linktext.Peer, l) }

// Check refuses a link that leads nowhere.
func (l PeerLink) Check() error {
	if len(l.Endpoints) == 0 || len(l.Endpoints) > MaxEndpoints {
		return fmt.Errorf("a link needs 1 to %d addresses", MaxEndpoints)
	}
	for _, endpoint := range l.Endpoints {
		if _, _, err := net.SplitHostPort(endpoint); err != nil || endpoint != tame(endpoint, 300) {
			return fmt.Errorf("a link with the address %.80q, which is not HOST:PORT", endpoint)
		}
	}
	return cmp.Or(l.Version.Check(), l.Domain.Check(), l.Key.Check())
}

// JoinLink lets one device enrol, once. It is a secret.
type JoinLink struct {
	Agent PeerLink  `cbor:"1,keyasint"`
	Name  keys.Name `cbor:"2,keyasint"`
	// Secret gives the token that the agent checks and, for a further device,
	// the key to a parcel that the agent holds and cannot open.
	Secret keys.Secret `cbor:"3,keyasint"`
	// Further is set when the account already has keys.
	Further bool `cbor:"4,keyasint,omitempty"`
	// SendOnly is set when the device will get no key that opens anything.
	SendOnly bool `cbor:"5,keyasint,omitempty"`
}

// ParseJoinLink reads the form that Link writes.
func ParseJoinLink(text string) (JoinLink, error) {
	var link JoinLink
	if err := linktext.Parse(linktext.Join, text, &link); err != nil {
		return JoinLink{}, err
	}
	return link, errors.Join(link.Agent.Check(), link.Name.Check())
}

// Link spells the link for a person to pass on.
func (l JoinLink) Link() string { return linktext.Format(linktext.Join, l) }

// Address returns the address of the account.
func (l JoinLink) Address() keys.Address { return l.Name.At(l.Agent.Domain) }

// Token returns what the device shows to the agent.
func (l JoinLink) Token() Token { return Token(l.Secret.Derive("join token")) }

// Token proves that a device has a join link.
type Token keys.Secret

// Hash returns what the agent stores, so that its disk holds no usable link.
func (t Token) Hash() keys.Hash { return keys.Secret(t).Commit("join token") }
