package door

import (
	"bytes"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"sync"
	"time"
)

// pair is a certificate and its key, in files that another program renews. They
// are read for each handshake, which costs little beside it and misses no change.
type pair struct {
	certFile, keyFile string
	log               *slog.Logger

	mu         sync.Mutex // guards all below
	good       *tls.Certificate
	chain, key []byte // what good was made from
	complaint  string // the last one logged
}

func openPair(certFile, keyFile string, log *slog.Logger) (*pair, error) {
	p := &pair{certFile: certFile, keyFile: keyFile, log: log}
	if _, err := p.reload(); err != nil {
		return nil, fmt.Errorf("cannot use the certificate %s with the key %s: %w; both must be readable PEM files, and belong together", certFile, keyFile, err)
	}
	return p, nil
}

func (p *pair) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	changed, err := p.reload()
	switch {
	case err == nil:
		p.complaint = ""
	case err.Error() != p.complaint:
		p.complaint = err.Error()
		p.log.Warn("keeping the old certificate: the new one cannot be used", "file", p.certFile, "error", err)
	}
	if changed {
		p.log.Info("using a new certificate", "file", p.certFile, "expires", p.good.Leaf.NotAfter)
	}
	return p.good, nil
}

func (p *pair) reload() (changed bool, err error) {
	chain, err := os.ReadFile(p.certFile)
	if err != nil {
		return false, err
	}
	key, err := os.ReadFile(p.keyFile)
	if err != nil {
		return false, err
	}
	if p.good != nil && bytes.Equal(chain, p.chain) && bytes.Equal(key, p.key) {
		return false, nil
	}
	loaded, err := tls.X509KeyPair(chain, key)
	if err != nil {
		return false, err
	}
	// The parser passes over a block with no end, and clients need the whole chain.
	if bytes.Count(chain, []byte("-----BEGIN CERTIFICATE")) > len(loaded.Certificate) {
		return false, errors.New("the chain is cut short")
	}
	if time.Now().After(loaded.Leaf.NotAfter) {
		p.log.Warn("the certificate has expired; renew it", "file", p.certFile, "expired", loaded.Leaf.NotAfter)
	}
	p.good, p.chain, p.key = &loaded, chain, key
	return true, nil
}
