package enrol

import (
	"bytes"
	"testing"

	"example.org/ums/internal/codec"
	"example.org/ums/keys"
	"example.org/ums/ta/wire"
	"example.org/ums/ua/internal/keyring"
)

func FuzzParcel(f *testing.F) {
	link := wire.JoinLink{Name: "alice", Secret: keys.NewSecret()}
	f.Add(codec.Encode(fullParcel(keyring.FullShare(keys.NewPhrase().Root(), 2))))
	f.Fuzz(func(t *testing.T, plain []byte) {
		sealed := link.Secret.Cipher("parcel").Seal(plain, []byte(link.Address()))
		if gift, err := openParcel(link, sealed); err == nil && !bytes.Equal(codec.Encode(gift), plain) {
			t.Error("a parcel was opened that does not encode back")
		}
	})
}
