package relay

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"example.org/ums/internal/durable"
)

const (
	// KeyFile holds the DKIM key, in the data directory.
	KeyFile = "dkim.pem"

	// RecordPrefix goes before a domain to name the record of its key.
	RecordPrefix = selector + "._domainkey."

	selector = "ums"
	keyBits  = 2048
)

// Key is the DKIM key of all of a server's domains.
type Key struct {
	private *rsa.PrivateKey
	public  []byte
}

// LoadKey reads the key in a data directory, and makes it if there is none.
// Processes that do so at once all get the same one.
func LoadKey(dir string) (*Key, error) {
	path := filepath.Join(dir, KeyFile)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		if err = makeKey(path); err == nil {
			text, err = os.ReadFile(path)
		}
	}
	if err != nil {
		return nil, fmt.Errorf("the DKIM key: %w", err)
	}
	private, ok := parseKey(text)
	if !ok {
		return nil, fmt.Errorf("%s holds no RSA key in PKCS #8 PEM; put it back from a backup, or remove it and publish the new key that `umsd dns` then prints", path)
	}
	public, err := x509.MarshalPKIXPublicKey(private.Public())
	return &Key{private, public}, err
}

func parseKey(text []byte) (*rsa.PrivateKey, bool) {
	block, _ := pem.Decode(text)
	if block == nil {
		return nil, false
	}
	parsed, _ := x509.ParsePKCS8PrivateKey(block.Bytes)
	private, ok := parsed.(*rsa.PrivateKey)
	return private, ok
}

func makeKey(path string) error {
	private, err := rsa.GenerateKey(rand.Reader, keyBits)
	if err != nil {
		return err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return err
	}
	draft := path + "." + rand.Text() + ".tmp"
	defer os.Remove(draft)
	if err := durable.WriteFile(draft, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})); err != nil {
		return err
	}
	// A link, unlike a rename, never replaces a key that may be published by now.
	if err := os.Link(draft, path); err != nil && !errors.Is(err, fs.ErrExist) {
		return err
	}
	return durable.SyncDir(filepath.Dir(path))
}

// Record returns the TXT record that publishes the key (RFC 6376, section 3.6).
func (k *Key) Record() string {
	return "v=DKIM1; k=rsa; p=" + base64.StdEncoding.EncodeToString(k.public)
}
