package peers

import (
	"errors"

	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ta/wire/link"
)

// protocol is how the latest handshake with a peer ended: in a version, or in the
// need for one of the two to upgrade.
type protocol struct {
	version link.Version
	behind  keys.Domain
}

func (l *ledger) noteProtocol(domain keys.Domain, found protocol) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.record(domain).protocol = found
}

// undialled is [unreachable] for a dial, which may have found that no version is shared.
func (p *Pool) undialled(domain keys.Domain, err error) error {
	if !link.Mismatch(err) {
		return unreachable(domain, err)
	}
	behind, ahead := domain, p.Domain
	if errors.Is(err, link.ErrOldClient) {
		behind, ahead = ahead, behind
	}
	p.ledger.noteProtocol(domain, protocol{behind: behind})
	return wire.Unavailable.Errorf("%s speaks only older versions of the protocol than %s; the operator of %[1]s must upgrade umsd", behind, ahead).
		WithStatus(wire.WrongVersion)
}
