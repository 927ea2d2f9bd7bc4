package keys_test

import (
	"bytes"
	"crypto/ed25519"
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"strings"
	"testing"

	"filippo.io/edwards25519"

	"example.org/ums/internal/check"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
)

var secret, otherSecret = keys.Secret{1}, keys.Secret{2}

func TestASignatureHoldsForOneKeyLabelAndMessage(t *testing.T) {
	key, signature := secret.Signer().Public(), secret.Signer().Sign("ab", []byte("c"))
	check.Is(t, "as signed", key.Verify("ab", []byte("c"), signature), nil)
	check.Is(t, "another message", key.Verify("ab", []byte("d"), signature), keys.ErrSignature)
	check.Is(t, "the label's end moved", key.Verify("a", []byte("bc"), signature), keys.ErrSignature)
	check.Is(t, "another key", otherSecret.Signer().Public().Verify("ab", []byte("c"), signature), keys.ErrSignature)
}

func TestSmallOrderKeysAreRefused(t *testing.T) {
	neutral := keys.Public(edwards25519.NewIdentityPoint().Bytes())
	anyones := keys.Signature{1}
	check.Equal(t, "Ed25519 alone takes it", ed25519.Verify(neutral[:], []byte("anything"), anyones[:]), true)
	check.Is(t, "Verify", neutral.Verify("any", []byte("thing"), anyones), keys.ErrSignature)
	ft.Run(t, "public-keys.txt", func(v ft.Vector) {
		key := keys.Public(v.Bytes("key"))
		check.Equal(v, "accepted", key.Check() == nil, v.Text("expect") == "ok")
		check.Equal(v, "parsed", check.Err(keys.ParsePublic(key.String())) == nil, v.Text("expect") == "ok")
	})
}

func TestWhatIsSealedOpensInOneWayOnly(t *testing.T) {
	plain, context := []byte("plain"), []byte("context")
	for name, scheme := range map[string]struct {
		sealed []byte
		open   func(s keys.Secret, l keys.Label, sealed, context []byte) ([]byte, error)
	}{
		"cipher": {secret.Cipher("a").Seal(plain, context), func(s keys.Secret, l keys.Label, sealed, context []byte) ([]byte, error) {
			return s.Cipher(l).Open(sealed, context)
		}},
		"stream": {secret.Stream("a").Seal(nil, len(context), plain), func(s keys.Secret, l keys.Label, sealed, context []byte) ([]byte, error) {
			return s.Stream(l).Open(nil, len(context), sealed)
		}},
		"HPKE": {check.Sure(secret.Opener().Recipient().Seal("a", plain, context)), func(s keys.Secret, l keys.Label, sealed, context []byte) ([]byte, error) {
			return s.Opener().Open(l, sealed, context)
		}},
	} {
		t.Run(name, func(t *testing.T) {
			sealed, open := scheme.sealed, scheme.open
			check.Equal(t, "opened", string(check.Sure(open(secret, "a", sealed, context))), "plain")
			check.Is(t, "another key", check.Err(open(otherSecret, "a", sealed, context)), keys.ErrOpen)
			check.Is(t, "another label", check.Err(open(secret, "b", sealed, context)), keys.ErrOpen)
			check.Is(t, "another context", check.Err(open(secret, "a", sealed, nil)), keys.ErrOpen)
			for _, at := range []int{0, len(sealed) / 2, len(sealed) - 1} {
				changed := bytes.Clone(sealed)
				changed[at] ^= 1
				check.Is(t, "changed", check.Err(open(secret, "a", changed, context)), keys.ErrOpen)
				check.Is(t, "cut short", check.Err(open(secret, "a", sealed[:at], context)), keys.ErrOpen)
			}
		})
	}
}

func TestACipherTakesANewNonceEachTime(t *testing.T) {
	cipher := secret.Cipher("a")
	check.Equal(t, "the same bytes", bytes.Equal(cipher.Seal(nil, nil), cipher.Seal(nil, nil)), false)
}

func TestNothingIsSealedToAnUnusableRecipient(t *testing.T) {
	key := secret.Opener().Recipient().Key
	for name, recipient := range map[string]keys.Recipient{
		"unknown suite": {Suite: 2, Key: key},
		"short key":     {Suite: keys.Hybrid, Key: key[1:]},
		"not ML-KEM":    {Suite: keys.Hybrid, Key: bytes.Repeat([]byte{0xff}, len(key))},
	} {
		check.Equal(t, name, check.Err(recipient.Seal("a", nil, nil)) != nil, true)
	}
}

func TestGenerationsShareOnlyTheirRoot(t *testing.T) {
	_, first := phrase.Root().Account(0)
	_, second := phrase.Root().Account(1)
	check.Equal(t, "root", second.Root, first.Root)
	check.Equal(t, "a key kept", second.Signing == first.Signing || second.Sealing == first.Sealing, false)
}

func TestSecretsDoNotPrint(t *testing.T) {
	root := phrase.Root()
	account, _ := root.Account(0)
	for _, s := range []fmt.Stringer{phrase, secret, root, account, secret.Signer(), keys.NewSpeaker(keys.Certificate{}, secret)} {
		if text := fmt.Sprintf("%v %+v", s, s); strings.Contains(text, "[") {
			t.Errorf("a %T prints as %s", s, text)
		}
	}
}

func TestATLSCertificateCarriesTheKey(t *testing.T) {
	certificate := check.Sure(x509.ParseCertificate(secret.Signer().TLSCertificate().Certificate[0]))
	peer := func(shown ...*x509.Certificate) (keys.Public, error) {
		return keys.PeerKey(tls.ConnectionState{PeerCertificates: shown})
	}
	check.Equal(t, "key", check.Sure(peer(certificate)), secret.Signer().Public())
	check.Equal(t, "none is refused", check.Err(peer()) != nil, true)
	check.Equal(t, "another algorithm is refused", check.Err(peer(&x509.Certificate{})) != nil, true)
	check.Equal(t, "small order is refused", check.Err(peer(&x509.Certificate{PublicKey: make(ed25519.PublicKey, 32)})) != nil, true)
}
