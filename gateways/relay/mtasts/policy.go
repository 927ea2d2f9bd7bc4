// Package mtasts reads and publishes the policies by which a domain asks that
// its mail travel only over verified TLS (RFC 8461).
//
// A sender asks [Cache.Policy] before each delivery. A receiver serves its own
// [Policy], and announces it in DNS with [Policy.Record].
package mtasts

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"example.org/ums/keys"
)

// Where a domain's policy is announced and served.
const (
	RecordPrefix = "_mta-sts."
	HostPrefix   = "mta-sts."
	Path         = "/.well-known/mta-sts.txt"
)

const (
	version = "STSv1"
	// longestAge is the most seconds that a policy may last (section 3.2).
	longestAge = 31557600
)

// Mode says what a sender does about a host that fails the policy.
type Mode string

// The modes of section 5. Only Enforce stops a delivery.
const (
	Enforce Mode = "enforce"
	Testing Mode = "testing"
	None    Mode = "none"
)

// Known reports whether m is one of those.
func (m Mode) Known() bool { return m == Enforce || m == Testing || m == None }

// Policy is a domain's. The zero value asks for nothing.
type Policy struct {
	Mode Mode
	// MX has host names, in which a leading "*." stands for one label.
	MX     []string
	MaxAge time.Duration
}

// Parse reads a policy as it is served. Unknown fields are passed over, and of
// a repeated one other than mx the first counts (section 3.2).
func Parse(text string) (Policy, error) {
	fields := map[string][]string{}
	for line := range strings.Lines(text) {
		name, value, _ := strings.Cut(line, ":")
		fields[name] = append(fields[name], strings.TrimSpace(value))
	}
	first := func(name string) string { return append(fields[name], "")[0] }
	seconds, badAge := strconv.ParseUint(first("max_age"), 10, 64)
	p := Policy{Mode(first("mode")), fields["mx"], time.Duration(min(seconds, longestAge)) * time.Second}
	switch {
	case first("version") != version:
		return Policy{}, errors.New("the policy's version is not " + version)
	case !p.Mode.Known():
		return Policy{}, errors.New("the policy has no known mode")
	case badAge != nil:
		return Policy{}, errors.New("the policy has no max_age in seconds")
	case p.Mode != None && len(p.MX) == 0:
		return Policy{}, errors.New("the policy names no mx")
	}
	return p, nil
}

// String returns the policy as it is served.
func (p Policy) String() string {
	var text strings.Builder
	fmt.Fprintf(&text, "version: %s\r\nmode: %s\r\n", version, p.Mode)
	for _, pattern := range p.MX {
		fmt.Fprintf(&text, "mx: %s\r\n", pattern)
	}
	fmt.Fprintf(&text, "max_age: %d\r\n", p.MaxAge/time.Second)
	return text.String()
}

// Lists reports whether the policy names a host (section 4.1).
func (p Policy) Lists(host string) bool {
	_, parent, _ := strings.Cut(host, ".")
	return slices.ContainsFunc(p.MX, func(pattern string) bool {
		pattern = strings.TrimSuffix(pattern, ".")
		return strings.EqualFold(pattern, host) || strings.EqualFold(pattern, "*."+parent)
	})
}

// Record returns the TXT record that announces the policy. It changes when the
// policy does.
func (p Policy) Record() string {
	sum := sha256.Sum256([]byte(p.String()))
	return fmt.Sprintf("v=%s; id=%x", version, sum[:8])
}

// ServeHTTP serves the policy, at whatever path it is mounted.
func (p Policy) ServeHTTP(w http.ResponseWriter, _ *http.Request) {
	w.Header().Set("Content-Type", "text/plain")
	_, _ = io.WriteString(w, p.String()) // A client that has left needs no answer.
}

// Host returns the name of the site that serves a domain's policy.
func Host(domain keys.Domain) keys.Domain { return HostPrefix + domain }
