package door

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/tls"
	"crypto/x509"
	"encoding/hex"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"example.org/ums/internal/check"
)

// shake returns the certificate that a server shows to a client.
func shake(t *testing.T, server, client *tls.Config) (*x509.Certificate, error) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	d := openLocal(t, server)
	go func() {
		if conn, err := d.Accept(); err == nil {
			_ = tls.Server(conn, d.TLS).HandshakeContext(ctx)
			conn.Close()
		}
	}()
	conn := tls.Client(check.Must(net.Dial("tcp", d.Addr().String()))(t), client)
	defer conn.Close()
	if err := conn.HandshakeContext(ctx); err != nil {
		return nil, err
	}
	return conn.ConnectionState().PeerCertificates[0], nil
}

// trusting takes any certificate, and sends no name.
func trusting() *tls.Config { return &tls.Config{InsecureSkipVerify: true} }

func newPair(t *testing.T, name string) (chain, key []byte) {
	both := check.Must(makeSelfSigned(filepath.Join(t.TempDir(), "both"), []string{name}))(t)
	at := bytes.Index(both, []byte("-----BEGIN PRIVATE"))
	return both[:at], both[at:]
}

func write(t *testing.T, path string, data []byte) {
	t.Helper()
	if err := os.WriteFile(path, data, 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestFilesAreReloadedOnceTheyAreWhole(t *testing.T) {
	var log journal
	dir := t.TempDir()
	s := Settings{CertFile: filepath.Join(dir, "cert"), KeyFile: filepath.Join(dir, "key"), Log: log.logger()}
	oldChain, oldKey := newPair(t, "old.example")
	newChain, newKey := newPair(t, "new.example")
	write(t, s.CertFile, oldChain)
	write(t, s.KeyFile, oldKey)
	certificates := check.Must(s.Load())(t)
	shows := func(want string) {
		t.Helper()
		for _, config := range []*tls.Config{certificates.Mail, certificates.Web} {
			if got := check.Must(shake(t, config, trusting()))(t).Subject.CommonName; got != want {
				t.Fatalf("it shows %s, want %s", got, want)
			}
		}
	}
	shows("old.example")
	write(t, s.CertFile, newChain)
	shows("old.example")
	log.want(t, 1, "keeping the old certificate")
	write(t, s.CertFile, slices.Concat(newChain, oldChain[:200]))
	write(t, s.KeyFile, newKey)
	shows("old.example")
	os.Remove(s.CertFile)
	shows("old.example")
	write(t, s.CertFile, newChain)
	shows("new.example")
	log.want(t, 3, "keeping the old certificate")
	log.want(t, 1, "using a new certificate")
}

func TestASelfSignedCertificateIsKeptAndVerifies(t *testing.T) {
	s := Settings{Dir: filepath.Join(t.TempDir(), "tls"), Names: []string{"mail.a.example", "192.0.2.1"}}
	first := check.Must(s.Load())(t)
	s.Names = []string{"other.example"}
	shown := check.Must(shake(t, check.Must(s.Load())(t).Mail, trusting()))(t)
	digest := sha256.Sum256(shown.Raw)
	if !strings.EqualFold(strings.ReplaceAll(first.Fingerprint, ":", ""), hex.EncodeToString(digest[:])) {
		t.Errorf("%s is not the fingerprint of what is shown after a restart", first.Fingerprint)
	}
	roots := x509.NewCertPool()
	roots.AddCert(shown)
	for _, name := range []string{"mail.a.example", "192.0.2.1", "localhost"} {
		check.Must(shake(t, first.Mail, &tls.Config{RootCAs: roots, ServerName: name, NextProtos: []string{"imap"}}))(t)
	}
	old := trusting()
	old.MinVersion, old.MaxVersion = tls.VersionTLS10, tls.VersionTLS11
	if _, err := shake(t, first.Mail, old); err == nil {
		t.Error("TLS 1.1 is accepted")
	}
}

func TestBadSettingsAreRefused(t *testing.T) {
	dir := t.TempDir()
	damaged := filepath.Join(dir, selfSignedFile)
	write(t, damaged, []byte("no PEM"))
	for want, s := range map[string]Settings{
		"give both":             {CertFile: "cert"},
		"choose one":            {CertFile: "cert", KeyFile: "key", ACME: &ACME{}},
		"no such file":          {CertFile: filepath.Join(dir, "missing"), KeyFile: damaged},
		"readable PEM files":    {CertFile: damaged, KeyFile: damaged},
		"remove it":             {Dir: dir},
		"needs a host name":     {Dir: dir, ACME: &ACME{}},
		"give a full host name": {Dir: dir, ACME: &ACME{}, Names: []string{"192.0.2.1"}},
		"not the URL":           {Dir: dir, ACME: &ACME{Directory: "letsencrypt"}, Names: []string{"a.example"}},
	} {
		if _, err := s.Load(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
