package discover

import (
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"syscall"
)

// ErrNotPublic marks an address that [Finder.DialGuarded] refused to dial.
var ErrNotPublic = errors.New("not a public address")

// guard admits public addresses, and those in the ranges that it is given.
type guard struct{ allow ranges }

// control is a net.Dialer's Control. It sees each address after resolution and
// just before the connection, so no DNS answer can change in between.
func (g guard) control(_, address string, _ syscall.RawConn) error {
	target, err := netip.ParseAddrPort(address)
	if err != nil {
		return fmt.Errorf("%.80q is %w", address, ErrNotPublic)
	}
	// No prefix contains an address that has a zone or is IPv4-mapped.
	addr := target.Addr().WithZone("").Unmap()
	if !isPublic(addr) && !g.allow.contain(addr) {
		return fmt.Errorf("%s is %w; if it is meant to be reached, add its range to discovery.allow", addr, ErrNotPublic)
	}
	return nil
}

// isPublic judges an IPv6 address that leads to an IPv4 one by the latter.
func isPublic(addr netip.Addr) bool {
	raw := addr.As16()
	switch {
	case addr.Is4():
		return !reserved.contain(addr)
	case nat64.Contains(addr):
		return isPublic(netip.AddrFrom4([4]byte(raw[12:])))
	case sixToFour.Contains(addr):
		return isPublic(netip.AddrFrom4([4]byte(raw[2:6])))
	default:
		return globalUnicast.Contains(addr) && !reserved.contain(addr)
	}
}

type ranges []netip.Prefix

func (r ranges) contain(addr netip.Addr) bool {
	return slices.ContainsFunc(r, func(p netip.Prefix) bool { return p.Contains(addr) })
}

var (
	nat64     = netip.MustParsePrefix("64:ff9b::/96") // RFC 6052
	sixToFour = netip.MustParsePrefix("2002::/16")    // RFC 3056

	// globalUnicast leaves out IPv6's loopback, unspecified, unique local,
	// link-local, multicast and local NAT64 addresses, and all unassigned space.
	globalUnicast = netip.MustParsePrefix("2000::/3")

	reserved = ranges{
		netip.MustParsePrefix("0.0.0.0/8"),       // unspecified, "this network"
		netip.MustParsePrefix("10.0.0.0/8"),      // private
		netip.MustParsePrefix("100.64.0.0/10"),   // shared
		netip.MustParsePrefix("127.0.0.0/8"),     // loopback
		netip.MustParsePrefix("169.254.0.0/16"),  // link-local
		netip.MustParsePrefix("172.16.0.0/12"),   // private
		netip.MustParsePrefix("192.0.0.0/24"),    // protocol assignments
		netip.MustParsePrefix("192.0.2.0/24"),    // documentation
		netip.MustParsePrefix("192.88.99.0/24"),  // 6to4 relays
		netip.MustParsePrefix("192.168.0.0/16"),  // private
		netip.MustParsePrefix("198.18.0.0/15"),   // benchmarking
		netip.MustParsePrefix("198.51.100.0/24"), // documentation
		netip.MustParsePrefix("203.0.113.0/24"),  // documentation
		netip.MustParsePrefix("224.0.0.0/4"),     // multicast
		netip.MustParsePrefix("240.0.0.0/4"),     // future use, broadcast
		netip.MustParsePrefix("2001::/23"),       // protocol assignments, Teredo among them
		netip.MustParsePrefix("2001:db8::/32"),   // documentation
		netip.MustParsePrefix("3fff::/20"),       // documentation
	}
)
