package discover

import (
	"errors"
	"net"
	"net/netip"
	"strings"
	"testing"
)

// judge asks the guard of a new Finder about host. It opens no socket.
func judge(host string, allow ...string) error {
	var c Config
	for _, prefix := range allow {
		c.Allow = append(c.Allow, netip.MustParsePrefix(prefix))
	}
	return New(c).guarded.Control("tcp", net.JoinHostPort(host, "443"), nil)
}

func TestGuardRefusesWhatIsNotPublic(t *testing.T) {
	for kind, hosts := range map[string]string{
		"loopback":      "127.0.0.1 127.255.255.255 ::1",
		"unspecified":   "0.0.0.0 0.1.2.3 ::",
		"private":       "10.0.0.1 172.16.0.0 172.31.255.255 192.168.1.1 fc00::1 fdff::1 fec0::1",
		"link-local":    "169.254.0.1 fe80::1 fe80::1%eth0",
		"multicast":     "224.0.0.1 239.255.255.255 ff02::1 ff0e::1",
		"shared":        "100.64.0.0 100.127.255.255",
		"documentation": "192.0.2.1 198.51.100.1 203.0.113.1 2001:db8::1 2001:db8::1%eth0 3fff::1",
		"reserved":      "192.0.0.1 192.88.99.1 198.19.0.1 240.0.0.1 255.255.255.255 100::1 2001:2::1 5f00::1",
		"IPv4-mapped":   "::ffff:127.0.0.1 ::ffff:10.0.0.1 ::ffff:100.64.0.1",
		"NAT64":         "64:ff9b::127.0.0.1 64:ff9b::10.0.0.1 64:ff9b:1::11.0.0.1",
		"6to4":          "2002:7f00:1:: 2002:c0a8:101::1",
		"other tunnels": "::10.0.0.1 ::ffff:0:10.0.0.1 2001::1",
	} {
		for host := range strings.FieldsSeq(hosts) {
			if err := judge(host); !errors.Is(err, ErrNotPublic) || !strings.Contains(err.Error(), "discovery.allow") {
				t.Errorf("%s address %s: got %v, want a refusal that names the setting", kind, host, err)
			}
		}
	}
}

func TestGuardRefusesWhatIsNoAddress(t *testing.T) {
	for _, host := range []string{"", "a.example"} {
		if err := judge(host, "0.0.0.0/0", "::/0"); !errors.Is(err, ErrNotPublic) {
			t.Errorf("%q: got %v, want a refusal", host, err)
		}
	}
}

func TestGuardAdmitsWhatIsPublic(t *testing.T) {
	for host := range strings.FieldsSeq(`
		9.255.255.255 11.0.0.0 100.63.255.255 100.128.0.0 172.15.255.255 172.32.0.0 223.255.255.255
		2001:200::1 2a00::1 ::ffff:11.0.0.1 64:ff9b::11.0.0.1 2002:b00:1::1`) {
		if err := judge(host); err != nil {
			t.Error(err)
		}
	}
}

func TestGuardAdmitsOnlyTheAllowedRanges(t *testing.T) {
	for host, want := range map[string]bool{
		"10.1.2.3":          true,
		"::ffff:10.1.2.3":   true,
		"fd00::1":           true,
		"11.0.0.1":          true,
		"10.2.0.0":          false,
		"127.0.0.1":         false,
		"fc00::1":           false,
		"64:ff9b::10.1.2.3": false,
		"2002:a01:203::":    false,
	} {
		if err := judge(host, "10.1.0.0/16", "fd00::/8"); (err == nil) != want {
			t.Errorf("%s: got %v, want admitted = %t", host, err, want)
		}
	}
}

func TestRefusalReachesTheCallerUnquoted(t *testing.T) {
	refusal := judge("10.0.0.1")
	err := explainFetch(dialCause(&net.OpError{Op: "dial", Net: "tcp", Err: refusal}))
	if !errors.Is(err, ErrNotPublic) || err.Error() != refusal.Error() {
		t.Errorf("got %v, want %v", err, refusal)
	}
}
