package keys_test

import (
	"testing"

	"example.org/ums/internal/check"
	"example.org/ums/internal/codec"
	ft "example.org/ums/internal/formattest"
	"example.org/ums/keys"
)

func TestAccountVectors(t *testing.T) {
	ft.Run(t, "accounts.txt", func(v ft.Vector) {
		phrase, err := keys.ParsePhrase(v.Text("phrase"))
		if check.Equal(v, "accepted", err == nil, v.Text("expect") == "ok"); err != nil {
			return
		}
		account, identity := phrase.Root().Account(keys.Generation(v.Int("generation")))
		for field, secret := range map[string]keys.Secret{"phrase secret": phrase.Secret(), "account": keys.Secret(account), "voice": account.Voice()} {
			v.WantBytes(field, secret[:])
		}
		v.WantText("root key", identity.Root.String())
		v.WantText("fingerprint", identity.Root.Fingerprint())
		v.WantBytes("identity", codec.Encode(identity))
		issuer := keys.Secret(v.Bytes("issuer secret")).Signer()
		v.WantBytes("certificate", codec.Encode(keys.Certify(issuer, keys.Address(v.Text("address")), identity)))
	})
}

func TestCertificateVectors(t *testing.T) {
	ft.Run(t, "certificates.txt", func(v ft.Vector) {
		certificate, err := ft.Decoded[keys.Certificate](v.Bytes("certificate"))
		if err == nil {
			err = certificate.Verify()
		}
		v.Accepted(err, map[string]error{"malformed": codec.ErrMalformed, "signature": keys.ErrSignature})
	})
}

func FuzzCertificate(f *testing.F) {
	ft.FuzzObject(f, ft.Seeds(f, "certificates.txt", "certificate"), (*keys.Certificate).Verify)
}

func FuzzPublic(f *testing.F) {
	ft.FuzzText(f, keys.ParsePublic, keys.Public.String, true, secret.Signer().Public().String())
}
