package discover

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"example.org/ums/keys"
)

const (
	fetchTimeout = 15 * time.Second
	maxHeader    = 32 << 10
)

// newTransport returns a transport with no proxy, for a proxy would dial where
// the guard cannot see. Used without an http.Client, it follows no redirect.
func (f *Finder) newTransport(roots *x509.CertPool) *http.Transport {
	return &http.Transport{
		DialContext:     f.DialGuarded,
		TLSClientConfig: &tls.Config{RootCAs: roots, MinVersion: tls.VersionTLS12},
		// A handshake outlives the request that began it, so it needs its own bound.
		TLSHandshakeTimeout:    fetchTimeout,
		MaxResponseHeaderBytes: maxHeader,
		DisableKeepAlives:      true,
		DisableCompression:     true,
	}
}

func (f *Finder) documentURL(domain keys.Domain) string {
	if f.httpsPort == 0 || f.httpsPort == 443 {
		return fmt.Sprintf("https://%s%s", domain, Path)
	}
	return fmt.Sprintf("https://%s:%d%s", domain, f.httpsPort, Path)
}

// fetch returns the body at url, cut one byte past the largest document so
// that the decoder can tell one that is too long.
func (f *Finder) fetch(ctx context.Context, url string) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, url, nil)
	if err != nil {
		return nil, err
	}
	request.Header.Set("Accept", "application/json")
	response, err := f.https.RoundTrip(request)
	if err != nil {
		return nil, explainFetch(err)
	}
	defer response.Body.Close()
	if err := checkStatus(response.StatusCode); err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(response.Body, maxDocument+1))
	if err != nil {
		return nil, explainFetch(err)
	}
	return data, nil
}

func checkStatus(status int) error {
	switch {
	case status == http.StatusOK:
		return nil
	case status/100 == 3:
		return fmt.Errorf("status %d, and redirects are not followed; ask its operator to serve the document at this very address", status)
	default:
		return fmt.Errorf("status %d; try later, or ask its operator to serve the document there", status)
	}
}

// explainFetch adds what to try.
func explainFetch(err error) error {
	if errors.Is(err, ErrNotPublic) {
		return err
	}
	if failure, ok := errors.AsType[*tls.CertificateVerificationError](err); ok {
		return fmt.Errorf("its certificate is not trusted: %w; tell its operator, or name a private authority in discovery.ca_file", quoted{failure.Err})
	}
	return fmt.Errorf("%w; try later, or ask its operator whether the site is up", quoted{err})
}
