package discover

import (
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"strconv"
	"strings"

	"example.org/ums/keys"
)

const (
	maxEndpoints = 16
	maxHostName  = 253
)

// Record says where a domain's TA listens, and which key it presents there.
type Record struct {
	Domain keys.Domain
	Key    keys.Public
	// Endpoints holds 1 to 16 of HOST:PORT, the preferred one first.
	Endpoints []string
}

// Check refuses a record that [Finder.Find] would not have returned.
func (r Record) Check() error {
	if err := r.Domain.Check(); err != nil {
		return err
	}
	if err := r.Key.Check(); err != nil {
		return err
	}
	if n := len(r.Endpoints); n < 1 || n > maxEndpoints {
		return fmt.Errorf("there are %d endpoints, not 1 to %d", n, maxEndpoints)
	}
	for _, endpoint := range r.Endpoints {
		if err := CheckEndpoint(endpoint); err != nil {
			return err
		}
	}
	return nil
}

// CheckEndpoint refuses anything but a well-formed HOST:PORT. It does not ask
// whether the host exists or may be dialled.
func CheckEndpoint(endpoint string) error {
	host, port, err := net.SplitHostPort(endpoint)
	// Joining them again catches brackets around anything but IPv6.
	if err != nil || net.JoinHostPort(host, port) != endpoint || !isPort(port) || !isIP(host) && !isHostName(host) {
		return fmt.Errorf("%.80q is not a host and port like ums.example.org:4222 or [2001:db8::1]:4222", endpoint)
	}
	return nil
}

func isPort(text string) bool {
	_, err := strconv.ParseUint(text, 10, 16)
	return err == nil && text[0] != '0'
}

// isIP refuses a zone, which means something on one machine only.
func isIP(host string) bool {
	addr, err := netip.ParseAddr(host)
	return err == nil && addr.Zone() == ""
}

var labelPattern = regexp.MustCompile(`^\w([\w-]{0,61}\w)?$`)

// isHostName refuses a name of digits and dots, which is a mistyped address.
func isHostName(host string) bool {
	name := strings.TrimSuffix(host, ".")
	if len(name) > maxHostName || strings.Trim(name, "0123456789.") == "" {
		return false
	}
	for label := range strings.SplitSeq(name, ".") {
		if !labelPattern.MatchString(label) {
			return false
		}
	}
	return true
}
