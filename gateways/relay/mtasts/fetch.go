package mtasts

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"example.org/ums/keys"
)

// The bounds on a fetch (section 3.3).
const (
	fetchTimeout = time.Minute
	maxPolicy    = 64 << 10
	maxHeader    = 32 << 10
)

var idField = regexp.MustCompile(`;[ \t]*id=([A-Za-z0-9]{1,32})[ \t]*(;|$)`)

// announced returns the id of the policy that DNS says there is, or "" if it
// does not clearly say so (section 3.1).
func (c *Cache) announced(ctx context.Context, domain keys.Domain) string {
	records, _ := c.config.Resolver.LookupTXT(ctx, RecordPrefix+string(domain)+".")
	records = slices.DeleteFunc(records, func(record string) bool {
		first, _, _ := strings.Cut(record, ";")
		return strings.TrimSpace(first) != "v="+version
	})
	if len(records) != 1 {
		return ""
	}
	if found := idField.FindStringSubmatch(records[0]); found != nil {
		return found[1]
	}
	return ""
}

// newTransport returns a transport with no proxy, for a proxy would dial where
// the guard cannot see. Used without an http.Client, it follows no redirect.
func newTransport(config Config) *http.Transport {
	return &http.Transport{
		DialContext:            config.Dial,
		TLSClientConfig:        &tls.Config{RootCAs: config.Roots, MinVersion: tls.VersionTLS12},
		TLSHandshakeTimeout:    fetchTimeout,
		MaxResponseHeaderBytes: maxHeader,
		DisableKeepAlives:      true,
		DisableCompression:     true,
	}
}

func (c *Cache) fetch(ctx context.Context, domain keys.Domain) (Policy, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	site := string(Host(domain))
	if port := c.config.HTTPSPort; port != 0 && port != 443 {
		site = fmt.Sprintf("%s:%d", site, port)
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, "https://"+site+Path, nil)
	if err != nil {
		return Policy{}, err
	}
	response, err := c.https.RoundTrip(request)
	if err != nil {
		return Policy{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return Policy{}, fmt.Errorf("status %d", response.StatusCode)
	}
	if kind, _, _ := mime.ParseMediaType(response.Header.Get("Content-Type")); kind != "text/plain" {
		return Policy{}, errors.New("the policy is not served as text/plain")
	}
	text, err := io.ReadAll(io.LimitReader(response.Body, maxPolicy+1))
	if err != nil {
		return Policy{}, err
	}
	if len(text) > maxPolicy {
		return Policy{}, errors.New("the policy is over 64 KiB")
	}
	return Parse(string(text))
}
