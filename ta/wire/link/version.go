package link

import (
	"errors"
	"slices"
	"strconv"
	"strings"
)

// Version is an edition of the protocol: of the transport, and of every operation on it.
type Version uint16

// Versions is a range of them, with both of its ends.
type Versions struct{ Oldest, Newest Version }

// Spoken returns the versions that this program speaks.
func Spoken() Versions { return Versions{Oldest: 1, Newest: 1} }

// These say that the two ends share no version, and which of them is behind.
var (
	ErrOldClient = errors.New("the server speaks only newer versions of the protocol; upgrade this program")
	ErrOldServer = errors.New("the server speaks only older versions of the protocol; its operator must upgrade umsd and restart it")
)

// Versions are agreed by ALPN, which the handshake authenticates. A server may only
// choose a name that it was offered, so a client offers the two refusals as well.
const (
	namePrefix    = "ums/"
	nameOldClient = namePrefix + "old-client"
	nameOldServer = namePrefix + "old-server"
)

func (v Version) name() string { return namePrefix + strconv.Itoa(int(v)) }

func parseVersion(name string) (Version, bool) {
	number, err := strconv.ParseUint(strings.TrimPrefix(name, namePrefix), 10, 16)
	return Version(number), err == nil && number > 0 && Version(number).name() == name
}

// Offer returns the ALPN names of a client.
func (r Versions) Offer() (names []string) {
	for v := r.Newest; v >= max(r.Oldest, 1); v-- {
		names = append(names, v.name())
	}
	return append(names, nameOldClient, nameOldServer)
}

// Choose returns the ALPN name with which a server answers an offer: that of the
// highest version in both, or else a refusal.
func (r Versions) Choose(offer []string) string {
	var shared []Version
	refusal := nameOldClient
	for _, name := range offer {
		switch v, ok := parseVersion(name); {
		case ok && v > r.Newest:
			refusal = nameOldServer
		case ok && v >= r.Oldest:
			shared = append(shared, v)
		}
	}
	if shared == nil {
		return refusal
	}
	return slices.Max(shared).name()
}

// Agreed returns the version that a handshake's ALPN name stands for.
func Agreed(name string) (Version, error) {
	switch v, ok := parseVersion(name); {
	case ok:
		return v, nil
	case name == nameOldClient:
		return 0, ErrOldClient
	case name == nameOldServer:
		return 0, ErrOldServer
	}
	return 0, errors.New("the other end does not speak the protocol of ums")
}

// Mismatch reports whether an error is either [ErrOldClient] or [ErrOldServer].
func Mismatch(err error) bool { return errors.Is(err, ErrOldClient) || errors.Is(err, ErrOldServer) }
