package keyring

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
)

func newRing() Ring {
	account, identity := keys.NewPhrase().Root().Account(1)
	ring := Ring{Version: keys.Current, Device: keys.NewSecret(), Name: "laptop", Share: Share{Account: account, Voice: account.Voice()}}
	ring.Certificate, ring.Agent.Endpoints = keys.Certify(keys.NewSecret().Signer(), "alice@a.example", identity), []string{"a.example:4642"}
	return ring
}

func TestAPassphraseLocksTheKeyring(t *testing.T) {
	ring, path := newRing(), filepath.Join(t.TempDir(), "keyring")
	const quick = 4
	if err := ring.write(path, "open sesame", quick); err != nil {
		t.Fatal(err)
	}
	if data, _ := os.ReadFile(path); bytes.Contains(data, ring.Device[:]) || bytes.Contains(data, []byte("alice")) {
		t.Error("the locked file shows its content")
	}
	if _, err := Read(path, nil); !errors.Is(err, ErrLocked) {
		t.Errorf("with no passphrase: %v", err)
	}
	for passphrase, want := range map[string]error{"": ErrPassphrase, "open": ErrPassphrase, "open sesame": nil} {
		got, err := Read(path, func() (string, error) { return passphrase, nil })
		if !errors.Is(err, want) || want == nil && !reflect.DeepEqual(got, ring) {
			t.Errorf("with %q: %+v, %v", passphrase, got, err)
		}
	}

	if err := ring.Write(path, ""); err != nil {
		t.Fatal(err)
	}
	if got, err := Read(path, nil); err != nil || !reflect.DeepEqual(got, ring) {
		t.Errorf("once unlocked: %+v, %v", got, err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(codec.Encode(newRing()))
	f.Fuzz(func(t *testing.T, data []byte) {
		if ring, err := parse("keyring", data); err == nil && !bytes.Equal(codec.Encode(ring), data) {
			t.Error("a keyring was read that does not encode back")
		}
	})
}

func TestANewerKeyringIsRefusedByName(t *testing.T) {
	_, err := parse("keyring", codec.Encode(map[int]int{0: 2, 99: 1}))
	if want := "keyring has format 2 and this ums reads format 1; use the newer ums"; err == nil || err.Error() != want {
		t.Errorf("got %v", err)
	}
}
